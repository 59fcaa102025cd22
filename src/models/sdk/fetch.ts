import type { Dispatcher } from 'undici';
import { request } from '../../infra/egress/clients.ts';
import { readStart } from '../../infra/egress/response.ts';
import { MAX_ERROR_BYTES, MAX_EVENT_CHARS, MAX_RESPONSE_BYTES, oversized } from '../bounds.ts';
import { refusedRequest, type Secrets, unreachable } from '../failure.ts';
import type { Shortcut } from './shortcut.ts';

/** As much of `fetch` as a provider package needs: through our dispatcher, with no redirects and a bounded body. */
export function fetchThrough(dispatcher: Dispatcher, secrets: Secrets, shortcut?: Shortcut): typeof fetch {
  return async (address, init) => {
    const url = new URL(String(address));
    const sent = init?.headers as Record<string, string>;
    const { statusCode, headers, body } = await request(url, {
      dispatcher,
      method: 'POST',
      headers: sent,
      body: String(init?.body),
      signal: init?.signal,
      // The step's own deadlines apply.
      headersTimeout: 0,
      bodyTimeout: 0,
    }).catch((error) => {
      throw unreachable(error);
    });
    if (statusCode >= 300) {
      // AWS quotes the whole request when it refuses a signature, with the session's token in it.
      const hidden = [sent['x-amz-security-token'] ?? [], secrets].flat();
      throw refusedRequest(statusCode, headers, await readStart(body, MAX_ERROR_BYTES), hidden);
    }
    const isFramed = url.pathname.endsWith('/converse-stream');
    const chunks = bounded(body, isFramed ? frameMeter() : eventMeter());
    return new Response(ReadableStream.from(shortcut ? shortcut.filter(chunks) : chunks));
  };
}

/** Takes each chunk of a body, and gives the size of the event that is being read. */
type Meter = (chunk: Buffer) => number;

/** Limits the body and each event in it. The provider packages would buffer an endless event. */
async function* bounded(body: AsyncIterable<Buffer>, eventBytesAt: Meter): AsyncIterable<Buffer> {
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > MAX_RESPONSE_BYTES) throw oversized('bytes');
    if (eventBytesAt(chunk) > MAX_EVENT_CHARS) throw oversized('one event');
    yield chunk;
  }
}

function eventMeter(): Meter {
  let bytes = 0;
  return (chunk) => {
    bytes = chunk.includes('\n\n') || chunk.includes('\n\r\n') ? 0 : bytes + chunk.length;
    return bytes;
  };
}

/** Bedrock's events are binary frames. Each starts with its whole length in four bytes, which a chunk may split. */
function frameMeter(): Meter {
  let length = 0;
  let read = 0;
  return (chunk) => {
    for (let offset = 0; offset < chunk.length; ) {
      const step = read < 4 ? 1 : Math.min(length - read, chunk.length - offset);
      if (read < 4) length = length * 256 + chunk.readUInt8(offset);
      read += step;
      offset += step;
      if (read >= 4 && read >= length) [length, read] = [0, 0];
    }
    return length;
  };
}
