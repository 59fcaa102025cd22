import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { isIPv6, type Socket } from 'node:net';
import { nodeHttp } from './clients.ts';
import { CONNECT_TIMEOUT_MS } from './dial.ts';
import type { ProxyServer } from './proxy.ts';

/** Callers report only an error's code, so the code says that the proxy failed, and how. */
class ProxyError extends Error {
  override readonly name = 'ProxyError';
  readonly code: string;

  constructor(reason: string | number) {
    super(`The proxy opened no tunnel (${reason}).`);
    this.code = `PROXY_${reason}`;
  }
}

/** Asks the proxy for a tunnel to each of the hosts in turn, and returns the first that it opens. */
export async function openTunnel(
  proxy: ProxyServer,
  dialProxy: () => Promise<Socket>,
  hosts: readonly string[],
  port: number,
): Promise<Socket> {
  const signal = AbortSignal.timeout(CONNECT_TIMEOUT_MS);
  let status = 0;
  for (const host of hosts) {
    const authority = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
    const [response, socket] = await dialProxy()
      .then((connection) => sendConnect(connection, authority, proxy.authorization, signal))
      .catch((error) => {
        throw new ProxyError(signal.aborted ? 'ETIMEDOUT' : (error.code ?? error.name));
      });
    socket.on('error', () => {});
    status = response.statusCode ?? 0;
    if (status >= 200 && status < 300) return socket;
    socket.destroy();
    // Only a 5xx says that this address could not be reached. A refusal would hold for the others too.
    if (status < 500) break;
  }
  throw new ProxyError(status);
}

function sendConnect(connection: Socket, authority: string, authorization: string | undefined, signal: AbortSignal) {
  const headers = {
    host: authority,
    connection: 'keep-alive',
    ...(authorization && { 'proxy-authorization': authorization }),
  };
  const asking = nodeHttp.request({
    createConnection: () => connection,
    method: 'CONNECT',
    path: authority,
    headers,
    signal,
  });
  return once(asking.end(), 'connect') as Promise<[IncomingMessage, Socket]>;
}
