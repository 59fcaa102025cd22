import { createHmac } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { freePort } from '../../../chaos/lib/util.js';
import { apiAt } from '../../support/api.ts';
import { startRawServer } from '../../support/mcp.ts';
import { cookieJar, listen, SCOPES } from '../../support/oauth.ts';
import { startConsole } from './support.ts';

async function start(options = {}) {
  const platform = await startConsole(options);
  const ada = await platform.asDeveloper('ada', { test_tenant_id: 'ada-shop' });
  const app = await platform.draftOf(ada);
  const send = (method, route, body?) => ada.developer(method, app.path + route, body);
  const check = async (urls) => (await send('POST', '/check', { env: 'development', urls })).body;
  const serveFrom = (mcp_url) => send('PATCH', '', { development: { mcp_url } });
  return { ...platform, ada, app, send, check, serveFrom };
}

const answering = (status, headers = {}) => listen((_request, response) => response.writeHead(status, headers).end());

describe('the live check', () => {
  it.each([
    ['is down', async () => `http://127.0.0.1:${await freePort()}/mcp`, 'Is the server running'],
    ['hangs', () => listen(() => {}), 'never answered'],
    ['redirects', () => answering(307, { location: '/v2/mcp?key=1' }), '/v2/mcp. Use that URL'],
    ['answers 401', () => answering(401), 'the client ID app_'],
    ['answers 404', () => answering(404), 'whole URL'],
    ['answers 500', () => answering(500), 'handler failed'],
  ])('gives a remedy for an unsaved server that %s', async (name, serve, remedy) => {
    const { check, app } = await start(name === 'hangs' ? { limits: { apps: { listTimeoutMs: 200 } } } : {});
    const { ok, advice } = await check({ mcp_url: await serve() });
    expect([ok, advice.join(' '), app.server.requests]).toEqual([false, expect.stringContaining(remedy), []]);
  });

  it('holds an unsaved production URL to the rules for a saved one', async () => {
    const { send, app } = await start();
    const { status, body } = await send('POST', '/check', { env: 'production', urls: { mcp_url: app.server.url } });
    expect([status, body.message]).toEqual([422, expect.stringContaining('mcp_url: must start with https://')]);
  });

  it.each([
    [200, {}, 'ok'],
    [200, { 'x-frame-options': 'SAMEORIGIN' }, 'error'],
    [200, { 'content-security-policy': "default-src 'self'; frame-ancestors 'self'" }, 'error'],
    [200, { 'x-frame-options': 'DENY', 'content-security-policy': 'frame-ancestors https://shop.example' }, 'ok'],
    [302, { location: '/sign-in' }, 'untested'],
    [404, {}, 'error'],
  ])('judges a page that answers %i with %o as %s', async (status, headers, level) => {
    const { check } = await start();
    expect((await check({ app_url: await answering(status, headers) })).checks).toMatchObject([
      { area: 'page', level },
    ]);
  });

  it('passes a webhook only if it takes a signed event and refuses a forged one', async () => {
    const { check, app } = await start();
    const careful = await listen(async (request, response) => {
      const signature = createHmac('sha256', app.webhook_secret)
        .update(await buffer(request))
        .digest('base64');
      response.writeHead(request.headers['x-salesive-hmac-sha256'] === signature ? 200 : 401).end();
    });
    const levels = async (webhook_url) => (await check({ webhook_url })).checks.map(({ level }) => level);
    expect(await levels(careful)).toEqual(['ok', 'ok']);
    expect(await levels(await answering(200))).toEqual(['ok', 'error']);
    expect(await levels(await answering(404))).toEqual(['error']);
  });

  it('sends a page and a webhook nothing where the egress door is shut', async () => {
    const { check } = await start({ unsafeDevAppNetworks: [] });
    let requests = 0;
    const url = await listen((_request, response) => response.end(String(++requests)));
    const { checks } = await check({ app_url: url, webhook_url: url });
    expect([checks.map(({ level }) => level), requests]).toEqual([['untested', 'error'], 0]);
  });
});

describe('the Run form', () => {
  it('makes one audited call with no model, and leaves no chat', async () => {
    const { send, app, model, url } = await start();
    expect((await send('GET', '/tools')).body.tools).toMatchObject([
      { name: 'stock__check_stock' },
      { name: 'stock__reorder' },
    ]);
    const { body } = await send('POST', '/calls', { name: 'stock__reorder', input: {} });
    expect([body.status, body.output, app.server.calls.length, model.requests]).toEqual([
      'ok',
      { ordered: true },
      1,
      [],
    ]);
    expect((await send('GET', '/calls')).body.data).toMatchObject([
      { tool: 'stock__reorder', outcome: 'ok', test: true },
    ]);
    const headers = { 'x-sveda-embed-token': (await send('POST', '/playground-token')).body.token };
    const histories = await fetch(`${url}/console/playground/sveda/chat-histories`, { headers });
    expect((await histories.json()).histories).toEqual([]);
  });

  it("cannot reach another source's tool, nor write while writes are paused", async () => {
    const { send, addApp, client, app } = await start();
    const other = await addApp('Other', { tenants: ['ada-shop'] });
    await client.tenant('ada-shop').update({ writes_paused: true });
    for (const name of ['other__check_stock', 'stock__reorder']) {
      expect((await send('POST', '/calls', { name, input: {} })).body.status).not.toBe('ok');
    }
    expect([other.server.requests, app.server.calls]).toEqual([[], []]);
  });
});

it('has a playground that forgets an old failure and an old list at once', async () => {
  const { send, serveFrom, url, model } = await start();
  let tools;
  const server = await startRawServer(({ message, res, normal }) => {
    if (!tools) return res.writeHead(500).end();
    if (message.method !== 'tools/list') return normal();
    const result = { tools: tools.map((name) => ({ name, description: name, inputSchema: { type: 'object' } })) };
    res.setHeader('content-type', 'application/json').end(JSON.stringify({ jsonrpc: '2.0', id: message.id, result }));
  });
  await serveFrom(server.url);
  const headers = { 'x-sveda-embed-token': (await send('POST', '/playground-token')).body.token };
  const say = () => apiAt(`${url}/console/playground`, '').withToken('').turn({ prompt: 'Hi' }, headers);
  expect((await say()).notices).toHaveLength(1);
  expect((await send('GET', '/tools')).body.problems).toContainEqual(expect.stringContaining('handler failed'));
  for (const name of ['old', 'new']) {
    tools = [name];
    expect((await say()).notices).toEqual([]);
    expect(model.requests.findLast((request) => request.tools.length > 0).tools).toEqual([`stock__${name}`]);
  }
});

it("gives a failure's real cause, and for a customer's call nothing that the server wrote", async () => {
  const { send, serveFrom, client, turnpike, app } = await start();
  const error = { code: -32000, message: 'No account for secret@customer.example' };
  const server = await startRawServer(({ message, res, normal }) =>
    message.method === 'tools/call'
      ? res
          .writeHead(500, { 'content-type': 'application/json' })
          .end(JSON.stringify({ jsonrpc: '2.0', id: null, error }))
      : normal(),
  );
  await serveFrom(server.url);
  await client.tenant('north').install(app.client_id, { env: 'development' });
  const visitor = await turnpike.visitor({ tenant_id: 'north' });
  await visitor.decide((await visitor.say('stock__refund {}')).cards[0]);

  await expect
    .poll(async () => (await send('GET', '/findings')).body.data)
    .toMatchObject([{ tool: 'refund', message: expect.stringContaining('answered HTTP 500') }]);
  const { data } = (await send('GET', '/calls')).body;
  expect(data).toMatchObject([{ outcome: 'unknown', reason: expect.stringContaining('answered HTTP 500') }]);
  expect(JSON.stringify([data, (await send('GET', '/findings')).body])).not.toContain('secret');
});

it('lists test events and real deliveries, without their tenants', async () => {
  const { send, client, app } = await start({ limits: { webhooks: { retryMs: 1 } } });
  const statuses = [200, 503];
  const webhook_url = await listen((_request, response) => response.writeHead(statuses.shift() ?? 200).end());
  await send('PATCH', '', { development: { webhook_url }, scopes: ['READ_ORDERS'] });
  expect((await send('POST', '/test-event', { env: 'development' })).body).toEqual({});
  await client.tenant('secret-shop').install(app.client_id, { env: 'development' });
  await client.tenant('secret-shop').postEvent({ topic: 'orders/created', resource_id: 'secret-order' });

  const list = async () => (await send('GET', '/deliveries')).body.data;
  await expect.poll(list).toHaveLength(3);
  expect((await list()).map(({ topic, failure }) => `${topic} ${failure ?? 'ok'}`).sort()).toEqual([
    'app/test ok',
    'orders/created answered HTTP 503',
    'orders/created ok',
  ]);
  expect(JSON.stringify(await list())).not.toContain('secret');
});

it('gives an install link that names the developer and ends in a token', async () => {
  const { send, client, app, url } = await start({ oauth: { signInUrl: 'http://127.0.0.1/sign-in', scopes: SCOPES } });
  expect((await send('GET', '/install-link')).body).toEqual({ missing: 'redirect_uri' });
  const redirect_uri = 'http://127.0.0.1/callback';
  await send('PATCH', '', { redirect_uris: [redirect_uri], scopes: ['READ_ORDERS'], developer_name: 'Ada <b>& Co' });
  const link = (await send('GET', '/install-link')).body;

  const browser = cookieJar();
  const consent_request = (await browser(link.url)).to.searchParams.get('consent_request');
  const { redirect_to } = await client.oauth.vouch({
    consent_request,
    tenant_id: 'ada-shop',
    visitor_id: 'ada',
    role: 'owner',
  });
  expect((await browser(redirect_to)).text).toMatch(/Made by.*Ada &(?:lt|#60);b/);
  const ticket = new URL(redirect_to).searchParams.get('ticket');
  const code = (await browser(`${url}/apps/consent`, { ticket, decision: 'approve' })).to.searchParams.get('code');
  const { client_id, client_secret } = app;
  const grant = { grant_type: 'authorization_code', code, redirect_uri, code_verifier: link.code_verifier };
  expect((await browser(`${url}/api/v1/oauth/token`, { ...grant, client_id, client_secret })).status).toBe(200);
  expect((await send('GET', '/test-installation')).body.installation.scopes).toEqual(['READ_ORDERS']);
});

describe('a review', () => {
  it('needs a production URL, to begin and to end', async () => {
    const { send, client, app } = await start();
    const publish = () => client.apps.update(app.client_id, { status: 'published' });
    expect((await send('PUT', '/review', { in_review: true })).body.message).toContain('no production URL');
    await expect(publish()).rejects.toThrow('no production URL');
    await send('PATCH', '', { production: { mcp_url: 'https://stock.apps.example/mcp' } });
    expect((await send('PUT', '/review', { in_review: true })).status).toBe(204);
    await send('PATCH', '', { production: null });
    await expect(publish()).rejects.toThrow('no production URL');
  });

  it("carries the developer's summary one way and the operator's reason the other", async () => {
    const { send, client, app } = await start();
    await send('PATCH', '', { production: { app_url: 'https://stock.apps.example' }, developer_name: 'Ada' });
    await send('PUT', '/review', { in_review: true, summary: ' Counts stock. ' });
    expect((await send('PATCH', '', { developer_name: 'The platform' })).status).toBe(403);
    const returned = await client.apps.update(app.client_id, { status: 'draft', status_reason: 'Say why.' });
    expect(returned).toMatchObject({ review_summary: 'Counts stock.', status_reason: 'Say why.' });
    expect((await send('PATCH', '', { status_reason: 'Fine.' })).status).toBe(403);
    await send('PUT', '/review', { in_review: true });
    expect((await send('GET', '')).body.status_reason).toBeNull();
  });
});
