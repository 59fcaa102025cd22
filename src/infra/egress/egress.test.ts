import { once } from 'node:events';
import { connect } from 'node:net';
import { request } from 'undici';
import { describe, expect, it, onTestFinished } from 'vitest';
import { serve } from '../../../test/support/mcp.ts';
import { createEgress } from './index.ts';
import { judge, parseNetworks } from './judge.ts';

describe('the judgement', () => {
  const NEVER = ['metadata', 'link_local', 'not_unicast', 'not_an_address'];

  it.each(
    Object.entries({
      allowed:
        '9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 169.253.255.255 169.255.0.0 100.128.0.0 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808',
      loopback: '127.0.0.1 127.255.255.255 0.0.0.0 :: ::1 ::ffff:127.0.0.1 ::7f00:1 64:ff9b::7f00:1 2002:7f00:1::',
      private_range: '10.0.0.0 172.16.0.0 172.31.255.255 192.168.0.1 100.64.0.0 fc00::1 ::ffff:a00:1 64:ff9b::a00:1',
      reserved_range:
        '192.0.2.1 198.18.0.1 240.0.0.1 2001:db8::1 fec0::1 4000::1 ::808:808 2002:808:808:: 64:ff9b:1::808:808',
      link_local:
        '169.254.0.0 169.254.169.254 fe80::1 fe80::1%eth0 ::ffff:169.254.169.254 ::a9fe:a9fe ::ffff:0:a9fe:a9fe 64:ff9b::a9fe:a9fe 2002:a9fe:a9fe:: 2001::5601:5601',
      metadata: '100.100.100.200 168.63.129.16 192.0.0.192 fd00:ec2::254 fd20:ce::254 ::ffff:100.100.100.200',
      not_unicast: '224.0.0.1 255.255.255.255 ff02::1',
      not_an_address: 'localhost 0x7f.1 2130706433 010.0.0.1',
    }).flatMap(([verdict, addresses]) => addresses.split(' ').map((address) => [address, verdict])),
  )('finds %s %s', (address, verdict) => {
    expect(judge({ address, https: true }, 'public', [])).toBe(verdict);
    expect(judge({ address, https: false }, 'internal', [])).toBe(NEVER.includes(verdict) ? verdict : 'allowed');
  });

  it.each([
    ['development', '10.1.255.255', 'allowed'],
    ['development', '::ffff:10.1.0.1', 'allowed'],
    ['development', '10.2.0.0', 'private_range'],
    ['development', '169.254.169.254', 'link_local'],
    ['development', '8.8.8.8', 'not_https'],
    ['public', '10.1.0.1', 'private_range'],
    ['public', '8.8.8.8', 'not_https'],
  ])('finds http for %s to %s %s', (reach, address, verdict) => {
    expect(judge({ address, https: false }, reach, parseNetworks(['10.1.0.0/16', '169.254.0.0/16']))).toBe(verdict);
  });
});

describe('the door', () => {
  /** Whatever address is asked for, the connection goes to the test's own server. */
  async function door(resolve, handle = ({ res }) => res.writeHead(200, { connection: 'close' }).end()) {
    const server = await serve(handle);
    const dialled = [];
    async function dial(addresses, port) {
      dialled.push([...addresses, port]);
      const socket = connect(Number(new URL(server.url).port), '127.0.0.1');
      await once(socket, 'connect');
      return socket;
    }
    const egress = createEgress({ devNetworks: ['10.1.0.0/16'], resolve, dial });
    onTestFinished(() => egress.close());
    const get = (url, reach) => request(url, { dispatcher: egress.dispatcher(reach) });
    return { server, dialled, get };
  }

  it('dials only the addresses that it allowed, and judges each connection anew', async () => {
    const answers = [['10.9.0.1', '10.1.0.1'], ['127.0.0.1']];
    const { dialled, get } = await door(async () => answers.shift());
    expect((await get('http://app.test/', 'development')).statusCode).toBe(200);
    await expect(get('http://app.test/', 'development')).rejects.toMatchObject({ code: 'loopback' });
    expect(dialled).toEqual([['10.1.0.1', 80]]);
  });

  it.each(['127.0.0.1', '0x7f.1', '2130706433', '[::1]', '[::ffff:127.0.0.1]'])(
    'judges the literal %s',
    async (host) => {
      const { dialled, get } = await door(async () => ['10.1.0.1']);
      await expect(get(`https://${host}/`, 'development')).rejects.toMatchObject({ code: 'loopback' });
      expect(dialled).toEqual([]);
    },
  );

  it('sends nothing in the clear to an https URL', async () => {
    const { server, dialled, get } = await door(async () => ['10.1.0.1']);
    await expect(get('https://app.test/', 'development')).rejects.toMatchObject({
      code: expect.stringMatching(/^ERR_SSL/),
    });
    expect([dialled, server.requests]).toEqual([[['10.1.0.1', 443]], []]);
  });

  it('follows no redirect', async () => {
    const { server, get } = await door(
      async () => ['10.1.0.1'],
      ({ res }) => res.writeHead(307, { location: '/b' }).end(),
    );
    expect((await get('http://app.test/a', 'internal')).statusCode).toBe(307);
    expect(server.requests).toHaveLength(1);
  });
});
