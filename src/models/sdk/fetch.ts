import type { Dispatcher } from 'undici';
import { readStart } from '../../infra/egress/response.ts';
import { MAX_ERROR_BYTES, MAX_EVENT_CHARS, MAX_RESPONSE_BYTES, oversized } from '../bounds.ts';
import { refusedRequest, unreachable } from '../failure.ts';
import type { Shortcut } from './shortcut.ts';

/** As much of `fetch` as a provider package needs: through our dispatcher, with no redirects and a bounded body. */
export function fetchThrough(dispatcher: Dispatcher, apiKey: string | undefined, shortcut?: Shortcut): typeof fetch {
  return async (address, init) => {
    const { origin, pathname, search } = new URL(String(address));
    const { statusCode, headers, body } = await dispatcher
      .request({
        origin,
        path: pathname + search,
        method: 'POST',
        headers: init?.headers as Record<string, string>,
        body: String(init?.body),
        signal: init?.signal,
        // The step's own deadlines apply.
        headersTimeout: 0,
        bodyTimeout: 0,
      })
      .catch((error) => {
        throw unreachable(error);
      });
    if (statusCode >= 300) throw refusedRequest(statusCode, headers, await readStart(body, MAX_ERROR_BYTES), apiKey);
    return new Response(ReadableStream.from(shortcut ? shortcut.filter(bounded(body)) : bounded(body)));
  };
}

/** Limits the body and each event in it. The provider packages would buffer an endless event. */
async function* bounded(body: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let bytes = 0;
  let eventBytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    eventBytes = chunk.includes('\n\n') || chunk.includes('\n\r\n') ? 0 : eventBytes + chunk.length;
    if (bytes > MAX_RESPONSE_BYTES) throw oversized('bytes');
    if (eventBytes > MAX_EVENT_CHARS) throw oversized('one event');
    yield chunk;
  }
}
