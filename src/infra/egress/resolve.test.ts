import { createSocket } from 'node:dgram';
import dns from 'node:dns/promises';
import { once } from 'node:events';
import { request } from 'undici';
import { expect, it, onTestFinished, vi } from 'vitest';
import { createEgress } from './index.ts';
import { queryDns } from './resolve.ts';

/** This process's name server until the test ends. It gives every name one IPv4 address, and is silent on "slow", and on IPv6 for "old". */
async function startNameServer(address) {
  const socket = createSocket('udp4').on('message', (query, { port }) => {
    if (query.includes('slow')) return;
    const question = query.subarray(12, query.indexOf(0, 12) + 5);
    if (query.includes('old') && question.at(-3) !== 1) return;
    const record = question.at(-3) === 1 ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, ...address] : [];
    const header = [query[0], query[1], 0x81, 0x80, 0, 1, 0, Number(record.length > 0), 0, 0, 0, 0];
    socket.send(Buffer.from([...header, ...question, ...record]), port, '127.0.0.1');
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  const resolver = new dns.Resolver({ timeout: 600_000, tries: 100 });
  resolver.setServers([`127.0.0.1:${socket.address().port}`]);
  for (const method of ['resolve4', 'resolve6'])
    vi.spyOn(dns, method).mockImplementation((name) => resolver[method](name));
  vi.spyOn(dns, 'lookup').mockRejectedValue(new Error('A thread was taken'));
  onTestFinished(() => {
    vi.restoreAllMocks();
    resolver.cancel();
    socket.close();
  });
}

it("resolves an app's name while other apps' name servers stall", async () => {
  await startNameServer([10, 0, 0, 7]);
  const egress = createEgress({ devNetworks: [], dial: () => Promise.reject(new Error('Dialled')) });
  onTestFinished(() => egress.close());
  const get = (name, reach) => request(`https://${name}/`, { dispatcher: egress.dispatcher(reach) });
  for (let app = 0; app < 8; app++) get(`slow${app}.example`, 'public').catch(() => {});
  for (const reach of ['public', 'development']) {
    await expect(get('quick.example', reach)).rejects.toMatchObject({ code: 'private_range' });
    await expect(get('localhost', reach)).rejects.toMatchObject({ code: 'loopback' });
  }
});

it('goes on with IPv4 when the name server ignores the question about IPv6', async () => {
  await startNameServer([10, 0, 0, 7]);
  expect(await queryDns('old.example')).toEqual(['10.0.0.7']);
});
