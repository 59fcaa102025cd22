import * as oauth from 'oauth4webapi';
import { describe, expect, it } from 'vitest';
import { createHostClient } from '../../../src/sdk/host/index.ts';
import { runSql, storedTexts } from '../../support/database.ts';
import { OVER_HTTP, skipSeconds, startOAuth } from '../../support/oauth.ts';
import { HOST_KEY } from '../../support/turnpike.ts';

const INVALID_GRANT = { status: 400, error: 'invalid_grant' };

async function discover(url) {
  const issuer = new URL(url);
  return oauth.processDiscoveryResponse(
    issuer,
    await oauth.discoveryRequest(issuer, { algorithm: 'oauth2', ...OVER_HTTP }),
  );
}

describe('oauth4webapi as the client', () => {
  it.each([
    ['the body', oauth.ClientSecretPost],
    ['Basic', oauth.ClientSecretBasic],
  ])('installs, refreshes and revokes with its secret in %s', async (_, method) => {
    const { turnpike, app, consent, code_verifier, context } = await startOAuth();
    const server = await discover(turnpike.url);
    const me = { client_id: app.client_id };
    const as = [server, me, method(app.client_secret)];
    expect(server.scopes_supported).toEqual(['READ_ORDERS', 'WRITE_ORDERS', 'READ_PRODUCTS']);

    const callback = await consent({}, { scope: 'READ_ORDERS' });
    expect(callback.searchParams.get('from')).toBe('turnpike');
    const answer = oauth.validateAuthResponse(server, me, callback, 'a b&c');
    const granted = await oauth.authorizationCodeGrantRequest(
      ...as,
      answer,
      app.redirect_uris[0],
      code_verifier,
      OVER_HTTP,
    );
    const first = await oauth.processAuthorizationCodeResponse(server, me, granted);
    expect(first).toMatchObject({ scope: 'READ_ORDERS', shop: 'north', expires_in: 3600 });

    const refresh = async ({ refresh_token }) =>
      oauth.processRefreshTokenResponse(
        server,
        me,
        await oauth.refreshTokenGrantRequest(...as, refresh_token, OVER_HTTP),
      );
    const second = await refresh(first);
    const asHost = (_server, _client, _body, headers) => headers.set('authorization', `Bearer ${HOST_KEY}`);
    const introspected = await oauth.introspectionRequest(server, me, asHost, second.access_token, OVER_HTTP);
    expect(await oauth.processIntrospectionResponse(server, me, introspected)).toMatchObject({
      active: true,
      client_id: app.client_id,
      scope: 'READ_ORDERS',
      shop: 'north',
      sub: 'ada',
    });

    await oauth.processRevocationResponse(await oauth.revocationRequest(...as, second.refresh_token, OVER_HTTP));
    await expect(refresh(second)).rejects.toMatchObject(INVALID_GRANT);
    expect((await context(second)).status).toBe(401);
  });

  it('registers a draft, with the host key alone', async () => {
    const { turnpike, client } = await startOAuth();
    const server = await discover(turnpike.url);
    const metadata = { client_name: 'New', redirect_uris: ['https://new.example/back'], scope: 'READ_ORDERS' };
    const register = (more) => oauth.dynamicClientRegistrationRequest(server, metadata, { ...OVER_HTTP, ...more });
    expect((await register({})).status).toBe(401);
    const { client_id } = await oauth.processDynamicClientRegistrationResponse(
      await register({ initialAccessToken: HOST_KEY }),
    );
    expect(await client.apps.get(client_id)).toMatchObject({ name: 'New', status: 'draft', scopes: ['READ_ORDERS'] });
  });
});

describe('a code', () => {
  it('gives tokens for the shop that consented, and none is stored or logged in the clear', async () => {
    const { install, context, app, turnpike } = await startOAuth();
    const tokens = await install({ tenant_name: 'North\nSupply', visitor_name: 'Ada' });
    expect(tokens).toMatchObject({ access_token: expect.stringMatching(/^app_/), shop_id: 'north' });
    expect((await context(tokens)).body).toEqual({
      status: 200,
      success: true,
      message: 'OK',
      data: {
        shop: { id: 'north', name: 'North Supply' },
        user: { id: 'ada', role: 'owner', name: 'Ada' },
        app: { client_id: app.client_id, name: 'Shipper' },
        installation: { id: expect.any(String), env: 'production' },
        scopes: ['READ_ORDERS', 'WRITE_ORDERS'],
      },
    });
    const files = await storedTexts(turnpike.dataDir);
    const kept = files.join() + JSON.stringify(turnpike.logs);
    expect([tokens.access_token, ...tokens.refresh_token.split('.')].filter((part) => kept.includes(part))).toEqual([]);
  });

  it('works once, and only a replay with the right verifier ends its tokens', async () => {
    const { consent, redeem, context } = await startOAuth();
    const callback = await consent();
    const tokens = await redeem(callback);
    expect(await redeem(callback, { code_verifier: 'x'.repeat(43) })).toMatchObject(INVALID_GRANT);
    expect((await context(tokens)).status).toBe(200);
    expect(await redeem(callback)).toMatchObject(INVALID_GRANT);
    expect((await context(tokens)).status).toBe(401);
  });

  it('is refused with another verifier, redirect URI or app, and when it is late', async () => {
    const { consent, redeem, client } = await startOAuth();
    const { client_id, client_secret } = await client.apps.create({ name: 'Other' });
    for (const change of [
      { code_verifier: 'x'.repeat(43) },
      { redirect_uri: 'http://127.0.0.1/callback' },
      { client_id, client_secret },
    ]) {
      expect(await redeem(await consent(), change)).toMatchObject(INVALID_GRANT);
    }
    const callback = await consent();
    expect(await redeem(callback, { code_verifier: undefined })).toMatchObject({ error: 'invalid_request' });
    skipSeconds(121);
    expect(await redeem(callback)).toMatchObject(INVALID_GRANT);
  });
});

describe('a refresh token', () => {
  it('ends its whole chain, and no other, when it is used again', async () => {
    const { install, refresh, context } = await startOAuth();
    const [first, other] = [await install(), await install()];
    const third = await refresh(await refresh(first));
    expect((await context(third)).status).toBe(200);
    expect(await refresh(first)).toMatchObject(INVALID_GRANT);
    expect(await refresh(third)).toMatchObject(INVALID_GRANT);
    expect([(await context(third)).status, (await context(other)).status]).toEqual([401, 200]);
  });

  it('serves one of several requests that arrive together', async () => {
    const { install, refresh } = await startOAuth();
    const tokens = await install();
    const replies = await Promise.all([1, 2, 3, 4].map(() => refresh(tokens)));
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 400, 400, 400]);
  });

  it('outlives its access token, a restart and a year', async () => {
    const { install, refresh, context, turnpike } = await startOAuth();
    const tokens = await install();
    await turnpike.restart();
    skipSeconds(3601);
    expect((await context(tokens)).status).toBe(401);
    skipSeconds(365 * 86_400);
    expect((await context(await refresh(tokens))).status).toBe(200);
  });

  it('can narrow its scopes but not widen them, and loses those that a later consent leaves out', async () => {
    const { install, refresh, context } = await startOAuth();
    const narrow = await refresh(await install(), { scope: 'READ_ORDERS' });
    expect(narrow.scope).toBe('READ_ORDERS');
    expect(await refresh(narrow, { scope: 'READ_PRODUCTS' })).toMatchObject({ error: 'invalid_scope' });
    const whole = await refresh(narrow);
    expect(whole.scope).toBe('READ_ORDERS WRITE_ORDERS');
    await install({}, { scope: 'WRITE_ORDERS' });
    expect((await context(whole)).body.data.scopes).toEqual(['WRITE_ORDERS']);
  });

  it('can be neither used nor revoked by another app', async () => {
    const { install, refresh, post, context, client } = await startOAuth();
    const tokens = await install();
    const { client_id, client_secret } = await client.apps.create({ name: 'Other' });
    expect(await refresh(tokens, { client_id, client_secret })).toMatchObject(INVALID_GRANT);
    for (const token of [tokens.refresh_token, tokens.access_token])
      await post('revoke', { client_id, client_secret, token });
    expect((await context(tokens)).status).toBe(200);
    await post('revoke', { token: tokens.access_token });
    expect([(await context(tokens)).status, (await refresh(tokens)).status]).toEqual([401, 200]);
  });
});

describe('what an app takes for an uninstall', () => {
  it('comes at once with one, and a new install revives nothing', async () => {
    const { install, consent, redeem, refresh, context, client, app } = await startOAuth();
    const [tokens, callback] = [await install(), await consent()];
    await client.tenant('north').uninstall(app.client_id);
    await install();
    expect((await context(tokens)).body).toMatchObject({ status: 401, success: false });
    expect(await refresh(tokens)).toMatchObject(INVALID_GRANT);
    expect(await redeem(callback)).toMatchObject(INVALID_GRANT);
  });

  it.each([
    ['the app', ({ client, app }, on) => client.apps.update(app.client_id, { status: on ? 'suspended' : 'published' })],
    ['the tenant', ({ client }, on) => client.tenant('north').update({ suspended: on })],
  ])('does not come while %s is suspended, and nothing is spent', async (_, suspend) => {
    const platform = await startOAuth();
    const { install, refresh, context, client } = platform;
    const tokens = await install();
    await suspend(platform, true);
    expect((await context(tokens)).status).toBe(403);
    expect(await client.oauth.check(`Bearer ${tokens.access_token}`)).toMatchObject({ ok: false, status: 403 });
    expect(await refresh(tokens)).toMatchObject({ status: 503, error: 'temporarily_unavailable' });
    await suspend(platform, false);
    expect([(await context(tokens)).status, (await refresh(tokens)).status]).toEqual([200, 200]);
  });

  it('does not come while the app still has the secret that was just replaced', async () => {
    const { install, refresh, client, app } = await startOAuth();
    const tokens = await install();
    const { client_secret } = await client.apps.renewSecret(app.client_id);
    expect(await refresh(tokens)).toMatchObject({ status: 403, error: 'invalid_client' });
    expect(await refresh(tokens, { client_secret: 'sk_wrong' })).toMatchObject({
      status: 401,
      error: 'invalid_client',
    });
    expect((await refresh(tokens, { client_secret })).status).toBe(200);
  });

  it('does not come while the database fails', async () => {
    const { install, refresh, context, turnpike } = await startOAuth();
    const tokens = await install();
    await runSql(turnpike.dataDir, 'alter table oauth_access_tokens rename to gone');
    expect((await context(tokens)).status).toBeGreaterThanOrEqual(500);
    expect(await refresh(tokens)).toMatchObject({ error: 'temporarily_unavailable' });
    await runSql(turnpike.dataDir, 'alter table gone rename to oauth_access_tokens');
    expect((await refresh(tokens)).status).toBe(200);
  });

  it("does not come from the host's API when the host's own key is wrong", async () => {
    const { install, client, turnpike } = await startOAuth();
    const header = `Bearer ${(await install({}, { scope: 'READ_ORDERS' })).access_token}`;
    expect(await client.oauth.check(header, 'READ_ORDERS')).toMatchObject({ ok: true, shop: 'north' });
    expect(await client.oauth.check(header, 'WRITE_ORDERS')).toMatchObject({ ok: false, body: { status: 403 } });
    expect(await client.oauth.check(undefined)).toMatchObject({ ok: false, status: 401 });
    const misconfigured = createHostClient({ url: turnpike.url, hostKey: 'wrong' });
    expect(await misconfigured.oauth.check(header)).toMatchObject({ status: 503, cause: { code: 'unauthorized' } });
  });
});

describe('the token endpoint', () => {
  it("refuses bad requests in OAuth's terms", async () => {
    const { turnpike, app } = await startOAuth();
    const me = `client_id=${app.client_id}&client_secret=${app.client_secret}`;
    const FORM = 'application/x-www-form-urlencoded';
    for (const [type, body, status, error] of [
      [`${FORM}; charset=UTF-8`, `${me}&grant_type=password`, 400, 'unsupported_grant_type'],
      [FORM, `${me}&grant_type=refresh_token&refresh_token=a&refresh_token=b`, 400, 'invalid_request'],
      [FORM, `${me}&grant_type=refresh_token&refresh_token=%00`, 400, 'invalid_grant'],
      [FORM, 'client_id=%00&grant_type=refresh_token', 400, 'invalid_request'],
      [FORM, `client_id=${app.client_id}&grant_type=refresh_token`, 401, 'invalid_client'],
      [FORM, 'x'.repeat(40_000), 413, 'invalid_request'],
      ['application/json', '{', 400, 'invalid_request'],
      ['text/plain', me, 415, 'invalid_request'],
    ]) {
      const reply = await turnpike.withToken('').request('POST', '/api/v1/oauth/token', body, { 'content-type': type });
      expect([reply.status, reply.body.error], body.slice(-60)).toEqual([status, error]);
    }
  });

  it("limits a stranger's attempts without locking the app out, and the app's own", async () => {
    const { install, refresh } = await startOAuth({ limits: { oauthRefusalsPerMinute: 2, appRequestsPerMinute: 2 } });
    const tokens = await install();
    const statuses = [];
    for (const client_secret of ['a', 'b', 'c']) statuses.push((await refresh(tokens, { client_secret })).status);
    expect(statuses).toEqual([401, 401, 429]);
    const next = await refresh(tokens);
    expect(next.status).toBe(200);
    const refused = await refresh(next);
    expect([refused.status, Number(refused.headers.get('retry-after')) > 0]).toEqual([429, true]);
  });

  it('is in the OpenAPI document with both kinds of body', async () => {
    const { turnpike } = await startOAuth();
    const { paths } = (await turnpike.host('GET', '/api/v1/openapi.json')).body;
    const { requestBody, security } = paths['/api/v1/oauth/token'].post;
    expect([Object.keys(requestBody.content), security]).toEqual([
      ['application/x-www-form-urlencoded', 'application/json'],
      [],
    ]);
  });
});
