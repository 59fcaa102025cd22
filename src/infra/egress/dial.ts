import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';

export const CONNECT_TIMEOUT_MS = 10_000;
/**
 * How long Node tries one address before it gives up and tries the next. Its default of 250 ms is too short for a
 * distant server, one lost packet, or a busy event loop.
 */
const ADDRESS_TIMEOUT_MS = 2_000;

/** Connects to the first of the addresses that answers. */
export async function dialTcp(addresses: readonly string[], port: number): Promise<Socket> {
  const records = addresses.map((address) => ({ address, family: isIP(address) }));
  const socket = connect({
    // Node tries several addresses only when given a name, so it gets a dummy name that `lookup` resolves.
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
