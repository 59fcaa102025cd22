import { once } from 'node:events';
import { createServer } from 'node:http';
import * as oauth from 'oauth4webapi';
import { onTestFinished, vi } from 'vitest';
import { startPlatform } from './apps.ts';

export const SCOPES = {
  READ_ORDERS: 'See orders and their customers',
  WRITE_ORDERS: 'Create and change orders',
  READ_PRODUCTS: 'See products',
};
export const OWNER = { tenant_id: 'north', visitor_id: 'ada', role: 'owner' };
export const OVER_HTTP = { [oauth.allowInsecureRequests]: true };

/** A server on loopback. Resolves to its origin. */
export async function listen(handle) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/** Moves the clock of this process on, until the test ends. */
export function skipSeconds(seconds) {
  const now = Date.now() + seconds * 1000;
  vi.useFakeTimers({ toFake: ['Date'], now });
  onTestFinished(() => void vi.useRealTimers());
}

/** As much of a browser as the consent pages need: one cookie, and redirects that the test follows itself. */
export function cookieJar() {
  let cookie = '';
  return async (url, form?, headers = {}) => {
    const response = await fetch(url, {
      ...(form && { method: 'POST', body: new URLSearchParams(form) }),
      headers: { cookie, ...headers },
      redirect: 'manual',
    });
    cookie = response.headers.get('set-cookie')?.split(';')[0] ?? cookie;
    const location = response.headers.get('location');
    const { status } = response;
    return { status, headers: response.headers, text: await response.text(), to: location && new URL(location) };
  };
}

/** A platform with one app, "Shipper", and the steps of its install. The host's sign-in is `client.oauth.vouch`. */
export async function startOAuth({ app: fields = {}, signInUrl = 'http://127.0.0.1/sign-in', ...options } = {}) {
  const platform = await startPlatform({ oauth: { signInUrl, scopes: SCOPES }, ...options });
  const { client, turnpike } = platform;
  const app = await client.apps.create({
    name: 'Shipper',
    redirect_uris: ['http://127.0.0.1/callback?from=turnpike'],
    scopes: ['READ_ORDERS', 'WRITE_ORDERS'],
    production: { app_url: 'https://shipper.apps.example/open?tab=1' },
    ...fields,
  });
  const { client_id, client_secret } = app;
  const [redirect_uri] = app.redirect_uris;
  const code_verifier = oauth.generateRandomCodeVerifier();
  const code_challenge = await oauth.calculatePKCECodeChallenge(code_verifier);
  const browser = cookieJar();

  function authorizeUrl(changes = {}) {
    const query = { response_type: 'code', client_id, redirect_uri, state: 'a b&c', code_challenge };
    const given = Object.entries({ ...query, code_challenge_method: 'S256', ...changes });
    return `${turnpike.url}/apps/authorize?${new URLSearchParams(given.filter(([, value]) => value !== undefined))}`;
  }

  /** Goes as far as the address of the consent screen. */
  async function signIn(who = {}, query = {}) {
    const consent_request = (await browser(authorizeUrl(query))).to.searchParams.get('consent_request');
    const { redirect_to: url } = await client.oauth.vouch({ consent_request, ...OWNER, ...who });
    const ticket = new URL(url).searchParams.get('ticket');
    const answer = (decision = 'approve', from = browser, headers = {}) =>
      from(`${turnpike.url}/apps/consent`, { ticket, decision }, headers);
    return { url, answer };
  }

  /** Posts as Salesive's apps do: JSON, with the credentials in the body. */
  async function post(endpoint, fields) {
    const response = await fetch(`${turnpike.url}/api/v1/oauth/${endpoint}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', connection: 'close' },
      body: JSON.stringify({ client_id, client_secret, ...fields }),
    });
    return { status: response.status, headers: response.headers, ...(await response.json()) };
  }

  const consent = async (who?, query?) => (await (await signIn(who, query)).answer()).to;
  const redeem = (callback, changes = {}) =>
    post('token', {
      grant_type: 'authorization_code',
      code: callback.searchParams.get('code'),
      redirect_uri,
      code_verifier,
      ...changes,
    });
  return {
    ...platform,
    app,
    browser,
    code_verifier,
    authorizeUrl,
    signIn,
    consent,
    redeem,
    post,
    install: async (who?, query?) => redeem(await consent(who, query)),
    refresh: ({ refresh_token }, changes = {}) =>
      post('token', { grant_type: 'refresh_token', refresh_token, ...changes }),
    context: ({ access_token }) => turnpike.withToken(access_token).request('GET', '/api/v1/app/context'),
  };
}
