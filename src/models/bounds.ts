import { unusableReply } from './failure.ts';

const MB = 1024 * 1024;

// The longest replies that providers allow, 128,000 tokens, are about 0.5 MB of text in 40 MB of events.
export const MAX_EVENT_CHARS = 4 * MB;
export const MAX_RESPONSE_BYTES = 128 * MB;
export const MAX_ERROR_BYTES = 64 * 1024;
const MAX_REPLY_CHARS = 4 * MB;
const MAX_REPLY_PARTS = 1_024;

/** How long a server may hold the response open after the reply's end. Within it, the connection is kept for reuse. */
export const LINGER_MS = 2_000;

export function oversized(what: string): Error {
  return unusableReply(`The reply passed the limit on ${what}.`);
}

/** Counts what one reply keeps in memory, and throws once that is more than any real reply needs. */
export class ReplyBudget {
  #chars = 0;
  #parts = 0;

  addChars(count: number): void {
    this.#chars += count;
    if (this.#chars > MAX_REPLY_CHARS) throw oversized('characters');
  }

  addPart(): void {
    if (++this.#parts > MAX_REPLY_PARTS) throw oversized('calls and blocks');
  }
}
