import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { pipeline } from 'node:stream';
import { onTestFinished } from 'vitest';

/**
 * An outbound proxy in front of `startInternet`, whose dialler connects only to loopback. `tunnels` lists what it was
 * asked for. `statusFor(request)` may refuse. `identity` makes it an https proxy.
 */
export async function startProxy({ network }, { statusFor = (_request) => 200, identity = undefined } = {}) {
  const tunnels = [];
  const server = identity ? createTlsServer(identity) : createServer();
  server.on('connect', async (request, socket) => {
    tunnels.push(request.url);
    const status = statusFor(request);
    socket.on('error', () => {});
    if (status !== 200) return socket.end(`HTTP/1.1 ${status} No\r\n\r\n`);
    // Port 443 leads to the published servers, and any other to the test's own server on that port.
    const port = Number(request.url.split(':').at(-1));
    const upstream = await network.dial([port === 443 ? 'proxy' : '127.0.0.1'], port);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, upstream, socket, () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { port: server.address().port, url: `http://127.0.0.1:${server.address().port}`, tunnels };
}
