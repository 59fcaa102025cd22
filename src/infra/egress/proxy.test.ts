import { request } from 'undici';
import { describe, expect, it, onTestFinished } from 'vitest';
import { serve } from '../../../test/support/mcp.ts';
import { startProxy } from '../../../test/support/proxy.ts';
import { PUBLIC_ADDRESS, selfSigned, startInternet } from '../../../test/support/tls.ts';
import { createEgress } from './index.ts';
import { readProxySettings, targetOf } from './proxy.ts';

describe('the variables', () => {
  const proxyFor = (env, url, addresses = []) => readProxySettings(env)(targetOf(new URL(url)), addresses);

  it.each([
    [{ HTTPS_PROXY: 'http://a:1', HTTP_PROXY: 'http://b:2' }, 'https://x.example', { hostname: 'a', port: 1 }],
    [{ HTTPS_PROXY: 'http://a:1', HTTP_PROXY: 'http://b:2' }, 'http://x.example', { hostname: 'b', port: 2 }],
    [{ HTTPS_PROXY: 'http://a:1', https_proxy: 'b:2' }, 'https://x.example', { hostname: 'b', port: 2 }],
    [{ HTTPS_PROXY: 'https://[fd00::1]/', https_proxy: '' }, 'https://x.example', { hostname: 'fd00::1', port: 443 }],
  ])('%j send %s to %j', (env, url, proxy) => expect(proxyFor(env, url)).toMatchObject(proxy));

  it.each([
    ['', 'https://localhost', [], true],
    ['', 'https://api.localhost', [], true],
    ['', 'https://x.example', ['::ffff:127.0.0.2'], true],
    ['*', 'https://x.example', [], true],
    ['shop.example', 'https://shop.example', [], true],
    ['shop.example', 'https://api.shop.example.', [], true],
    ['shop.example', 'https://myshop.example', [], false],
    ['a, .Shop.example', 'https://shop.example', [], true],
    ['a *.shop.example', 'https://api.shop.example', [], true],
    ['shop.example:443', 'https://shop.example', [], true],
    ['shop.example:443', 'https://shop.example:8443', [], false],
    ['10.0.0.0/8', 'https://x.example', ['10.1.2.3'], true],
    ['10.0.0.0/8,fd00::/8', 'https://x.example', ['11.0.0.0'], false],
    ['10.0.0.1:443', 'https://10.0.0.1', ['10.0.0.1'], true],
    ['fd00:0::1', 'https://[fd00::1]', ['fd00::1'], true],
    ['[fd00::1]:8443', 'https://[fd00::1]:8443', ['fd00::1'], true],
    [',.,10.0.0.0/99', 'https://x.example', ['10.0.0.1'], false],
  ])('no_proxy=%s, for %s at %j, is direct: %s', (no_proxy, url, addresses, isDirect) => {
    expect(proxyFor({ HTTPS_PROXY: 'http://a:1', no_proxy }, url, addresses) === undefined).toBe(isDirect);
  });

  it.each(['socks5://me:secret@a:1', 'http://me:secret#1@a:1', 'http://me:12/secret@a'])(
    'refuse %s without quoting it',
    (HTTPS_PROXY) => {
      expect(() => readProxySettings({ HTTPS_PROXY })).toThrow(/^HTTPS_PROXY must be (?!.*secret)/);
    },
  );
});

describe('a request', () => {
  async function start({ env = (proxy) => ({ HTTPS_PROXY: proxy.url }), ...options } = {}) {
    const internet = await startInternet();
    const proxy = await startProxy(internet, options);
    const server = await serve(({ res }) => res.writeHead(200, { connection: 'close' }).end());
    const url = internet.publish(server.url, 'one.apps.example');
    const ca = [internet.network.ca, options.identity?.cert ?? []].flat();
    const egress = createEgress({ ...internet.network, ca, devNetworks: [], env: env(proxy) });
    onTestFinished(() => egress.close());
    const get = (reach, address = url) =>
      request(address, { dispatcher: egress.dispatcher(reach) }).then(
        ({ statusCode }) => statusCode,
        ({ code }) => code,
      );
    return { ...internet, ...proxy, server, get };
  }

  it("to an app asks for the judged address, and checks the certificate against the app's name", async () => {
    const { get, tunnels, dns, dialled, publish, server } = await start();
    dns.set('one.apps.example', ['10.0.0.1', PUBLIC_ADDRESS]);
    expect(await get('public')).toBe(200);
    expect([tunnels, dialled]).toEqual([[`${PUBLIC_ADDRESS}:443`], ['proxy']]);
    expect(await get('public', publish(server.url, 'other.example'))).toBe('ERR_TLS_CERT_ALTNAME_INVALID');
  });

  it.each([
    ['public', ['10.0.0.1'], 'private_range'],
    ['public', ['127.0.0.1'], 'loopback'],
    ['public', [], 'not_an_address'],
    ['internal', ['fe80::1'], 'link_local'],
  ])('of reach %s to %j never gets to the proxy', async (reach, addresses, refusal) => {
    const { get, tunnels, dns } = await start();
    dns.set('one.apps.example', addresses);
    expect([await get(reach), tunnels]).toEqual([refusal, []]);
  });

  it('to a configured server leaves to the proxy a name that this machine cannot resolve', async () => {
    const { get, tunnels, dns } = await start();
    dns.set('one.apps.example', new Promise(() => {}));
    expect([await get('internal'), tunnels]).toEqual([200, ['one.apps.example:443']]);
  });

  it('goes straight to loopback and to what NO_PROXY lists', async () => {
    const env = ({ url }) => ({ HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: `${PUBLIC_ADDRESS}/24` });
    const { get, tunnels, server, dialled } = await start({ env });
    expect([await get('internal', server.url), await get('internal'), await get('public')]).toEqual([200, 200, 200]);
    expect([tunnels, dialled]).toEqual([[], [PUBLIC_ADDRESS, PUBLIC_ADDRESS]]);
  });

  it('tries the next address when the proxy cannot reach one', async () => {
    const { get, tunnels, dns } = await start({ statusFor: ({ url }) => (url.startsWith('[') ? 503 : 200) });
    dns.set('one.apps.example', ['2606:4700::1', PUBLIC_ADDRESS]);
    expect([await get('public'), tunnels]).toEqual([200, ['[2606:4700::1]:443', `${PUBLIC_ADDRESS}:443`]]);
  });

  it.each([
    ['me:p%40ss%', 200],
    ['me:wrong', 'PROXY_407'],
  ])('signs in to an https proxy as %s: %s', async (credentials, outcome) => {
    const { get, dns, server } = await start({
      identity: selfSigned('proxy.example'),
      env: ({ port }) => ({ HTTPS_PROXY: `https://${credentials}@gate.proxy.example:${port}` }),
      statusFor: ({ headers }) => (headers['proxy-authorization'] === `Basic ${btoa('me:p@ss%')}` ? 200 : 407),
    });
    dns.set('gate.proxy.example', ['127.0.0.1']);
    expect(await get('public')).toBe(outcome);
    expect(JSON.stringify(server.requests)).not.toContain('proxy-authorization');
  });

  it("keeps a configured server's name from the proxy if one of its addresses is refused", async () => {
    const { get, tunnels, dns } = await start();
    dns.set('one.apps.example', ['224.0.0.1', PUBLIC_ADDRESS]);
    expect([await get('internal'), tunnels]).toEqual([200, [`${PUBLIC_ADDRESS}:443`]]);
  });

  it('fails, and does not go direct, when the proxy cannot be found', async () => {
    const { get, dialled } = await start({ env: () => ({ HTTPS_PROXY: 'http://nowhere.example' }) });
    expect([await get('internal'), dialled]).toEqual(['PROXY_not_an_address', []]);
  });
});
