import { strictEqual } from 'node:assert';
import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import pg from 'pg';
import { earliestId } from '../../dist/src/util/ids.js';
import { interleave, timed } from '../lib/measure.js';
import { asOperator } from '../lib/operator.js';
import { ratio, spread, table } from '../lib/report.js';
import { startMocks, withStage } from '../lib/stage.js';
import { startPostgres } from '../targets/postgres.js';
import { start } from '../targets/turnpike.js';

export const title = 'Lists of conversations, with a million chats';

const FIRST_CHAT = Date.parse('2026-01-01T00:00:00Z');
const ROWS_AT_ONCE = 2_000;
const timeOf = (index) => FIRST_CHAT + index * 2000;

/**
 * Of 20,000 tenants, the first has every fifth chat. Every chat has one call, 1 in 21 has failed, and 1 in 47 is rated
 * down. 1 in 10 calls `refund_order`, and none of those has failed or is the first tenant's.
 */
function rowsOf(index) {
  const [at, key] = [timeOf(index), `'${earliestId('chat', timeOf(index))}${'0'.repeat(20)}'`];
  const tenant = `'shop-${index % 5 ? index % 20_000 : 0}'`;
  const who = `${tenant}, 'user-${index % 100_003}', 'chat-${index}'`;
  const cost = index % 1009 ? ((index % 997) + 1) / 10_000 : 2;
  const tool = index % 10 === 1 ? 'refund_order' : index % 4999 ? 'get_order' : 'close_shop';
  const failed = index % 19 === 0 && tool !== 'refund_order';
  const texts = `'Where is order ${index}?', 'Where is order ${index}?', '{"note":"${'x'.repeat(200)}"}'`;
  return [
    `(${key}, ${who}, ${texts}, 900, 3, 0, ${at}, ${at}, ${cost}, ${Number(failed)})`,
    `(${key}, ${who}, '${earliestId('call', at)}', '${tool}', 'ok', '{}', ${at}, ${at})`,
    index % 47 === 0 && `(${key}, 'msg', ${tenant}, 'down', '{}', ${at})`,
  ];
}

const TABLES = [
  `chats (key, tenant_id, visitor_id, id, title, preview, memory, tokens_used, version, held_until,
    created_at, updated_at, cost_usd, failed)`,
  'audit (chat_key, tenant_id, visitor_id, chat_id, call_id, tool, outcome, body, created_at, updated_at)',
  'ratings (chat_key, message_id, tenant_id, rating, body, created_at)',
];

async function fill(execute, chats) {
  await execute('begin');
  for (let first = 0; first < chats; first += ROWS_AT_ONCE) {
    const rows = Array.from({ length: ROWS_AT_ONCE }, (_, index) => rowsOf(first + index));
    for (const [place, into] of TABLES.entries()) {
      await execute(`insert into ${into} values ${rows.flatMap((row) => row[place] || []).join()}`);
    }
  }
  await execute('commit');
}

async function onSqlite(keep, mocks, chats) {
  const dataDir = await mkdtemp(join(tmpdir(), 'turnpike-bench-'));
  await keep({ stop: () => rm(dataDir, { recursive: true }) });
  await (await start(mocks, { TURNPIKE_DATA_DIR: dataDir })).stop();
  const database = new DatabaseSync(join(dataDir, 'turnpike.db'));
  database.exec('pragma cache_size = -400000');
  await fill((sql) => database.exec(sql), chats);
  database.close();
  return asOperator(await keep(start(mocks, { TURNPIKE_DATA_DIR: dataDir })));
}

async function onPostgres(keep, mocks, chats, options) {
  const { url } = await keep(startPostgres(options['postgres-bin']));
  const env = { TURNPIKE_DATABASE_URL: url, TURNPIKE_SECRET: randomBytes(32).toString('hex') };
  const turnpike = await keep(start(mocks, env));
  const client = new pg.Client(url);
  await client.connect();
  await fill((sql) => client.query(sql), chats);
  // As autovacuum would have, over the time that the chats took to arrive.
  await client.query('vacuum analyze');
  await client.end();
  return asOperator(turnpike);
}

/** Each with its filters, and how many rows it must give among a million chats. */
const LISTS = [
  ['First page', '', 50],
  ['The oldest page, by time', `until=${new Date(timeOf(50)).toISOString()}`, 50],
  ['The busiest tenant', 'tenant_id=shop-0', 50],
  ['A quiet tenant', 'tenant_id=shop-1', 50],
  ['One visitor', 'visitor_id=user-7', 10],
  ['Rated down (1 in 47)', 'rating=down', 50],
  ['Failed (1 in 21)', 'failed=true', 50],
  ['A rare tool (1 in 5,000)', 'tool=close_shop', 50],
  ['A tool that no chat has', 'tool=none', 0],
  ['Costly (1 in 1,000)', 'min_cost_usd=1', 50],
  ['Fairly costly (1 in 100)', 'min_cost_usd=0.099', 50],
  ['Rated down, in a quiet tenant', 'rating=down&tenant_id=shop-1', 1],
  [
    'Rated down and failed, with a tool, in the busiest tenant',
    'rating=down&failed=true&tool=get_order&tenant_id=shop-0',
    50,
  ],
  ['A common tool that the busiest tenant never calls', 'tenant_id=shop-0&tool=refund_order', 0],
  ['Failed, with a common tool that never fails', 'failed=true&tool=refund_order', 0],
];

async function measure(open, { quick, options }) {
  return withStage(async (keep) => {
    const mocks = await startMocks(keep);
    const [small, large] = [await open(keep, mocks, 10_000, options), await open(keep, mocks, 1_000_000, options)];
    const rows = [];
    for (const [label, filters, length] of LISTS) {
      const read = (get) =>
        timed(async () => {
          const { data } = await (await get(`/search/chats?${filters}`)).json();
          if (get === large) strictEqual(data.length, length, label);
        });
      await interleave([small, large], 1, read);
      const [few, many] = await interleave([small, large], quick ? 3 : 9, read);
      rows.push([spread(many), ratio(many, few)]);
    }
    return rows;
  });
}

export async function run(context) {
  const databases = [
    ['SQLite', onSqlite],
    ...(context.targets.includes('postgres') ? [['PostgreSQL', onPostgres]] : []),
  ];
  const [headings, rows] = [['List'], LISTS.map(([label]) => [label])];
  for (const [name, open] of databases) {
    headings.push(`Ms on ${name}`, 'Against 10,000 chats');
    for (const [index, cells] of (await measure(open, context)).entries()) rows[index].push(...cells);
  }
  return table(headings, rows);
}
