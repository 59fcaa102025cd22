import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { dialTcp } from './dial.ts';

it('keeps to an address whose answer is noticed late', async () => {
  const server = createServer((peer) => peer.on('error', () => {}));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  // Two spellings of this server. Timers run before the answer is looked at, once the loop has been held up.
  const socket = await new Promise((resolve) =>
    setImmediate(() => {
      resolve(dialTcp(['127.0.0.1', '::ffff:127.0.0.1'], server.address().port));
      process.nextTick(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 550));
    }),
  );
  expect(socket.autoSelectFamilyAttemptedAddresses).toHaveLength(1);
  socket.destroy();
});
