import { describe, expect, it } from 'vitest';
import { createHostClient } from '../../../src/sdk/host/index.ts';
import { startPlatform } from '../../support/apps.ts';
import { storedTexts } from '../../support/database.ts';
import { HOST_KEY } from '../../support/turnpike.ts';

async function start() {
  const { turnpike } = await startPlatform({ oauth: { scopes: { READ_ORDERS: 'See orders', WRITE_ORDERS: 'Edit' } } });
  return { turnpike, host: createHostClient({ url: turnpike.url, hostKey: HOST_KEY }) };
}

describe("an app's registration", () => {
  it('keeps what a change does not name, and removes what it sets to null', async () => {
    const { host } = await start();
    const fields = {
      tagline: 'Labels in one click',
      description: 'One.\nTwo.',
      icon: 'https://example.com/icon.png',
      redirect_uris: ['http://localhost:3000/callback'],
      scopes: ['READ_ORDERS'],
      test_tenant_id: 'lab',
    };
    const { client_id } = await host.apps.create({ name: 'Ship', category: 'Shipping', ...fields });
    const changed = await host.apps.update(client_id, { category: null });
    expect(changed).toMatchObject({ ...fields, name: 'Ship', status: 'published' });
    expect(changed).not.toHaveProperty('category');
  });

  it("starts as a draft if it has a developer, and is listed with that developer's alone", async () => {
    const { host } = await start();
    await host.apps.create({ name: 'Theirs', developer_id: 'other' });
    await host.apps.create({ name: 'Mine', developer_id: 'me' });
    expect((await host.apps.list({ developer_id: 'me' })).data).toMatchObject([{ name: 'Mine', status: 'draft' }]);
  });

  it('shows each webhook secret once, and stores none in the clear', async () => {
    const { turnpike, host } = await start();
    const { client_id, webhook_secret: first } = await host.apps.create({ name: 'Ship' });
    const { webhook_secret: second } = await host.apps.renewWebhookSecret(client_id);
    expect(new Set([first, second].filter((secret) => /^whsec_.{43}$/.test(secret))).size).toBe(2);
    const files = await storedTexts(turnpike.dataDir);
    expect(files.join() + JSON.stringify(await host.apps.get(client_id))).not.toContain('whsec_');
  });

  it('widens no installation when the app gains a scope', async () => {
    const { host } = await start();
    const { client_id } = await host.apps.create({ name: 'Ship', scopes: ['READ_ORDERS'] });
    const tenant = host.tenant('north');
    await tenant.install(client_id);
    await expect(tenant.install(client_id, { scopes: ['WRITE_ORDERS'] })).rejects.toThrow("not among the app's");
    await host.apps.update(client_id, { scopes: ['READ_ORDERS', 'WRITE_ORDERS'] });
    expect((await tenant.install(client_id)).scopes).toEqual(['READ_ORDERS']);
    expect((await tenant.install(client_id, { scopes: ['WRITE_ORDERS'] })).scopes).toEqual(['WRITE_ORDERS']);
  });

  it('refuses a bad field by name', async () => {
    const { host } = await start();
    for (const [fields, message] of [
      [{ redirect_uris: ['http://example.com/callback'] }, 'redirect_uris[0]: must start with https://'],
      [{ redirect_uris: ['https://example.com/#callback'] }, 'fragment'],
      [{ redirect_uris: ['https://*.example.com/'] }, 'wildcard'],
      [{ redirect_uris: ['javascript:alert(1)'] }, 'must be a URL'],
      [{ icon: 'data:text/html;base64,AAAA' }, 'icon: must be'],
      [{ tagline: 'one\u202etwo' }, 'tagline: must be one line'],
      [{ scopes: ['READ_ORDER'] }, "READ_ORDER is not among this deployment's scopes: READ_ORDERS, WRITE_ORDERS"],
    ]) {
      await expect(host.apps.create({ name: 'Ship', ...fields })).rejects.toThrow(message);
    }
  });
});
