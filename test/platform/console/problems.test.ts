import { expect, it, vi } from 'vitest';
import { migrate } from '../../../src/infra/store/migrate.ts';
import { earliestId } from '../../../src/util/ids.ts';
import { DAY_MS } from '../../../src/util/time.ts';
import { withDatabase } from '../../data/tables.ts';
import { stopClock } from '../../support/apps.ts';
import { SECRET } from '../../support/database.ts';
import { getOrder, obey, refundOrder } from '../../support/shop.ts';
import { temporaryFolder } from '../../support/turnpike.ts';
import { startConsole } from './support.ts';

const lost = { ...getOrder, name: 'find_parcel', run: () => Promise.reject(new Error('No such parcel.')) };
const hostTools = [getOrder, refundOrder, lost];

it('says in the overview what was refused or failed, and for whom', async () => {
  const respond = (request) => (request.lastUserText.startsWith('Fail') ? { status: 400 } : obey(request));
  const { client, turnpike, server } = await startConsole({ hostTools, respond });
  const of = (tenant_id) => turnpike.visitor({ tenant_id, server });
  const [paused, suspended, unlucky] = [await of('paused'), await of('suspended'), await of('unlucky')];
  await client.tenant('paused').update({ writes_paused: true, name: 'Paused Ltd' });
  await client.tenant('suspended').update({ suspended: true });
  for (const _ of [1, 2, 3]) await suspended.say('Hi');
  await paused.say('refund_order {"order":1}\nrefund_order {"order":2}\nfind_parcel {"order":1}');
  await unlucky.say('find_parcel {"order":1}\nget_order {"order":1}');
  await unlucky.say('Fail');

  expect(await client.overview({ period: 'hour' })).toMatchObject({
    problems: [
      { tenant_id: 'suspended', code: 'tenant_suspended', count: 3 },
      { tenant_id: 'paused', tenant_name: 'Paused Ltd', code: 'writes_paused', count: 2 },
      { tenant_id: 'unlucky', code: 'llm_error', count: 1 },
    ],
    failing_tools: [{ tool: 'find_parcel', failed: 2, unknown: 0, tenants: 2 }],
  });
  expect((await client.tenant('unlucky').problems()).data).toMatchObject([{ code: 'llm_error' }]);
});

it('counts a visitor who meets the limit on requests', async () => {
  stopClock();
  const { client, visitor } = await startConsole({ limits: { visitorRequestsPerMinute: 1 } });
  for (const _ of [1, 2, 3]) await visitor.say('Hi');
  expect((await client.overview()).problems).toMatchObject([{ code: 'too_many_requests', count: 2 }]);
});

it('gives every call that did not succeed a reason, in the list and in the export', async () => {
  stopClock();
  const { visitor, client, asOperator } = await startConsole({ hostTools });
  for (const [chatId, prompt] of [
    'get_order {"order":1}',
    'get_order {}',
    'find_parcel {"order":1}',
    'refund_order {"order":1}',
  ].entries()) {
    await visitor.say(prompt, { chatId: String(chatId) });
    vi.setSystemTime(Date.now() + 1);
  }
  vi.setSystemTime(Date.now() + 30 * DAY_MS);
  const { operator } = await asOperator();
  expect((await operator('GET', '/search/audit')).body.data.map(({ outcome, reason }) => [outcome, reason])).toEqual([
    ['not_run', expect.stringContaining('expired')],
    ['failed', expect.stringContaining('No such parcel.')],
    ['not_run', expect.stringContaining('order')],
    ['ok', undefined],
  ]);
  expect((await operator('GET', '/search/audit.csv?tool=find_parcel')).body).toMatch(
    /reason\r\n.*No such parcel\."\r\n$/,
  );
  expect((await client.tenant('default').audit({ tool: 'get_order', outcome: 'ok' })).data).toHaveLength(1);
  expect((await operator('GET', '/search/tools?text=ORDER')).body.data).toEqual([
    { id: 'get_order' },
    { id: 'refund_order' },
  ]);
});

it('finds by tool a call that an earlier version stored', async () => {
  const dataDir = temporaryFolder();
  const body = JSON.stringify({
    tool: 'get_order',
    source: { kind: 'host' },
    arguments: { tool: 'other', note: '\0' },
  });
  const row = { tenant_id: 't', visitor_id: 'v', chat_id: 'c', outcome: 'ok', created_at: 1, updated_at: 1, body };
  await withDatabase(dataDir, async (db) => {
    await migrate(db, 11);
    await db
      .insertInto('audit')
      .values({ ...row, call_id: earliestId('call', 1) })
      .execute();
  });
  const { operator } = await (await startConsole({ dataDir, secret: SECRET })).asOperator();
  expect((await operator('GET', '/search/audit?tool=get_order')).body.data).toHaveLength(1);
});

it('neither shows nor creates a tenant whose id was mistyped', async () => {
  const { client, asOperator } = await startConsole();
  const { operator } = await asOperator();
  expect((await operator('GET', '/tenants/defualt')).status).toBe(404);
  expect((await operator('PATCH', '/tenants/defualt', { suspended: true })).status).toBe(404);
  expect((await operator('PUT', '/tenants/defualt/budget', {})).status).toBe(404);
  expect((await client.tenants()).data).toMatchObject([{ id: 'default' }]);
});

it('finds tenants whatever their case and accents, and by an installed app', async () => {
  const { client, addApp, asOperator } = await startConsole();
  const { operator } = await asOperator();
  const names = ['Café Zoë', 'Ärztehaus', 'МАГАЗИН', 'Straße 9', 'Łódź Søn', 'İzmir Işık', 'Plain Cafe'];
  for (const [index, name] of names.entries()) await client.tenant(`t${index}`).update({ name });
  // More names that the database cannot rule out than one read holds.
  for (let index = 0; index < 9; index++) await client.tenant(`a${index}`).update({ name: 'É' });
  await addApp('Päckchen', { tenants: ['t3'] });
  async function found(text) {
    const ids = [];
    for (let cursor = '0'; cursor; ) {
      const { body } = await operator('GET', `/search/tenants?${new URLSearchParams({ text, cursor, limit: '1' })}`);
      ids.push(...body.data.map(({ id }) => id));
      cursor = body.next_cursor;
    }
    return ids.join();
  }
  const expected = {
    cafe: 't0,t6',
    'CAFE\u0301': 't0,t6',
    ärzte: 't1',
    магазин: 't2',
    strasse: 't3',
    'lodz son': 't4',
    'izmir isik': 't5',
    packchen: 't3',
  };
  for (const [text, ids] of Object.entries(expected)) expect(await found(text), text).toBe(ids);
  expect((await operator('GET', '/search/apps?text=PACK')).body.data).toHaveLength(1);
});

it('sorts tenants by their usage and their last turn', async () => {
  stopClock();
  const { turnpike, asOperator } = await startConsole();
  for (const tenant_id of ['busy', 'busy', 'recent']) {
    await (await turnpike.visitor({ tenant_id })).say('Hi');
    vi.setSystemTime(Date.now() + 1);
  }
  const { operator } = await asOperator();
  const by = async (sort) => (await operator('GET', `/search/tenants?sort=${sort}`)).body.data.map(({ id }) => id);
  for (const sort of ['turns', 'tokens', 'cost']) expect(await by(sort)).toEqual(['busy', 'recent', 'default']);
  expect(await by('last_active')).toEqual(['recent', 'busy', 'default']);
});

it.each([
  ['/tenants/default', { name: 'x'.repeat(121) }, 'name: must have at most 120 characters'],
  ['/tenants/default', { name: ' ' }, 'name: must not be empty'],
  ['/tenants/default/budget', { tenant_tokens: 1.5 }, 'tenant_tokens: must be a whole number'],
  ['/tenants/default/budget', { tenant_usd: -1 }, 'tenant_usd: must be at least 0'],
])('words a mistake in %s plainly', async (route, body, message) => {
  const { operator } = await (await startConsole()).asOperator();
  expect((await operator('PATCH', route, body)).body.message).toBe(message);
});

it('counts the ratings of the period in the overview', async () => {
  stopClock();
  const { client, visitor } = await startConsole();
  for (const rating of ['up', 'up', 'down']) {
    await visitor.say('Hi');
    const messageId = (await visitor.history()).messages.at(-1).id;
    await visitor.request('POST', '/sveda/feedback', { chatId: 'chat', messageId, rating });
  }
  expect(await client.overview()).toMatchObject({ conversations: 1, ratings: { up: 2, down: 1 } });
  vi.setSystemTime(Date.now() + 2 * DAY_MS);
  expect(await client.overview()).toMatchObject({ conversations: 0, ratings: { up: 0, down: 0 } });
});
