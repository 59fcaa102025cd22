import { createParser } from 'eventsource-parser';
import { isObject, type Json, type JsonObject, parseJson } from '../../util/json.ts';
import { MAX_EVENT_CHARS, oversized } from '../bounds.ts';
import { brokenReply } from '../failure.ts';
import { TemplateParser } from './template-parser.ts';

/** Splits a response into JSON chunks. Its first character tells SSE from JSON, as content types are often wrong. */
export class ChunkParser {
  /** `[DONE]` has arrived. */
  isDone = false;
  /** The response was one complete JSON document. */
  isWhole = false;
  /** The response had at least one event or comment, so it is not some other kind of page. */
  hasEvents = false;
  readonly #onChunk: (chunk: JsonObject) => void;
  readonly #parser = new TemplateParser();
  #format: 'events' | 'json' | undefined;
  #document = '';
  readonly #events = createParser({
    maxBufferSize: MAX_EVENT_CHARS,
    onComment: () => {
      this.hasEvents = true;
    },
    onEvent: ({ event, data }) => {
      this.hasEvents = true;
      if (event !== 'error') return void this.#read(data);
      const error = parseJson(data) ?? data;
      this.#onChunk(isObject(error) && error.error ? error : { error: error || 'error' });
    },
    onError: (error) => {
      if (error.type === 'max-buffer-size-exceeded') throw oversized('one event');
      // llama.cpp reports a failure in a field named `error`; others write a bare JSON line into the stream.
      if (error.field === 'error') this.#onChunk({ error: parseJson(error.value ?? '') ?? error.value ?? 'error' });
      else if (error.line?.startsWith('{')) this.#read(error.line);
    },
  });

  constructor(onChunk: (chunk: JsonObject) => void) {
    this.#onChunk = onChunk;
  }

  feed(piece: string): void {
    const text = this.#format ? piece : piece.trimStart();
    if (text === '') return;
    this.#format ??= text[0] === '{' || text[0] === '[' ? 'json' : 'events';
    if (this.#format === 'events') this.#events.feed(text);
    else this.#document += text;
    if (this.#document.length > MAX_EVENT_CHARS) throw oversized('one event');
  }

  end(): void {
    if (this.isDone) return;
    if (this.#format === 'events') this.#events.feed('\n\n');
    else this.isWhole = this.#read(this.#document) === 'parsed';
  }

  #read(data: string): 'parsed' | undefined {
    if (this.isDone) return;
    // Check for [DONE] before parsing, since one failed parse costs as much as many successful ones.
    if (data.length < 16 && data.trim() === '[DONE]') {
      this.isDone = true;
      return;
    }
    const value = this.#parser.parse(data);
    if (value !== undefined) {
      this.#emit(value);
      return 'parsed';
    }
    if (data.includes('\n')) for (const line of data.split('\n')) this.#read(line);
    // Skipping a word such as "ping" is harmless, but a damaged chunk may have held part of the answer.
    else if (data.trimStart().startsWith('{')) throw brokenReply('A chunk is not valid JSON.');
  }

  #emit(value: Json): void {
    if (isObject(value)) this.#onChunk(value);
    else if (Array.isArray(value)) for (const item of value.filter(isObject)) this.#onChunk(item);
  }
}
