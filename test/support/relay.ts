import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { onTestFinished } from 'vitest';

/**
 * A reverse proxy on loopback, for the faults of a network. `cut` breaks every open connection. While `intercept` is
 * set, it sees each request first, and has dealt with it if it returns true.
 */
export async function startRelay(target) {
  const server = createServer((incoming, response) => {
    if (relay.intercept?.(incoming, response)) return;
    const { method, headers } = incoming;
    const onward = request(target + incoming.url, { method, headers, agent: false }, (reply) => {
      response.writeHead(reply.statusCode, reply.headers).flushHeaders();
      reply.on('error', () => response.destroy()).pipe(response);
    });
    onward.on('error', () => response.destroy());
    response.on('close', () => onward.destroy());
    incoming.pipe(onward);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const relay = {
    url: `http://127.0.0.1:${server.address().port}`,
    intercept: undefined,
    cut: () => server.closeAllConnections(),
  };
  return relay;
}

/** An `intercept` under which nothing gets through. */
export const offline = (_incoming, response) => Boolean(response.destroy());
