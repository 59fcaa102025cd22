import { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { isObject } from '../../util/json.ts';

const WRITE_CHARS = 64 * 1024;

const isStreamed = (value: unknown): value is AsyncIterable<unknown> =>
  isObject(value) && Symbol.asyncIterator in value;

async function* jsonOf(value: unknown): AsyncGenerator<string> {
  let comma = '';
  if (isStreamed(value)) {
    yield '[';
    for await (const item of value) {
      yield comma + JSON.stringify(item);
      comma = ',';
    }
    yield ']';
  } else if (isObject(value)) {
    yield '{';
    for (const [name, field] of Object.entries(value)) {
      if (field === undefined) continue;
      yield `${comma}${JSON.stringify(name)}:`;
      yield* jsonOf(field);
      comma = ',';
    }
    yield '}';
  } else yield JSON.stringify(value);
}

async function* inWrites(parts: AsyncIterable<string>): AsyncGenerator<string> {
  let text = '';
  for await (const part of parts) {
    text += part;
    if (text.length < WRITE_CHARS) continue;
    yield text;
    text = '';
  }
  yield text;
}

/**
 * Sends `body` as JSON, no faster than the client reads. A field that is an async iterable becomes an array.
 * If one fails after the first write, the connection is cut, so that no client takes a part for the whole.
 */
export function streamJson(reply: FastifyReply, body: object): never {
  const text = Readable.from(inWrites(jsonOf(body)), { objectMode: false });
  return reply.type('application/json; charset=utf-8').send(text) as never;
}
