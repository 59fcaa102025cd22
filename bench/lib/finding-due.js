// Through the API, a search that grew with the table would hide behind the cost of the runs. So this calls it directly.
import { strictEqual } from 'node:assert';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openSqlite } from '../../dist/src/infra/store/sqlite.js';
import { firstExpired, firstQueued, queueDue } from '../../dist/src/platform/tasks/queue.js';
import { interleave } from './measure.js';
import { figure, ratio, spread, table } from './report.js';
import { withStage } from './stage.js';

const DUE = 200;
const BATCH = 500;
const BODY = JSON.stringify({ prompt: 'Hello', cron: '0 0 29 2 *', timezone: 'UTC', tools: [] });

async function storeWith(count) {
  const folder = await mkdtemp(join(tmpdir(), 'turnpike-bench-'));
  const store = await openSqlite(folder, console);
  const later = Date.now() + 86_400_000;
  const task = (index) => ({
    id: `task_${index}`,
    tenant_id: `tenant-${index}`,
    visitor_id: 'owner',
    body: BODY,
    next_run_at: later + index,
    failures: 0,
    created_at: 0,
    updated_at: 0,
  });
  for (let start = 0; start < count; start += BATCH) {
    const rows = Array.from({ length: BATCH }, (_, offset) => task(start + offset));
    await store.db.insertInto('tasks').values(rows).execute();
  }
  return { store, count, stop: () => store.close().then(() => rm(folder, { recursive: true })) };
}

/** Makes tasks from all over the table due. Resolves to the CPU µs that it takes to find and queue each. */
async function findDue({ store, count }) {
  const ids = Array.from({ length: DUE }, (_, index) => `task_${(index * count) / DUE}`);
  await store.db.updateTable('tasks').set({ next_run_at: 1 }).where('id', 'in', ids).execute();
  const before = process.cpuUsage();
  while (await queueDue(store));
  await Promise.all([firstExpired(store.db), firstQueued(store.db, [])]);
  const { user, system } = process.cpuUsage(before);
  strictEqual((await store.db.deleteFrom('task_runs').executeTakeFirst()).numDeletedRows, BigInt(DUE));
  return (user + system) / DUE;
}

export const findingTable = (count) =>
  withStage(async (keep) => {
    const stores = [await keep(storeWith(count)), await keep(storeWith(10 * count))];
    await interleave(stores, 5, findDue);
    const samples = await interleave(stores, 9, findDue);
    return table(
      ['Tasks stored', 'CPU µs to find and queue a due one', 'Times the first'],
      stores.map(({ count }, index) => [figure(count), spread(samples[index]), ratio(samples[index], samples[0])]),
    );
  });
