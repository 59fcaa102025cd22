// Text crosses to and from a sandbox in chunks. The library copies a value character by character, and a large one
// would take many times its size in memory.
import type { z } from 'zod';
import { parseJson } from '../../util/json.ts';
import { cut } from '../../util/text.ts';
import { CHUNK_CHARS, type ScriptReply } from './program.ts';

/** Parsed, a small value takes twenty times the memory of its text, so values are counted as well as characters. */
const MAX_VALUES = 1_000_000;

/** Ends a script, and tells the model what to change. */
export class ScriptError extends Error {}

/** Collects one message after another from a sandbox. */
export class Inbound {
  readonly #maxChars: number;
  #text = '';
  #values = 0;

  constructor(maxChars: number) {
    this.#maxChars = maxChars;
  }

  add(chunk: Uint16Array): void {
    const text = Buffer.from(chunk.buffer).toString('utf16le');
    this.#text += text;
    this.#values += text.match(/[,[{]/g)?.length ?? 0;
    if (this.#text.length > this.#maxChars || this.#values > MAX_VALUES) {
      throw new ScriptError('The script sent too much data at once. Show, send or return less.');
    }
  }

  take<Message>(schema: z.ZodType<Message>): Message {
    const { success, data } = schema.safeParse(parseJson(this.#text));
    [this.#text, this.#values] = ['', 0];
    if (!success) throw new ScriptError('The script used a name that belongs to its sandbox.');
    return data;
  }
}

/** A line of JSON that describes the replies, and then their bodies as they are, to avoid escaping them twice. */
export function* chunksOf(replies: readonly ScriptReply[]): Generator<string, undefined> {
  const bodies = replies.map((reply) => ('json' in reply ? reply.json : 'text' in reply ? reply.text : reply.error));
  const heads = replies.map((reply, index) => ({
    id: reply.id,
    kind: 'json' in reply ? 'json' : 'text' in reply ? 'text' : 'error',
    status: 'status' in reply ? reply.status : undefined,
    chars: bodies[index]?.length,
  }));
  for (let rest = `${JSON.stringify(heads)}\n${bodies.join('')}`; rest; ) {
    const text = cut(rest, CHUNK_CHARS);
    rest = rest.slice(text.length);
    yield text;
  }
}
