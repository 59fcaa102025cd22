import { setImmediate as endOfTick } from 'node:timers/promises';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { isObject, type JsonObject, parseJson } from '../../util/json.ts';
import type { StreamPart } from './reply.ts';
import type { EventCompleter } from './responses.ts';

/** An event that only adds text to a block. */
export interface PlainDelta {
  block: string;
  text: unknown;
}

const encodeEvent = ({ event, data }: EventSourceMessage) =>
  `${event ? `event: ${event}\n` : ''}data: ${data.replaceAll('\n', '\ndata: ')}\n\n`;

/**
 * Lets most text deltas bypass the provider package, whose web streams and validation cost more for each event than all
 * the rest of Turnpike. The package parses the first delta of a run. The later ones go straight to the reader, as parts
 * with the same type and id.
 */
export class Shortcut {
  readonly #plainDelta: (event: JsonObject) => PlainDelta | undefined;
  readonly #complete: EventCompleter | undefined;
  #latest?: { part: StreamPart; read(part: StreamPart): void };

  constructor(plainDelta: (event: JsonObject) => PlainDelta | undefined, complete?: EventCompleter) {
    this.#plainDelta = plainDelta;
    this.#complete = complete;
  }

  /** Call this with each part that the package emits, and the function that reads parts. */
  onPackagePart(part: StreamPart, read: (part: StreamPart) => void): void {
    this.#latest = { part, read };
  }

  /** The response without the events that bypass the package. */
  async *filter(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    const decoder = new TextDecoder();
    const events: EventSourceMessage[] = [];
    const parser = createParser({ onEvent: (event) => events.push(event) });
    let run: { block: string; write?(delta: string): void } | undefined;
    for await (const chunk of chunks) {
      parser.feed(decoder.decode(chunk, { stream: true }));
      let forPackage = '';
      for (const event of events.splice(0)) {
        const value = parseJson(event.data);
        const { block, text }: Partial<PlainDelta> = (isObject(value) && this.#plainDelta(value)) || {};
        const isPlain = block !== undefined && typeof text === 'string' && text !== '';
        if (!isPlain || block !== run?.block) run = undefined;
        else if (run.write) {
          run.write(text);
          continue;
        }
        const completed = isObject(value) && this.#complete?.(value);
        forPackage += encodeEvent(completed ? { ...event, data: JSON.stringify(completed) } : event);
        if (!isPlain || run) continue;
        this.#latest = undefined;
        yield Buffer.from(forPackage);
        forPackage = '';
        run = { block, write: await this.#directWriterAfter(text) };
      }
      if (forPackage) yield Buffer.from(forPackage);
    }
  }

  /**
   * A function that sends deltas straight to the reader. There is none unless `text` is the package's latest output,
   * since a later delta could otherwise overtake parts that the package still buffers.
   */
  async #directWriterAfter(text: string): Promise<((delta: string) => void) | undefined> {
    await endOfTick();
    const { part, read } = this.#latest ?? {};
    if ((part?.type !== 'text-delta' && part?.type !== 'reasoning-delta') || part.delta !== text) return undefined;
    const { type, id } = part;
    return (delta) => read?.({ type, id, delta });
  }
}
