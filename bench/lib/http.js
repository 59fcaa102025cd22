import { once } from 'node:events';
import { createServer } from 'node:http';
import { createParser } from 'eventsource-parser';
import { Agent } from 'undici';

const agent = new Agent({ headersTimeout: 60_000, bodyTimeout: 60_000 });

export const EVENT_STREAM = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' };
export const frame = (value) => `data: ${JSON.stringify(value)}\n\n`;
export const bearerOf = (request) => request.headers.authorization?.slice('Bearer '.length);

/** Starts a stream of text, in which deltas that come together leave as one event, as Turnpike's do. */
export function textStream(response) {
  let unsent = '';
  function flush() {
    if (unsent) response.write(frame({ type: 'text-delta', delta: unsent }));
    unsent = '';
  }
  response.writeHead(200, EVENT_STREAM);
  return {
    write(delta) {
      if (!delta) return;
      if (!unsent) process.nextTick(flush);
      unsent += delta;
    },
    end() {
      flush();
      response.end();
    },
  };
}

/** Serves JSON requests on loopback. `handle` is given the request, its parsed body and the response. */
export async function listen(handle) {
  const server = createServer({ keepAliveTimeout: 300_000 }, (request, response) => {
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', async () => {
      try {
        await handle(request, JSON.parse(Buffer.concat(chunks).toString() || 'null'), response);
      } catch (error) {
        console.error(error.message);
        response.destroy();
      }
    });
  });
  await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    stop: () => server.close().closeAllConnections(),
  };
}

function requestOf(url, { method = 'POST', token, body }) {
  const { origin, pathname } = new URL(url);
  const headers = { 'content-type': 'application/json', authorization: `Bearer ${token}` };
  return { origin, path: pathname, method, headers, body: typeof body === 'string' ? body : JSON.stringify(body) };
}

export async function fetchText(url, options) {
  const { statusCode, body } = await agent.request(requestOf(url, options));
  if (statusCode >= 300) throw new Error(`${url} answered ${statusCode}: ${await body.text()}`);
  return body.text();
}

export const fetchJson = async (url, options) => JSON.parse((await fetchText(url, options)) || 'null');

/** Gives each event of the reply to `onEvent`, parsed, and resolves at the reply's end. */
export function fetchEvents(url, options, onEvent) {
  const decoder = new TextDecoder();
  const parser = createParser({ onEvent: ({ data }) => data === '[DONE]' || onEvent(JSON.parse(data)) });
  return new Promise((resolve, reject) => {
    agent.dispatch(requestOf(url, options), {
      onRequestStart() {},
      onResponseStart: (controller, status) =>
        status === 200 || controller.abort(new Error(`${url} answered ${status}.`)),
      onResponseData: (_, chunk) => parser.feed(decoder.decode(chunk, { stream: true })),
      onResponseEnd: resolve,
      onResponseError: (_, error) => reject(error),
    });
  });
}
