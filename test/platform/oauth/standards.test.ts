import express from 'express';
import * as oauth from 'oauth4webapi';
import { describe, expect, it, onTestFinished } from 'vitest';
import { createTurnpike } from '../../../src/index.ts';
import { startModel } from '../../support/model.ts';
import { listen, OVER_HTTP, startOAuth } from '../../support/oauth.ts';
import { temporaryFolder } from '../../support/turnpike.ts';

const basic = ({ client_id, client_secret }) => ({ authorization: `Basic ${btoa(`${client_id}:${client_secret}`)}` });

async function start(options?) {
  const platform = await startOAuth(options);
  const stranger = platform.turnpike.withToken('');
  const send = (endpoint, body, headers = {}) => stranger.request('POST', `/api/v1/oauth/${endpoint}`, body, headers);
  return { ...platform, send };
}

describe('the metadata (RFC 8414)', () => {
  it('is found by a client library when the issuer has a path, and has no empty list', async () => {
    const host = express();
    const publicUrl = `${await listen(host)}/assistant`;
    const { env } = await startModel(() => 'Hello.');
    const turnpike = await createTurnpike({ env, publicUrl, dataDir: temporaryFolder(), logTo: { write() {} } });
    onTestFinished(() => turnpike.close());
    host.use('/assistant', turnpike.handler);
    host.get('/.well-known/oauth-authorization-server/assistant', turnpike.handler);

    const issuer = new URL(publicUrl);
    const reply = await oauth.discoveryRequest(issuer, { algorithm: 'oauth2', ...OVER_HTTP });
    const metadata = await oauth.processDiscoveryResponse(issuer, reply);
    expect(metadata.response_modes_supported).toEqual(['query']);
    expect(metadata).not.toHaveProperty('scopes_supported');
    expect(await (await fetch(`${publicUrl}/.well-known/oauth-authorization-server`)).json()).toEqual(metadata);
  });
});

describe('the authorization endpoint', () => {
  it("keeps a redirect URI's query as it was registered", async () => {
    const uri = 'http://127.0.0.1/callback?next=/a%20b&flag';
    const { consent } = await start({ app: { redirect_uris: [uri] } });
    expect((await consent()).href).toContain(`${uri}&code=`);
  });

  it('takes an empty parameter for a missing one', async () => {
    const { browser, authorizeUrl } = await start();
    expect((await browser(authorizeUrl({ response_type: '' }))).to.searchParams.get('error')).toBe('invalid_request');
  });

  it('cannot be read by a page that may chat', async () => {
    const origin = 'https://shop.example';
    const { browser, authorizeUrl } = await start({ corsOrigins: [origin] });
    const { status, headers } = await browser(authorizeUrl(), undefined, { origin });
    expect([status, headers.get('access-control-allow-origin')]).toEqual([303, null]);
  });
});

describe('the token endpoints', () => {
  it('refuse two ways to authenticate, an empty parameter and an actor', async () => {
    const { send, app } = await start();
    const refresh = { grant_type: 'refresh_token', refresh_token: 'none' };
    const exchange = {
      grant_type: 'urn:ietf:params:oauth:grant-type:token-exchange',
      subject_token: 'a',
      subject_token_type: 'urn:ietf:params:oauth:token-type:id_token',
    };
    for (const [endpoint, body, error, words] of [
      ['token', { ...refresh, client_id: app.client_id }, 'invalid_grant', 'unknown'],
      ['token', { ...refresh, client_id: 'app_other' }, 'invalid_request', 'not in both'],
      ['token', { ...refresh, client_secret: app.client_secret }, 'invalid_request', 'not in both'],
      ['token', { grant_type: '' }, 'invalid_request', 'grant_type: must be given'],
      ['token', { ...exchange, actor_token: 'b' }, 'invalid_request', 'actor_token: must be left out'],
      ['revoke', { token: '' }, 'invalid_request', 'token: must be given'],
    ]) {
      expect((await send(endpoint, body, basic(app))).body).toEqual({
        error,
        error_description: expect.stringContaining(words),
      });
    }
  });

  it('answer a replaced secret in HTTP Basic with a challenge', async () => {
    const { send, app, client, install } = await start();
    const { refresh_token } = await install();
    await client.apps.renewSecret(app.client_id);
    const { status, headers } = await send('token', { grant_type: 'refresh_token', refresh_token }, basic(app));
    expect([status, headers.get('www-authenticate')]).toEqual([401, 'Basic realm="apps"']);
  });

  it('describe an error in the characters that RFC 6749 allows', async () => {
    const { send } = await start();
    const { body } = await send('token', '{"a": é\\}', { 'content-type': 'application/json' });
    expect(body.error_description).toMatch(/^The body is not JSON[\x20\x21\x23-\x5b\x5d-\x7e]+$/);
  });

  it("refuse to revoke another app's token, and not an unknown one", async () => {
    const { send, install, client } = await start();
    const { access_token, refresh_token } = await install();
    const other = basic(await client.apps.create({ name: 'Other' }));
    const replies = [];
    for (const token of [access_token, refresh_token, 'none']) replies.push(await send('revoke', { token }, other));
    const refused = { status: 400, body: { error: 'invalid_grant' } };
    expect(replies).toMatchObject([refused, refused, { status: 200 }]);
  });
});

it.each([
  ['GET', '/api/v1/app/context'],
  ['POST', '/api/v1/oauth/introspect'],
  ['POST', '/api/v1/oauth/clients'],
])('%s %s challenges for a bearer token, and blames only one that was sent', async (method, path) => {
  const { turnpike } = await start();
  const challenge = async (headers) =>
    (await fetch(turnpike.url + path, { method, headers })).headers.get('www-authenticate');
  expect(await challenge({})).toBe('Bearer realm="turnpike"');
  expect(await challenge({ authorization: 'Bearer wrong' })).toBe('Bearer realm="turnpike", error="invalid_token"');
});

describe('registration (RFC 7591)', () => {
  const metadata = { client_name: 'New', redirect_uris: ['https://new.example/back'] };

  it('tells the client all that was registered', async () => {
    const { turnpike } = await start();
    const { body } = await turnpike.host('POST', '/api/v1/oauth/clients', { ...metadata, grant_types: ['implicit'] });
    expect(body).toMatchObject({
      ...metadata,
      token_endpoint_auth_method: 'client_secret_basic',
      response_types: ['code'],
      grant_types: expect.arrayContaining(['authorization_code', 'refresh_token']),
    });
  });

  it("refuses in the standard's terms", async () => {
    const { turnpike } = await start();
    for (const [change, error] of [
      [{ redirect_uris: ['http://new.example/back'] }, 'invalid_redirect_uri'],
      [{ token_endpoint_auth_method: 'none' }, 'invalid_client_metadata'],
      [{ scope: 'READ_MINDS' }, 'invalid_client_metadata'],
    ]) {
      const reply = await turnpike.host('POST', '/api/v1/oauth/clients', { ...metadata, ...change });
      expect(reply).toMatchObject({ status: 400, body: { error } });
    }
  });
});
