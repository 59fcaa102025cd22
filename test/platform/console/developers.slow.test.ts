import { decodeJwt } from 'jose';
import { describe, expect, it } from 'vitest';
import { apiAt } from '../../support/api.ts';
import { stopClock } from '../../support/apps.ts';
import { startMcpServer } from '../../support/mcp.ts';
import { getOrder } from '../../support/shop.ts';
import { startConsole } from './support.ts';

const PRODUCTION = { production: { mcp_url: 'https://stock.apps.example/mcp' } };

async function startWithDraft(options = {}) {
  const platform = await startConsole(options);
  const ada = await platform.asDeveloper('ada', { test_tenant_id: 'ada-shop' });
  const app = await platform.draftOf(ada);
  async function playground(browser = ada, { path } = app) {
    const { token } = (await browser.developer('POST', `${path}/playground-token`)).body;
    const visitor = apiAt(`${platform.url}/console/playground`, '').withToken('');
    const headers = { 'x-sveda-embed-token': token };
    return {
      token,
      turn: (body) => visitor.turn(body, headers),
      request: (method, route) => visitor.request(method, route, undefined, headers),
    };
  }
  return { ...platform, ada, app, playground };
}

describe('a developer', () => {
  it("finds no trace of another's app or the host's, on any route", async () => {
    const { app, asDeveloper, addApp, client } = await startWithDraft();
    const bo = await asDeveloper('bo');
    const routes = [
      ...['GET ', 'DELETE ', 'POST /secret', 'POST /webhook-secret', 'GET /findings', 'GET /calls'],
      ...['GET /installations', 'POST /playground-token'],
      ...['GET', 'PUT', 'DELETE'].map((method) => `${method} /test-installation`),
    ].map((route) => route.split(' '));
    routes.push(['PATCH', '', { name: 'Mine' }], ['POST', '/check', { env: 'development' }]);
    routes.push(['PUT', '/review', { in_review: true }]);
    for (const { client_id } of [app, await addApp('Hosts')]) {
      for (const [method, rest, body] of routes) {
        expect((await bo.developer(method, `/apps/${client_id}${rest}`, body)).status, `${method} ${rest}`).toBe(404);
      }
    }
    expect((await bo.developer('GET', '/apps?developer_id=ada')).body.data).toEqual([]);
    expect(await client.apps.get(app.client_id)).toMatchObject({ name: 'Stock', status: 'draft' });
  });

  it("has none of the operator's routes", async () => {
    const { ada, app } = await startWithDraft();
    for (const path of ['/tenants', '/keys', '/search/audit', '/search/audit.csv', `${app.path}/installations`]) {
      expect([(await ada.operator('GET', path)).status, (await ada.developer('GET', path)).status]).toEqual([401, 404]);
    }
  });

  it.each([{ status: 'published' }, { developer_id: null }, { test_tenant_id: 'default' }, { slug: 'host' }])(
    'cannot set %o',
    async (fields) => {
      const { ada, app, client } = await startWithDraft();
      expect([403, 422]).toContain((await ada.developer('PATCH', app.path, fields)).status);
      expect([403, 422]).toContain((await ada.developer('POST', '/apps', { name: 'Two', ...fields })).status);
      expect((await client.apps.list()).data).toMatchObject([
        { status: 'draft', developer_id: 'ada', test_tenant_id: 'ada-shop' },
      ]);
    },
  );

  it('can submit a draft, but not undo a decision, nor rename or delete what was reviewed', async () => {
    const { ada, app, client } = await startWithDraft();
    await ada.developer('PATCH', app.path, PRODUCTION);
    const review = async (in_review) => (await ada.developer('PUT', `${app.path}/review`, { in_review })).status;
    expect(await review(true)).toBe(204);
    expect((await client.apps.get(app.client_id)).status).toBe('in_review');
    for (const status of ['published', 'suspended']) {
      await client.apps.update(app.client_id, { status });
      expect([await review(true), await review(false)]).toEqual([403, 403]);
      expect((await ada.developer('PATCH', app.path, { name: 'Built in' })).status).toBe(403);
      expect((await ada.developer('DELETE', app.path)).status).toBe(403);
      expect((await ada.developer('PATCH', app.path, { name: 'Stock', tagline: 'New' })).body.status).toBe(status);
    }
  });

  it('has a limited number of apps and live checks', async () => {
    const { ada, app } = await startWithDraft({ limits: { console: { apps: 1, checksPerMinute: 1 } } });
    expect((await ada.developer('POST', '/apps', { name: 'Two' })).body.message).toContain('can have 1 apps');
    const check = async () => (await ada.developer('POST', `${app.path}/check`, { env: 'development' })).status;
    expect([await check(), await check()]).toEqual([200, 429]);
  });

  it('cannot take slug after slug with drafts that they delete', async () => {
    const { ada, app } = await startWithDraft({ limits: { console: { apps: 1 } } });
    let made = { body: app };
    for (let count = 1; count <= 5; count++) {
      expect((await ada.developer('DELETE', `/apps/${made.body.client_id}`)).status).toBe(204);
      made = await ada.developer('POST', '/apps', { name: `Draft ${count}` });
    }
    expect(made.body.message).toContain('You have made 5 apps');
  });

  it('changes a published app in sight of the operator', async () => {
    const { ada, app, client, turnpike } = await startWithDraft();
    await ada.developer('PATCH', app.path, { tagline: 'A draft', ...PRODUCTION });
    await client.apps.update(app.client_id, { status: 'published' });
    await ada.developer('PATCH', app.path, { tagline: 'Published' });
    expect(turnpike.logs.filter(({ msg }) => msg === 'a published app was changed')).toMatchObject([
      { level: 'warn', client_id: app.client_id, fields: ['tagline'] },
    ]);
  });

  it('gains no scope from a test install', async () => {
    const { ada, app } = await startWithDraft();
    await ada.developer('PATCH', app.path, { scopes: ['READ_ORDERS'] });
    await ada.developer('DELETE', `${app.path}/test-installation`);
    await ada.developer('PUT', `${app.path}/test-installation`);
    expect((await ada.developer('GET', `${app.path}/test-installation`)).body).toMatchObject({
      tenant_id: 'ada-shop',
      installation: { env: 'development', scopes: [] },
    });
  });

  it("sees a customer's call without the customer", async () => {
    const { ada, app, client, turnpike } = await startWithDraft();
    await client.tenant('secret-shop').install(app.client_id, { env: 'development' });
    const visitor = await turnpike.visitor({ tenant_id: 'secret-shop', visitor_id: 'secret-user' });
    const chat = { chatId: 'secret-chat' };
    await visitor.decide((await visitor.say('stock__check_stock {"sku":"secret"}', chat)).cards[0], 'approve', chat);
    const { body } = await ada.developer('GET', `${app.path}/calls`);
    expect(body.data).toMatchObject([{ outcome: 'ok', test: false, duration_ms: expect.any(Number) }]);
    expect(JSON.stringify(body)).not.toMatch(/secret|units/);
  });
});

describe('the live check', () => {
  it('lists the tools as the model sees them, with tokens for the test tenant alone', async () => {
    const { ada, app } = await startWithDraft();
    const { body } = await ada.developer('POST', `${app.path}/check`, { env: 'development' });
    expect(body.tools.map(({ name }) => name)).toEqual(['stock__check_stock', 'stock__reorder']);
    expect(body.checks).toContainEqual(expect.objectContaining({ level: 'error', code: 'missing_token' }));
    const tokens = app.server.requests.flatMap(({ headers }) => headers.authorization?.slice(7) ?? []);
    expect(new Set(tokens.map((token) => decodeJwt(token).shop))).toEqual(new Set(['ada-shop']));
  });

  it('goes through the egress door', async () => {
    const { ada, app } = await startWithDraft({ unsafeDevAppNetworks: [] });
    const { body } = await ada.developer('POST', `${app.path}/check`, { env: 'development' });
    expect([body.ok, app.server.requests]).toEqual([false, []]);
  });
});

describe('the playground', () => {
  it('offers the app alone, and contacts no other source of the test tenant', async () => {
    const shared = await startMcpServer({ tools: [getOrder] });
    const { model, playground, addApp, turnpike, server } = await startWithDraft({
      chatTasks: true,
      servers: [{ name: 'Billing', url: shared.url, shared: true }],
      tools: [{ name: 'wipe', description: 'Wipes.', readOnly: true, run: () => 1 }],
    });
    const other = await addApp('Other', { tenants: ['ada-shop'] });
    const chat = await playground();
    const { cards } = await chat.turn({ prompt: 'stock__check_stock {}' });
    const { results } = await chat.turn({ toolDecisions: [{ toolCallId: cards[0].toolCallId, decision: 'approve' }] });
    expect(results[0].status).toBe('ok');
    expect(model.requests[0].tools).toEqual(['stock__check_stock', 'stock__reorder']);
    expect([shared, other.server, server].flatMap(({ requests }) => requests)).toEqual([]);

    const owner = await turnpike.visitor({ tenant_id: 'ada-shop', role: 'owner' });
    await owner.decide((await owner.say('other__reorder {}')).cards[0], 'always_allow');
    expect((await chat.request('GET', '/sveda/grants')).body.grants).toEqual([]);
  });

  it('has a token that opens nothing else, and ends with a suspension or the session', async () => {
    const { playground, turnpike, client, app, ada } = await startWithDraft();
    const chat = await playground();
    const config = async () => (await chat.request('GET', '/sveda/embed/config')).status;
    expect((await turnpike.withToken(chat.token).request('GET', '/sveda/embed/config')).status).toBe(401);
    expect(await config()).toBe(200);
    await client.apps.update(app.client_id, { status: 'suspended' });
    expect([await config(), (await ada.developer('POST', `${app.path}/check`, { env: 'development' })).status]).toEqual(
      [403, 403],
    );
    await client.apps.update(app.client_id, { status: 'draft' });
    await ada.send('DELETE', '/session');
    expect(await config()).toBe(401);
  });

  it('allows so many turns a day, across sessions and apps, and no huge one', async () => {
    const limits = { console: { playgroundTurnsPerDay: 2, sessionMs: 2 ** 30 } };
    const { playground, asDeveloper, draftOf, model } = await startWithDraft({ limits });
    const advance = stopClock();
    const again = await asDeveloper('ada');
    const [first, second] = [await playground(), await playground(again, await draftOf(again, 'Second'))];
    const say = async (chat, prompt = 'Hi') => (await chat.turn({ prompt })).status;
    expect(await say(first, 'x'.repeat(270_000))).toBe(413);
    expect([await say(first), await say(second), await say(first), await say(second)]).toEqual([200, 200, 403, 403]);
    expect(model.requests).toHaveLength(2);
    advance(86_400_000);
    expect(await say(first)).toBe(200);
  });

  it('reads no huge upload, even of unstated length', async () => {
    const { playground, url } = await startWithDraft();
    const form = new FormData();
    form.append('files[]', new Blob(['x'.repeat(270_000)]), 'huge.txt');
    const { body, headers } = new Response(form);
    headers.set('x-sveda-embed-token', (await playground()).token);
    const path = '/console/playground/sveda/documents/extract';
    const reply = await fetch(url + path, { method: 'POST', body, headers, duplex: 'half' });
    expect((await reply.json()).items).toMatchObject([{ ok: false, code: 'too_large' }]);
  });

  it('allows so many tokens a day, and deleting the app does not start them over', async () => {
    const { playground, asDeveloper, draftOf } = await startWithDraft({
      limits: { console: { playgroundTokensPerDay: 1 } },
    });
    const bo = await asDeveloper('bo');
    const [first, second] = [await draftOf(bo, 'First'), await draftOf(bo, 'Second')];
    expect((await (await playground(bo, first)).turn({ prompt: 'Hi' })).text).toBe('Hello.');
    await bo.developer('DELETE', first.path);
    expect((await (await playground(bo, second)).turn({ prompt: 'Hi' })).body.code).toBe('budget_exceeded');
    expect((await (await playground()).turn({ prompt: 'Hi' })).text).toBe('Hello.');
  });

  it("gives no page or page token of the test tenant's other apps", async () => {
    const { playground, addApp, client, app } = await startWithDraft();
    const other = await addApp('Other', { tenants: ['ada-shop'] });
    for (const { client_id } of [app, other]) {
      await client.apps.update(client_id, { development: { app_url: 'https://app.example' } });
    }
    const { request } = await playground();
    const tokenStatus = async ({ client_id }) =>
      (await request('POST', `/sveda/apps/${client_id}/session-token`)).status;
    expect((await request('GET', '/sveda/apps')).body.apps).toMatchObject([{ client_id: app.client_id }]);
    expect([await tokenStatus(app), await tokenStatus(other)]).toEqual([200, 403]);
  });
});
