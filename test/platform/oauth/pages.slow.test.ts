import { createRemoteJWKSet, jwtVerify } from 'jose';
import { describe, expect, it } from 'vitest';
import { OWNER, skipSeconds, startOAuth } from '../../support/oauth.ts';

const INVALID_GRANT = { status: 400, error: 'invalid_grant' };
const INVALID_REQUEST = { status: 400, error: 'invalid_request' };

async function startInstalled(options?) {
  const platform = await startOAuth(options);
  const { turnpike, client, app, post } = platform;
  const installation = await client.tenant('north').install(app.client_id, { scopes: ['READ_ORDERS'] });
  const staff = await turnpike.visitor({ ...OWNER, role: 'staff' });
  const ask = (visitor = staff) => visitor.request('POST', `/sveda/apps/${app.client_id}/session-token`);
  const exchange = (subject_token, changes = {}) =>
    post('token', {
      grant_type: 'urn:ietf:params:oauth:grant-type:token-exchange',
      subject_token,
      subject_token_type: 'urn:ietf:params:oauth:token-type:id_token',
      ...changes,
    });
  return { ...platform, installation, staff, ask, exchange, pageToken: async () => (await ask()).body.token };
}

describe("a tenant's app pages", () => {
  it('are listed with the address and the origin of each frame', async () => {
    const { staff, client, addApp, turnpike, app } = await startInstalled();
    await addApp('No page', { tenants: ['north'] });
    await client.tenant('north').update({ name: 'North & Co' });
    const { apps } = (await staff.request('GET', '/sveda/apps', undefined, { origin: 'https://host.example' })).body;
    expect(apps).toMatchObject([{ client_id: app.client_id, name: 'Shipper', origin: 'https://shipper.apps.example' }]);
    expect(Object.fromEntries(new URL(apps[0].url).searchParams)).toEqual({
      tab: '1',
      shop: 'north',
      name: 'North & Co',
      user: 'ada',
      embedded: '1',
      host: 'https://host.example',
    });
    const outsider = await turnpike.visitor({ tenant_id: 'south' });
    expect((await outsider.request('GET', '/sveda/apps')).body).toEqual({ apps: [] });
  });

  it("are open to a restricted token only if it allows all of the app's tools", async () => {
    const { turnpike, ask } = await startInstalled();
    for (const [mcp, open] of [
      [{ allow: ['*'] }, true],
      [{ allow: ['shipper__*'] }, true],
      [{ allow: ['shipper__track', 'shipper__get_*'] }, false],
      [{ allow: ['*'], max_mode: 'read' }, false],
      [{ allow: ['*'], domains: ['orders'] }, false],
    ]) {
      const visitor = await turnpike.visitor({ ...OWNER, grants: { mcp } });
      const { apps } = (await visitor.request('GET', '/sveda/apps')).body;
      expect([apps.length, (await ask(visitor)).status]).toEqual(open ? [1, 200] : [0, 403]);
    }
  });

  it('tell a suspension from an uninstall', async () => {
    const { ask, staff, client, app } = await startInstalled();
    await client.apps.update(app.client_id, { status: 'suspended' });
    expect([(await ask()).body.code, (await staff.request('GET', '/sveda/apps')).body.apps]).toEqual([
      'app_unavailable',
      [],
    ]);
    await client.tenant('north').uninstall(app.client_id);
    expect((await ask()).body.code).toBe('not_installed');
  });
});

describe('a page token', () => {
  it('names the visitor for one minute', async () => {
    const { ask, turnpike, app, installation } = await startInstalled();
    const { token, expires_at } = (await ask()).body;
    const keys = createRemoteJWKSet(new URL(`${turnpike.url}/api/v1/oauth/jwks`));
    const { payload } = await jwtVerify(token, keys, { issuer: turnpike.url });
    expect(payload).toMatchObject({
      aud: app.client_id,
      purpose: 'session',
      shop: 'north',
      dest: 'north',
      sub: 'ada',
      role: 'staff',
      installation: installation.id,
      exp: payload.iat + 60,
    });
    expect(Date.parse(expires_at)).toBe(payload.exp * 1000);
  });

  it('is exchanged once, for no more than the tenant agreed to', async () => {
    const { pageToken, exchange, context } = await startInstalled();
    const token = await pageToken();
    expect(await exchange(token, { scope: 'WRITE_ORDERS' })).toMatchObject({ error: 'invalid_scope' });
    const replies = await Promise.all([exchange(token), exchange(token), exchange(token)]);
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 400, 400]);
    const { data } = (await context(replies.find(({ status }) => status === 200))).body;
    expect(data).toMatchObject({ scopes: ['READ_ORDERS'], user: { id: 'ada', role: 'staff' } });
  });

  it.each(['revoke', 'erase'])("is, like a code, worth nothing after its visitor's %s", async (action) => {
    const { pageToken, exchange, consent, redeem, turnpike } = await startInstalled();
    const [token, callback] = [await pageToken(), await consent()];
    await turnpike.host('POST', `/api/v1/tenants/north/visitors/ada/${action}`);
    expect([await exchange(token), await redeem(callback)]).toMatchObject([INVALID_REQUEST, INVALID_GRANT]);
  });

  it('is refused from another app, when late, and after a reinstall', async () => {
    const { pageToken, exchange, client, app } = await startInstalled();
    const { client_id, client_secret } = await client.apps.create({ name: 'Other' });
    expect(await exchange(await pageToken(), { client_id, client_secret })).toMatchObject(INVALID_REQUEST);
    const early = await pageToken();
    await client.tenant('north').uninstall(app.client_id);
    await client.tenant('north').install(app.client_id);
    expect(await exchange(early)).toMatchObject(INVALID_REQUEST);
    const late = await pageToken();
    skipSeconds(66);
    expect(await exchange(late)).toMatchObject({
      ...INVALID_REQUEST,
      error_description: 'The subject_token has expired.',
    });
  });

  it("cannot be replaced by the token that the app's MCP server gets", async () => {
    const { addApp, visitor, exchange } = await startInstalled();
    const { client_id, client_secret, server } = await addApp('Warehouse');
    await visitor.decide((await visitor.say('warehouse__check_stock {}')).cards[0]);
    const refused = await exchange(server.calls[0].token, { client_id, client_secret });
    expect(refused.error_description).toContain('must be a page token');
  });

  it('keeps the hundred most recently used chains of an installation, beside that of its consent', async () => {
    const { pageToken, exchange, refresh, install } = await startInstalled();
    const consented = await install();
    const fresh = async () => exchange(await pageToken());
    const [used, idle] = [await fresh(), await fresh()];
    skipSeconds(1);
    const renewed = await refresh(used);
    for (let count = 0; count < 99; count++) await fresh();
    expect([(await refresh(renewed)).status, (await refresh(idle)).status]).toEqual([200, 400]);
    expect((await refresh(consented)).status).toBe(200);
  });
});
