import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';

export const CONNECT_TIMEOUT_MS = 10_000;
/**
 * Node gives an address up before it tries the next. Its own 250 ms is less than a round trip to a distant server, one
 * lost packet, or a busy moment of the event loop.
 */
const ADDRESS_TIMEOUT_MS = 2_000;

/** Connects to the first of the addresses that answers. */
export async function dialTcp(addresses: readonly string[], port: number): Promise<Socket> {
  const records = addresses.map((address) => ({ address, family: isIP(address) }));
  const socket = connect({
    // Node tries several addresses in turn only for a name. This one is answered on the next line.
    host: 'judged.invalid',
    lookup: (_name, _options, found) => process.nextTick(found, null, records),
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: ADDRESS_TIMEOUT_MS,
    port,
    noDelay: true,
    keepAlive: true,
    keepAliveInitialDelay: 60_000,
  });
  const timer = setTimeout(() => {
    socket.destroy(Object.assign(new Error('The connection timed out'), { code: 'ETIMEDOUT' }));
  }, CONNECT_TIMEOUT_MS).unref();
  await once(socket, 'connect').finally(() => clearTimeout(timer));
  // undici reports errors through its own listener, but none is attached if it discards the socket.
  return socket.on('error', () => {});
}
