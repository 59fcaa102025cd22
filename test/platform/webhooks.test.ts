import { createHmac } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { startPlatform } from '../support/apps.ts';
import { listen, SCOPES } from '../support/oauth.ts';
import { startInternet } from '../support/tls.ts';

const ORDER = { topic: 'orders/created', resource_id: 1042 };

const signedWith = (secret, { raw, headers }) =>
  headers['x-salesive-hmac-sha256'] === createHmac('sha256', secret).update(raw).digest('base64');

async function start(tenantId = 'north') {
  const internet = await startInternet();
  const options = { oauth: { scopes: SCOPES }, network: internet.network, limits: { webhooks: { retryMs: 1 } } };
  const { client, turnpike } = await startPlatform(options);
  const tenant = client.tenant(tenantId);
  const undelivered = async () => (await turnpike.host('GET', '/api/v1/webhooks')).body.data;

  /** An installed app. `answer` takes the number of the request, and may change things before it gives a status. */
  async function addListener({ scopes = ['READ_ORDERS'], env = 'production', answer = () => 200 } = {}) {
    const received = [];
    const url = await listen(async (request, response) => {
      const raw = await buffer(request);
      received.push({ raw, body: JSON.parse(raw), headers: request.headers, path: request.url });
      response.writeHead(await answer(received.length)).end();
    });
    const app = await client.apps.create({
      name: 'Listener',
      scopes: Object.keys(SCOPES),
      production: { webhook_url: internet.publish(`${url}/production`) },
      development: { webhook_url: `${url}/development` },
    });
    return { ...app, received, installation: await tenant.install(app.client_id, { env, scopes }) };
  }
  const drained = () => expect.poll(undelivered, { timeout: 15_000 }).toEqual([]);
  return { client, tenant, internet, addListener, undelivered, drained };
}

describe('an event', () => {
  it("is signed and sent to the tenant's installations that have its scope", async () => {
    const { client, tenant, addListener, drained } = await start();
    const [live, test] = [await addListener(), await addListener({ env: 'development' })];
    const unentitled = await addListener({ scopes: ['READ_PRODUCTS', 'WRITE_ORDERS'] });
    expect((await client.tenant('south').postEvent(ORDER)).deliveries).toBe(0);
    const { id, deliveries } = await tenant.postEvent({ ...ORDER, occurred_at: '2030-01-02T04:04:05+01:00' });
    await drained();

    expect([deliveries, unentitled.received, test.received[0].path]).toEqual([2, [], '/development']);
    expect(live.received).toMatchObject([{ path: '/production', headers: { 'x-salesive-shop-id': 'north' } }]);
    expect(live.received[0].body).toEqual({
      id,
      topic: 'orders/created',
      resource: 'orders',
      action: 'created',
      method: 'POST',
      path: '/orders/1042',
      resourceId: '1042',
      shopId: 'north',
      occurredAt: '2030-01-02T03:04:05.000Z',
      scope: 'READ_ORDERS',
      installation: live.installation.id,
      env: 'production',
    });
    expect([live, test].map(({ webhook_secret }) => signedWith(webhook_secret, live.received[0]))).toEqual([
      true,
      false,
    ]);
  });

  it("reaches an app whose tenant's id is not ASCII", async () => {
    const { tenant, addListener, drained } = await start('店 é');
    const { received, webhook_secret } = await addListener();
    await tenant.postEvent(ORDER);
    await drained();
    expect(decodeURIComponent(received[0].headers['x-salesive-shop-id'])).toBe('店 é');
    expect(signedWith(webhook_secret, received[0])).toBe(true);
  });

  it('is retried unchanged, under the secret of the moment', async () => {
    const { client, tenant, addListener, drained } = await start();
    let renewed;
    async function answer(count) {
      renewed ??= await client.apps.renewWebhookSecret(app.client_id);
      return count < 3 ? 401 : 204;
    }
    const app = await addListener({ answer });
    await tenant.postEvent(ORDER);
    await drained();
    expect(new Set(app.received.map(({ raw }) => String(raw))).size).toBe(1);
    expect(app.received.map((delivery) => signedWith(renewed.webhook_secret, delivery))).toEqual([false, true, true]);
  });

  it.each([
    ['loses the scope', ({ tenant }, id) => tenant.install(id, { scopes: [] })],
    ['is suspended', ({ client }, id) => client.apps.update(id, { status: 'suspended' })],
    ['is uninstalled', ({ tenant }, id) => tenant.uninstall(id)],
    ['is deleted', ({ client }, id) => client.apps.delete(id)],
  ])('is not retried once the app %s', async (_, change) => {
    const platform = await start();
    const app = await platform.addListener({
      answer: (count) => (count > 1 ? 200 : change(platform, app.client_id).then(() => 500)),
    });
    await platform.tenant.postEvent(ORDER);
    await platform.drained();
    expect(app.received.filter(({ body }) => body.topic === ORDER.topic)).toHaveLength(1);
  });

  it('is not sent to a production URL whose name has turned private', async () => {
    const { tenant, addListener, internet, undelivered } = await start();
    const { production, received } = await addListener();
    internet.dns.set(new URL(production.webhook_url).hostname, ['127.0.0.1']);
    await tenant.postEvent(ORDER);
    await expect
      .poll(async () => (await undelivered())[0].last_error, { timeout: 15_000 })
      .toContain('may not be contacted');
    expect(received).toEqual([]);
  });

  it('keeps its id when it is posted again with the same key, within one tenant', async () => {
    const { client } = await start();
    const idIn = async (tenant) => (await client.tenant(tenant).postEvent({ ...ORDER, idempotency_key: '7' })).id;
    expect(await idIn('north')).toBe(await idIn('north'));
    expect(await idIn('north')).not.toBe(await idIn('south'));
  });

  it('is refused if it holds a record, or if nobody could ever hear of it', async () => {
    const { tenant } = await start();
    await expect(tenant.postEvent({ ...ORDER, data: { total: 3 } })).rejects.toThrow('"data"');
    await expect(tenant.postEvent({ topic: 'app/uninstalled' })).rejects.toThrow('topic: must be');
    await expect(tenant.postEvent({ topic: 'refunds/created' })).rejects.toThrow('READ_REFUNDS is not among');
    expect(await tenant.postEvent({ topic: 'refunds/created', scope: 'READ_ORDERS' })).toMatchObject({ deliveries: 0 });
  });
});

describe('an uninstall', () => {
  it('is announced to an app with no scope, but not retried once the app is installed again', async () => {
    const { tenant, addListener, drained } = await start();
    const app = await addListener({ scopes: [], answer: () => tenant.install(app.client_id).then(() => 500) });
    await tenant.uninstall(app.client_id);
    await drained();
    expect(app.received).toMatchObject([
      { body: { topic: 'app/uninstalled', shopId: 'north', installation: app.installation.id } },
    ]);
    expect(signedWith(app.webhook_secret, app.received[0])).toBe(true);
  });
});
