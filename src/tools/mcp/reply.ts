import { createParser, type EventSourceParser } from 'eventsource-parser';
import { isObject, type JsonObject, parseJson } from '../../util/json.ts';
import { quoteInexactNumbers } from '../../util/numbers.ts';

const PREVIEW_CHARS = 2_048;
const STARTS_AS_JSON = /^\s*[[{]/;
/** A failed parse is slow, so a stream is given up after this many. */
const MAX_MALFORMED_EVENTS = 100;

/**
 * Finds the JSON-RPC messages in a reply. Servers mislabel replies, so the first character decides
 * between JSON and server-sent events.
 */
export class ReplyReader {
  /** The start of the body, by which a proxy's refusal is recognised. */
  preview = '';
  lastEventId?: string;
  retryMs?: number;

  readonly #onMessage: (message: JsonObject) => void;
  readonly #exactNumbers: boolean;
  readonly #decoder = new TextDecoder();
  #json?: string;
  #events?: EventSourceParser;
  #afterCarriageReturn = false;
  #malformed = 0;

  constructor(onMessage: (message: JsonObject) => void, options: { exactNumbers: boolean }) {
    this.#onMessage = onMessage;
    this.#exactNumbers = options.exactNumbers;
  }

  write(chunk: Buffer): void {
    let text = this.#decoder.decode(chunk, { stream: true });
    if (this.#json === undefined && !this.#events) {
      text = text.trimStart();
      if (STARTS_AS_JSON.test(text)) this.#json = '';
      else if (text) this.#events = this.#createParser();
    }
    if (this.preview.length < PREVIEW_CHARS) this.preview += text.slice(0, PREVIEW_CHARS);
    if (this.#json !== undefined) this.#json += text;
    else if (text) this.#feed(text);
  }

  get isStream(): boolean {
    return this.#events !== undefined;
  }

  /** Also delivers a last event that lacks its blank line. It may be truncated, so its id is not kept. */
  end(): void {
    const { lastEventId } = this;
    if (this.#json !== undefined) this.#deliver(this.#json);
    else this.#events?.feed('\n\n');
    this.lastEventId = lastEventId;
  }

  /** Turns CR into LF. The parser would hold back a final CR, and with it the answer, to see whether LF follows. */
  #feed(text: string): void {
    const rest = this.#afterCarriageReturn && text.startsWith('\n') ? text.slice(1) : text;
    this.#afterCarriageReturn = text.endsWith('\r');
    this.#events?.feed(rest.replace(/\r\n?/g, '\n'));
  }

  #createParser(): EventSourceParser {
    return createParser({
      onRetry: (retryMs) => {
        this.retryMs = retryMs;
      },
      onEvent: ({ id, data }) => {
        if (id) this.lastEventId = id;
        if (this.#malformed < MAX_MALFORMED_EVENTS && STARTS_AS_JSON.test(data)) this.#deliver(data);
      },
    });
  }

  #deliver(text: string): void {
    let value = parseJson(text);
    if (value === undefined) this.#malformed++;
    else if (this.#exactNumbers) {
      const exact = quoteInexactNumbers(text);
      if (exact !== text) value = parseJson(exact);
    }
    for (const message of Array.isArray(value) ? value : [value]) if (isObject(message)) this.#onMessage(message);
  }
}
