import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { dialTcp } from './dial.ts';

it('keeps to an address whose answer is noticed late', async ({ skip }) => {
  const server = createServer((peer) => peer.on('error', () => {}));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const startedAt = performance.now();
  // Two spellings of this server. Timers run before the answer is looked at, once the loop has been held up.
  const socket = await new Promise((resolve) =>
    setImmediate(() => {
      resolve(dialTcp(['127.0.0.1', '::ffff:127.0.0.1'], server.address().port));
      process.nextTick(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300));
    }),
  );
  socket.destroy();
  skip(performance.now() - startedAt > 1_900, 'The machine stalled for as long as an address is given');
  expect(socket.autoSelectFamilyAttemptedAddresses).toHaveLength(1);
});
