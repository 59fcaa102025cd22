import { strictEqual } from 'node:assert';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { earliestId } from '../../dist/src/util/ids.js';
import { startOfMonth } from '../../dist/src/util/time.js';
import { interleave, timed } from '../lib/measure.js';
import { asOperator } from '../lib/operator.js';
import { figure, median, ratio, spread, table } from '../lib/report.js';
import { startMocks, withStage } from '../lib/stage.js';
import { start } from '../targets/turnpike.js';

export const title = 'The console, with 20,000 tenants and a million audit rows';

/** A million calls then end about now, within the overview's month. */
const FIRST_CALL = Date.now() - 2_000_000_000;
const tenantId = (index) => `shop-${String(index).padStart(5, '0')}`;
const timeOf = (index) => FIRST_CALL + index * 2000;

/** Every fifth call is of the first tenant, every third to the app, and every hundredth failed. */
function fill(dataDir, { tenants, calls }, clientId) {
  const database = new DatabaseSync(join(dataDir, 'turnpike.db'));
  const insert = (into, values) => database.prepare(`insert into ${into} values (${values})`);
  const tenant = insert('tenants (id, name, suspended, writes_paused)', '?, ?, 0, 0');
  const installation = insert('installations (id, tenant_id, client_id, env, scopes, created_at)', '?, ?, ?, ?, ?, 0');
  const totals = insert('tenant_totals', '?, ?, ?, 10, 9000, 1000, 0, 0, ?');
  const call = insert(
    'audit (tenant_id, call_id, visitor_id, chat_id, client_id, tool, outcome, body, created_at, updated_at)',
    '?, ?, ?, ?, ?, ?, ?, ?, ?, ?',
  );
  const body = JSON.stringify({
    role: 'staff',
    channel: 'chat',
    tool: 'get_order',
    source: { kind: 'host', name: 'This product' },
    read_only: true,
    arguments: { order: 1042, fields: ['status', 'total'] },
    duration_ms: 40,
  });
  database.exec('pragma cache_size = -400000');
  database.exec('begin');
  for (let index = 0; index < tenants; index++) {
    tenant.run(tenantId(index), `Customer number ${index}`);
    totals.run(tenantId(index), startOfMonth(), timeOf(index), (index * 7919) % 1000);
    installation.run(earliestId('inst', index), tenantId(index), clientId, 'production', '[]');
  }
  for (let index = 0; index < calls; index++) {
    const at = timeOf(index);
    const whose = tenantId(index % 5 ? index % tenants : 0);
    const [app, outcome] = [index % 3 ? null : clientId, index % 100 ? 'ok' : 'failed'];
    call.run(
      whose,
      earliestId('call', at),
      `user-${index % 7}`,
      `chat-${index}`,
      app,
      `tool_${index % 50}`,
      outcome,
      body,
      at,
      at,
    );
  }
  database.exec('commit');
  database.close();
}

async function startFilled(keep, mocks, size) {
  const dataDir = await mkdtemp(join(tmpdir(), 'turnpike-bench-'));
  await keep({ stop: () => rm(dataDir, { recursive: true }) });
  const turnpike = await keep(start(mocks, { TURNPIKE_DATA_DIR: dataDir }));
  const { client_id } = await turnpike.asHost('POST', '/api/v1/apps', { name: 'Parcels' });
  fill(dataDir, size, client_id);
  return { ...size, client_id, get: await asOperator(turnpike) };
}

/** Each with its route, and how many rows it must give. */
const LISTS = [
  ['Tenants, first page', () => '/search/tenants', 50],
  ['Tenants, last page', ({ tenants }) => `/search/tenants?cursor=${tenants - 50}`, 50],
  ['Tenants, a search that matches the last', ({ tenants }) => `/search/tenants?text=number+${tenants - 1}`, 1],
  ['Tenants, the costliest', () => '/search/tenants?sort=cost', 50],
  ['An app’s installations', ({ client_id }) => `/apps/${client_id}/installations`, 50],
  ['An app’s recent calls', ({ client_id }) => `/apps/${client_id}/calls`, 50],
  ['Audit, first page', () => '/search/audit', 50],
  ['Audit, the oldest page by time', () => `/search/audit?until=${new Date(timeOf(50)).toISOString()}`, 50],
  ['Audit, the busiest tenant', () => `/search/audit?tenant_id=${tenantId(0)}`, 50],
  [
    'Audit, a quiet tenant and an app',
    (at) => `/search/audit?limit=5&tenant_id=${tenantId(1)}&client_id=${at.client_id}`,
    5,
  ],
  ['Audit, failed calls (1 in 100)', () => '/search/audit?outcome=failed', 50],
  ['Audit, an outcome that no row has', () => '/search/audit?outcome=unknown', 0],
  ['Audit, a visitor that no row has', () => '/search/audit?visitor_id=nobody', 0],
  ['Audit, a tool that no row has', () => '/search/audit?tool=nothing', 0],
  ['Audit, a tool that has never failed', () => '/search/audit?tool=tool_1&outcome=failed', 0],
  ['Overview of a month', () => '/overview?period=month', 5],
];

/** Exports every row, and meanwhile keeps asking something small. */
async function measureExport(target) {
  const waits = [];
  let lines = 0;
  let ms;
  const exporting = timed(async () => {
    for await (const chunk of (await target.get('/search/audit.csv')).body) {
      for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) lines++;
    }
  }).then((took) => {
    ms = took;
  });
  while (ms === undefined) waits.push(await timed(async () => (await target.get('/deployment')).json()));
  await exporting;
  strictEqual(lines, target.calls + 1);
  return (
    `Exporting all ${figure(target.calls)} rows took ${figure(ms / 1000)} s. Other requests meanwhile took ` +
    `${figure(median(waits))} ms, and ${figure(Math.max(...waits))} ms at most.`
  );
}

export const run = ({ quick }) =>
  withStage(async (keep) => {
    const mocks = await startMocks(keep);
    const small = await startFilled(keep, mocks, { tenants: 200, calls: 10_000 });
    const large = await startFilled(keep, mocks, { tenants: 20_000, calls: 1_000_000 });
    const rows = [];
    for (const [label, routeOf, length] of LISTS) {
      const read = (target) =>
        timed(async () => {
          const { data, costliest_tenants } = await (await target.get(routeOf(target))).json();
          strictEqual((data ?? costliest_tenants).length, length, label);
        });
      await interleave([small, large], 1, read);
      const [few, many] = await interleave([small, large], quick ? 3 : 9, read);
      rows.push([label, spread(few), spread(many), ratio(many, few)]);
    }
    const headings = ['List', 'Ms with a hundredth of the data', 'Ms with all of it', 'Times as long'];
    return `${table(headings, rows)}\n\n${await measureExport(quick ? small : large)}`;
  });
