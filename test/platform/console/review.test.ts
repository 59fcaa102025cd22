import { expect, it } from 'vitest';
import { startConsole } from './support.ts';

const REVIEWED = {
  production: { mcp_url: 'https://stock.apps.example/mcp', webhook_url: 'https://stock.apps.example/events' },
  redirect_uris: ['https://stock.apps.example/a', 'https://stock.apps.example/b'],
  scopes: ['READ_ORDERS', 'WRITE_ORDERS'],
};

it.each([
  ['in_review', 'Withdraw the app'],
  ['published', 'Ask the operator'],
  ['suspended', 'Ask the operator'],
])('keeps an app that is %s to the addresses and scopes that were reviewed', async (status, remedy) => {
  const { asDeveloper, asOperator, client } = await startConsole();
  const { developer } = await asDeveloper('ada');
  const { client_id } = (await developer('POST', '/apps', { name: 'Stock' })).body;
  const change = (fields, by = developer) => by('PATCH', `/apps/${client_id}`, fields);
  await change(REVIEWED);
  await client.apps.update(client_id, { status });

  const elsewhere = 'https://other.apps.example/';
  for (const [field, fields] of [
    ...['mcp_url', 'webhook_url', 'app_url'].map((url) => [`production.${url}`, { production: { [url]: elsewhere } }]),
    ['redirect_uris', { redirect_uris: [elsewhere] }],
    ['scopes', { scopes: ['READ_PRODUCTS'] }],
  ]) {
    const message = expect.stringMatching(`^${field}: .*${remedy}`);
    expect(await change(fields)).toMatchObject({ status: 403, body: { message } });
  }
  expect((await change({ ...REVIEWED, development: { mcp_url: elsewhere } })).body).toMatchObject(REVIEWED);

  const { body } = await change({ production: { webhook_url: '' }, redirect_uris: [], scopes: ['READ_ORDERS'] });
  expect(body).toMatchObject({ redirect_uris: [], scopes: ['READ_ORDERS'] });
  expect(body.production).toEqual({ mcp_url: REVIEWED.production.mcp_url });
  expect((await change(REVIEWED, (await asOperator()).operator)).body).toMatchObject(REVIEWED);
});

it('publishes only what the operator has read', async () => {
  const { asDeveloper, client } = await startConsole();
  const { developer } = await asDeveloper('ada');
  const { client_id } = (await developer('POST', '/apps', { name: 'Stock', ...REVIEWED })).body;
  const submit = (in_review) => developer('PUT', `/apps/${client_id}/review`, { in_review });
  const read = async () => (await developer('GET', `/apps/${client_id}`)).body;
  const publish = ({ updated_at }) => client.apps.update(client_id, { status: 'published', if_updated_at: updated_at });
  await submit(true);
  const reviewed = await read();
  await expect.poll(Date.now).toBeGreaterThan(Date.parse(reviewed.updated_at));

  await submit(false);
  await developer('PATCH', `/apps/${client_id}`, { production: { mcp_url: 'https://other.apps.example/' } });
  await submit(true);
  await expect(publish(reviewed)).rejects.toMatchObject({ code: 'app_changed' });
  expect((await read()).status).toBe('in_review');
  expect((await publish(await read())).status).toBe('published');
});
