import { expect, it } from 'vitest';
import { earliestId } from '../../../src/util/ids.ts';
import { startConsole, withDatabase } from './support.ts';

const START = Date.parse('2026-01-01T00:00:00Z');

/** A call every second, in two tenants. Every thousandth failed. */
function fillAudit(turnpike, count, fields = (_index) => ({})) {
  const rows = Array.from({ length: count }, (_, index) => {
    const at = START + index * 1000;
    return {
      tenant_id: `shop-${index % 2}`,
      call_id: `${earliestId('call', at)}x`,
      visitor_id: 'v',
      chat_id: 'c',
      outcome: index % 1000 ? 'ok' : 'failed',
      created_at: at,
      updated_at: at,
      body: JSON.stringify({ tool: `tool_${index}`, arguments: {}, ...fields(index) }),
    };
  });
  return withDatabase(turnpike, async (db) => {
    while (rows.length > 0) await db.insertInto('audit').values(rows.splice(0, 1000)).execute();
  });
}

it('pages and exports rare matches from a long record, each once and newest first', async () => {
  const { turnpike, asOperator } = await startConsole();
  const { operator } = await asOperator();
  await fillAudit(turnpike, 12_001);
  async function toolsFor(filter) {
    const tools = [];
    for (let cursor = ''; cursor !== null; ) {
      const { body } = await operator('GET', `/search/audit?limit=4&${filter}${cursor && `&cursor=${cursor}`}`);
      tools.push(...body.data.map(({ tool }) => tool));
      cursor = body.next_cursor;
    }
    return tools;
  }
  const thousands = (from, to) => Array.from({ length: from - to + 1 }, (_, index) => `tool_${(from - index) * 1000}`);
  const at = (index) => new Date(START + index * 1000).toISOString();

  expect(await toolsFor('outcome=failed')).toEqual(thousands(12, 0));
  expect(await toolsFor('outcome=failed&tenant_id=shop-0')).toEqual(thousands(12, 0));
  expect(await toolsFor('outcome=failed&tenant_id=shop-1')).toEqual([]);
  expect(await toolsFor(`outcome=failed&since=${at(2000)}&until=${at(11_000)}`)).toEqual(thousands(10, 2));
  const exported = (await operator('GET', '/search/audit.csv')).body.match(/tool_\d+/g);
  expect(exported).toEqual(Array.from({ length: 12_001 }, (_, index) => `tool_${12_000 - index}`));
});

const CELLS = [
  ['=1+1', `"'=1+1"`],
  ['+1', `"'+1"`],
  ['-1', `"'-1"`],
  ['@SUM(A1)', `"'@SUM(A1)"`],
  [' ＝1', `"' ＝1"`],
  ['a;=1+1;', `"a;'=1+1;"`],
  ['a","=1', '"a"",""=1"'],
  ['a\r\n=1', String.raw`"a\u000d\u000a=1"`],
  ['\t=1', String.raw`"\u0009=1"`],
  ['\x1b[2J\u202e', String.raw`"\u001b[2J\u202e"`],
  ['Café 2-for-1', '"Café 2-for-1"'],
];

it('exports formulas, line breaks and control characters as text', async () => {
  const { turnpike, asOperator } = await startConsole();
  await fillAudit(turnpike, CELLS.length, (index) => ({ source: { name: CELLS[index][0] } }));
  const { body } = await (await asOperator()).operator('GET', '/search/audit.csv');
  const lines = body.split('\r\n').slice(1, -1).reverse();
  expect(lines).toEqual(CELLS.map(([, cell]) => expect.stringContaining(`,${cell},`)));
});

it('finds tenants and apps by any part of a name, with wildcards as plain text', async () => {
  const { client, asOperator } = await startConsole();
  const { operator } = await asOperator();
  await client.tenant('a_1').update({ name: 'Blue Mugs' });
  await client.tenant('ab1').update({ name: '100% Wool' });
  await client.apps.create({ name: 'Parcels', developer_id: 'ada' });
  await client.apps.create({ name: 'Parcel labels' });
  const found = async (path) => (await operator('GET', `/search/${path}`)).body.data.map(({ name }) => name);
  expect(await found('tenants?text=+MUG')).toEqual(['Blue Mugs']);
  expect(await found('tenants?text=a_')).toEqual(['Blue Mugs']);
  expect(await found('tenants?text=%25')).toEqual(['100% Wool']);
  expect(await found('apps?text=parcel&status=draft')).toEqual(['Parcels']);
});

it('ends a search that starts before 1970, as one does while its year is being typed', async () => {
  const { turnpike, asOperator } = await startConsole();
  await fillAudit(turnpike, 2);
  const { body } = await (await asOperator()).operator('GET', '/search/audit?since=0202-01-01T00:00:00Z');
  expect(body.data).toHaveLength(2);
});

it('refuses a filter that an export would ignore', async () => {
  const { turnpike } = await startConsole();
  for (const subject of ['north', 'north/visitors/ada']) {
    expect((await turnpike.host('GET', `/api/v1/tenants/${subject}/export?chat_id=1`)).status).toBe(422);
  }
});

it('lets one of several changes from the same reading through, and tells the others its value', async () => {
  const { client } = await startConsole();
  const tenant = client.tenant('north');
  const { client_id } = await client.apps.create({ name: 'Stock' });
  for (const [field, change, values] of [
    ['name', tenant.update, ['A', 'B', 'C']],
    ['tenant_tokens', tenant.updateBudget, [1, 2, 3]],
    ['tagline', (fields) => client.apps.update(client_id, fields), ['A', 'B', 'C']],
  ]) {
    const send = (value) => change({ [field]: value, if_unchanged: { [field]: null } });
    const results = await Promise.allSettled(values.map(send));
    const saved = results.find(({ value }) => value).value[field];
    const refusal = { status: 409, code: 'edit_conflict', details: { current: { [field]: saved } } };
    expect(results.flatMap(({ reason }) => reason ?? [])).toMatchObject([refusal, refusal]);
    // A request whose reply was lost can be sent again.
    expect((await send(saved))[field]).toBe(saved);
  }
});
