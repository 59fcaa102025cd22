import { StringDecoder } from 'node:string_decoder';
import { setImmediate as endOfTick } from 'node:timers/promises';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { isObject, type JsonObject, parseJson } from '../../util/json.ts';
import type { StreamPart } from './reply.ts';

/** An event that only adds text to a block. */
export interface PlainDelta {
  block: string;
  text: unknown;
}

const frameOf = ({ event, data }: EventSourceMessage) =>
  `${event ? `event: ${event}\n` : ''}data: ${data.replaceAll('\n', '\ndata: ')}\n\n`;

/**
 * A provider package spends more on each event, in web streams and validation, than all the rest of Turnpike does.
 * So of a run of plain deltas it reads only the first. The rest are given to the reader in the form that it gave that.
 */
export class Shortcut {
  readonly #plainDelta: (event: JsonObject) => PlainDelta | undefined;
  #latest?: { part: StreamPart; read(part: StreamPart): void };

  constructor(plainDelta: (event: JsonObject) => PlainDelta | undefined) {
    this.#plainDelta = plainDelta;
  }

  /** Is told of each part that comes out of the package, and who reads it. */
  onPackagePart(part: StreamPart, read: (part: StreamPart) => void): void {
    this.#latest = { part, read };
  }

  /** The response, less the events that took the shortcut. */
  async *filter(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    const decoder = new StringDecoder();
    const events: EventSourceMessage[] = [];
    const parser = createParser({ onEvent: (event) => events.push(event) });
    let run: { block: string; add?(delta: string): void } | undefined;
    for await (const chunk of chunks) {
      parser.feed(decoder.write(chunk));
      let forPackage = '';
      for (const event of events.splice(0)) {
        const value = parseJson(event.data);
        const { block, text }: Partial<PlainDelta> = (isObject(value) && this.#plainDelta(value)) || {};
        const isPlain = block !== undefined && typeof text === 'string' && text !== '';
        if (!isPlain || block !== run?.block) run = undefined;
        else if (run.add) {
          run.add(text);
          continue;
        }
        forPackage += frameOf(event);
        if (!isPlain || run) continue;
        this.#latest = undefined;
        yield Buffer.from(forPackage);
        forPackage = '';
        run = { block, add: await this.#adderAfter(text) };
      }
      if (forPackage) yield Buffer.from(forPackage);
    }
  }

  /** Nothing may overtake what the package still holds, so there is no shortcut unless this text has come out last. */
  async #adderAfter(text: string): Promise<((delta: string) => void) | undefined> {
    await endOfTick();
    const { part, read } = this.#latest ?? {};
    if ((part?.type !== 'text-delta' && part?.type !== 'reasoning-delta') || part.delta !== text) return undefined;
    const { type, id } = part;
    return (delta) => read?.({ type, id, delta });
  }
}
