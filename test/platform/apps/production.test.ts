import { decodeJwt } from 'jose';
import { describe, expect, it } from 'vitest';
import { checkStock, startPlatform } from '../../support/apps.ts';
import { startMcpServer, startRawServer } from '../../support/mcp.ts';
import { PUBLIC_ADDRESS, startInternet } from '../../support/tls.ts';

const HOSTNAME = 'warehouse.apps.example';

async function installForProduction({ server = undefined, hostname = HOSTNAME, network = {} } = {}) {
  const internet = await startInternet();
  const platform = await startPlatform({ network: { ...internet.network, ...network } });
  const mcp = server ?? (await startMcpServer({ tools: [checkStock] }));
  const production = { mcp_url: internet.publish(mcp.url, hostname) };
  const app = await platform.client.apps.create({ name: 'Warehouse', production });
  await platform.client.tenant('default').install(app.client_id);
  return { ...platform, internet, mcp, app };
}

describe('a production installation', () => {
  it('is called over TLS at the address that was judged', async () => {
    const { visitor, internet, mcp } = await installForProduction();
    internet.dns.set(HOSTNAME, ['10.0.0.7', PUBLIC_ADDRESS]);
    const [card] = (await visitor.say('warehouse__check_stock {}')).cards;
    expect((await visitor.decide(card)).results[0].output).toEqual({ units: 3 });
    expect(decodeJwt(mcp.calls[0].token).env).toBe('production');
    expect(new Set(internet.dialled)).toEqual(new Set([PUBLIC_ADDRESS]));
  });

  it.each([
    ['127.0.0.2', 'loopback'],
    ['10.0.0.7', 'private'],
    ['::ffff:192.168.1.1', 'private'],
    ['fe80::1', 'link-local'],
  ])('is sent nothing when its name resolves to %s', async (address, why) => {
    const { visitor, internet, client, app } = await installForProduction();
    internet.dns.set(HOSTNAME, [address]);
    const turn = await visitor.say('Hi');
    expect(turn).toMatchObject({ text: 'Hello.', notices: [{ message: expect.stringContaining(why) }] });
    expect(turn.raw).not.toContain(address);
    expect(internet.dialled).toEqual([]);
    await expect
      .poll(() => client.apps.findings(app.client_id))
      .toMatchObject({ data: [{ env: 'production', message: expect.stringContaining(why) }] });
  });

  it('is judged again when its name moves to a private address after the list', async () => {
    const server = await startRawServer(({ res, normal }) => {
      res.setHeader('connection', 'close');
      return normal();
    });
    const { visitor, internet, allowAlways } = await installForProduction({ server });
    await allowAlways('warehouse__refund');
    internet.dns.set(HOSTNAME, ['10.0.0.7']);
    const [result] = (await visitor.say('warehouse__refund {}')).results;
    expect(result).toMatchObject({ status: 'failed', output: { error: expect.stringContaining('private') } });
    expect(server.calls).toHaveLength(1);
    expect(internet.dialled).not.toContain('10.0.0.7');
  });

  it.each([
    ['is for another name', { hostname: 'warehouse.elsewhere.example' }, 'ALTNAME_INVALID'],
    ['comes from an unknown authority', { network: { ca: undefined } }, 'SELF_SIGNED'],
  ])('is sent nothing when its certificate %s', async (_name, options, code) => {
    const { visitor, mcp } = await installForProduction(options);
    expect((await visitor.say('Hi')).notices).toMatchObject([{ message: expect.stringContaining(code) }]);
    expect(mcp.requests).toEqual([]);
  });

  it.each(['tools/list', 'tools/call'])('cannot redirect %s', async (method) => {
    const target = await startMcpServer({ tools: [checkStock] });
    const server = await startRawServer(({ message, res, normal }) =>
      message.method === method ? res.writeHead(307, { location: target.url }).end() : normal(),
    );
    const { visitor } = await installForProduction({ server });
    const asked = await visitor.say('warehouse__lookup {}');
    const { raw } = asked.cards[0] ? await visitor.decide(asked.cards[0]) : asked;
    expect(raw).toContain('redirect');
    expect(raw).not.toContain(target.url);
    expect(target.requests).toEqual([]);
  });
});

describe('a development installation', () => {
  it('reaches loopback only where the operator allows it', async () => {
    const { visitor, addApp } = await startPlatform({ unsafeDevAppNetworks: [] });
    const app = await addApp('Warehouse');
    expect((await visitor.say('Hi')).notices).toMatchObject([{ message: expect.stringContaining('loopback') }]);
    expect(app.server.requests).toEqual([]);
  });
});
