import { once } from 'node:events';
import { createServer } from 'node:net';
import { TLSSocket } from 'node:tls';
import { pino } from 'pino';
import { expect, it, onTestFinished } from 'vitest';
import { SECRET } from '../../../test/support/database.ts';
import { selfSigned } from '../../../test/support/tls.ts';
import { openStorage } from './open.ts';

it("says what to do about a PostgreSQL server's private certificate", async () => {
  const server = createServer((socket) =>
    socket.once('data', () => {
      socket.write('S');
      new TLSSocket(socket, { isServer: true, ...selfSigned() }).on('error', () => {});
    }),
  ).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const databaseUrl = `postgres://turnpike@127.0.0.1:${server.address().port}/turnpike?sslmode=verify-full`;
  const settings = { databaseUrl, hostApiKey: SECRET, secret: SECRET, limits: { database: { timeoutMs: 20_000 } } };
  await expect(openStorage(settings, pino({ level: 'silent' }))).rejects.toThrow(/self.signed.*sslrootcert=/);
});
