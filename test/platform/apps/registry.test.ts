import { describe, expect, it } from 'vitest';
import { createHostClient } from '../../../src/sdk/host/index.ts';
import { startPlatform } from '../../support/apps.ts';
import { startRawServer } from '../../support/mcp.ts';
import { HOST_KEY } from '../../support/turnpike.ts';

const refusal = (status, code) => ({ name: 'HostError', status, code });

describe('the registry', () => {
  it('shows a client secret once, and changes only what is named', async () => {
    const { client } = await startPlatform();
    const production = { mcp_url: 'https://w.example/mcp', webhook_url: 'https://w.example/hook' };
    const development = { mcp_url: 'http://localhost:3000/mcp' };
    const { client_secret, webhook_secret, ...app } = await client.apps.create({
      name: ' Warehouse ',
      production,
      development,
    });
    expect(client_secret).toMatch(/^sk_[\w-]{43}$/);
    expect(app).toMatchObject({ name: 'Warehouse', slug: 'warehouse', status: 'published', production, development });
    expect(await client.apps.get(app.client_id)).toEqual(app);

    const renamed = await client.apps.update(app.client_id, { name: 'Depot', production: { webhook_url: null } });
    expect(renamed).toEqual({
      ...app,
      name: 'Depot',
      production: { mcp_url: production.mcp_url },
      updated_at: expect.any(String),
    });
    expect((await client.apps.update(app.client_id, { development: null })).development).toEqual({});
    expect((await client.apps.renewSecret(app.client_id)).client_secret).not.toBe(client_secret);
  });

  it("gives no app another's prefix, even a deleted app's or a configured server's", async () => {
    const { url } = await startRawServer(({ normal }) => normal());
    const { client } = await startPlatform({ servers: [{ name: 'Docs', url, shared: true }] });
    await client.apps.delete((await client.apps.create({ name: 'Gone' })).client_id);
    const names = ['Gone', 'Docs', 'Café  Nº1', '倉庫', ...Array(3).fill('A very long name that goes on and on')];
    const slugs = (await Promise.all(names.map((name) => client.apps.create({ name })))).map(({ slug }) => slug);
    expect(slugs.slice(0, 3)).toEqual(['gone_2', 'docs_2', 'cafe_no1']);
    expect(new Set(slugs).size).toBe(names.length);
    for (const slug of slugs) expect(slug).toMatch(/^(?=.{1,24}$)[a-z][a-z0-9]*(_[a-z0-9]+)*$/);
    await expect(client.apps.create({ name: 'X', slug: 'gone' })).rejects.toMatchObject(refusal(409, 'slug_taken'));
  });

  it('refuses a name or a production URL that could not be used, and says why', async () => {
    const { client } = await startPlatform();
    const at = (mcp_url) => ({ name: 'W', production: { mcp_url } });
    for (const [app, why] of [
      [at('http://w.example/mcp'), 'https://'],
      [at('https://localhost/mcp'), 'loopback'],
      [at('https://0x7f.1/mcp'), 'loopback'],
      [at('https://[fd00::1]/mcp'), 'private'],
      [at('https://me:secret@w.example/'), 'password'],
      [at('w.example/mcp'), 'production.mcp_url'],
      [{ name: 'Safe\u202eevil' }, 'control characters'],
      [{ name: 'W', slug: 'a__b' }, 'slug'],
      [{ name: 'W', mcp_url: 'https://w.example/' }, 'mcp_url'],
    ]) {
      await expect(client.apps.create(app)).rejects.toMatchObject({
        status: 422,
        message: expect.stringContaining(why),
      });
    }
    expect((await client.apps.list()).data).toEqual([]);
  });

  it('pages without a repeat or a gap, while apps are added and deleted', async () => {
    const { client } = await startPlatform();
    const apps = await Promise.all([...'abcde'].map((name) => client.apps.create({ name })));
    const seen = [];
    for await (const { client_id } of client.apps.list({ limit: 2 })) {
      if (seen.push(client_id) !== 2) continue;
      await client.apps.delete(client_id);
      await client.apps.create({ name: 'late' });
    }
    expect(seen).toEqual(apps.map(({ client_id }) => client_id).sort((a, b) => (a < b ? 1 : -1)));
    expect(await client.apps.list({ limit: 5 })).toMatchObject({ data: { length: 5 }, next_cursor: null });
    await expect(client.apps.list({ limit: 501 })).rejects.toMatchObject(refusal(422, 'invalid_request'));
  });
});

describe('an installation', () => {
  it('is made once for its tenant, however that is spelt, and serves no other', async () => {
    const { client, turnpike, visitor, model, addApp } = await startPlatform();
    const { client_id } = await addApp('Warehouse', { tenants: [] });
    const tenant_id = 'eu/münchen #1?';
    const tenant = client.tenant(tenant_id);
    const [first, again] = await Promise.all([1, 2].map(() => tenant.install(client_id, { env: 'development' })));
    expect(first).toMatchObject({ tenant_id, client_id, name: 'Warehouse', env: 'development' });
    expect([again, await tenant.installation(client_id)]).toEqual([first, first]);
    expect((await tenant.installations()).data).toEqual([first]);
    expect((await client.apps.installations(client_id)).data).toEqual([first]);
    expect((await client.tenants()).data.map(({ id }) => id)).toContain(tenant_id);

    await turnpike.withToken((await client.mint({ tenant_id, visitor_id: 'ann' })).token).say('Hi');
    await visitor.say('Hi');
    expect(model.requests.map(({ tools }) => tools.includes('warehouse__reorder'))).toEqual([true, false]);
  });

  it('ends with its app, in every tenant', async () => {
    const { client } = await startPlatform();
    const [gone, kept] = await Promise.all(['Gone', 'Kept'].map((name) => client.apps.create({ name })));
    const tenants = Array.from({ length: 60 }, (_, at) => client.tenant(`shop ${at}`));
    await Promise.all(tenants.map((tenant) => tenant.install(gone.client_id)));
    await tenants[0].install(kept.client_id);
    await client.apps.delete(gone.client_id);
    const left = await Promise.all(tenants.map((tenant) => tenant.installations()));
    expect(left.flatMap(({ data }) => data)).toMatchObject([{ name: 'Kept' }]);
    await expect(client.apps.get(gone.client_id)).rejects.toMatchObject(refusal(404, 'not_found'));
  });

  it('is for production unless it says otherwise, which needs a published app', async () => {
    const { client, turnpike } = await startPlatform();
    const { client_id } = await client.apps.create({ name: 'Warehouse' });
    const withoutBody = await turnpike.host('PUT', `/api/v1/tenants/north/installations/${client_id}`);
    expect(withoutBody).toMatchObject({ status: 200, body: { env: 'production' } });

    await client.apps.update(client_id, { status: 'draft' });
    const south = client.tenant('south');
    await expect(south.install(client_id)).rejects.toMatchObject(refusal(409, 'app_not_installable'));
    expect((await south.install(client_id, { env: 'development' })).env).toBe('development');
    await expect(south.uninstall('app_mistyped')).rejects.toMatchObject(refusal(404, 'not_found'));
  });
});

describe('the platform API', () => {
  it('is described in OpenAPI, and no route that it keeps for the host takes an embed token', async () => {
    const { turnpike, visitor } = await startPlatform();
    const { body: document } = await turnpike.withToken('none').request('GET', '/api/v1/openapi.json');
    const { requestBody, responses } = document.paths['/api/v1/apps'].post;
    expect(requestBody.content['application/json'].schema.required).toEqual(['name']);
    expect(responses[201].content['application/json'].schema.required).toContain('client_secret');

    const guarded = Object.entries(document.paths).flatMap(([path, methods]) =>
      Object.entries(methods).flatMap(([method, { security }]) => (security ? [] : [[method.toUpperCase(), path]])),
    );
    expect(guarded).toContainEqual(['PUT', '/api/v1/tenants/{tenant}/installations/{client_id}']);
    for (const [method, path] of guarded) {
      expect((await visitor.request(method, path.replace(/\{\w+\}/g, 'x'))).status, path).toBe(401);
    }
    expect((await visitor.request('GET', '/api/v1/no-such-route')).status).toBe(404);
  });
});

describe('turnpike/host', () => {
  it('sends no request that could name the wrong tenant', async () => {
    const { client } = await startPlatform();
    await expect(client.mint({ visitor_id: 'ann' })).rejects.toThrow(/tenant_id/);
    for (const id of ['', '..', undefined]) expect(() => client.tenant(id)).toThrow(TypeError);
  });

  it.each([
    ['redirect', ({ res }) => res.writeHead(308, { location: '/elsewhere' }).end()],
    ['unexpected_reply', ({ res }) => res.end('<html>')],
    ['unreachable', ({ res }) => res.destroy()],
    ['timeout', () => {}, 50],
  ])('reports a wrong peer as %s', async (code, handler, timeoutMs = undefined) => {
    const { url } = await startRawServer(handler);
    const client = createHostClient({ url, hostKey: HOST_KEY, timeoutMs });
    await expect(client.deployment.get()).rejects.toMatchObject({ name: 'HostError', code });
  });
});
