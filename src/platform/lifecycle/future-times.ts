import type { Limits } from '../../infra/limits.ts';
import type { Db } from '../../infra/store/store.ts';
import { HOUR_MS } from '../../util/time.ts';
import { nextRun } from '../tasks/schedule.ts';
import { definitionOf } from '../tasks/task.ts';
import { type Column, scan, type Table, untyped } from './scan.ts';

const ROWS_PER_PAGE = 5000;

/** After the clock has gone back, brings each stored time as near as it would be had it been written just now. */
export async function pullBackFutureTimes(db: Db, limits: Limits): Promise<void> {
  const now = Date.now();
  function cap<T extends Table>(table: T, column: Column<T>, aheadMs: number, only: Record<string, string> = {}) {
    return untyped(db)
      .updateTable(table as string)
      .set({ [column]: now + aheadMs })
      .where(column as string, '>', now + aheadMs)
      .where((where) => where.and(only))
      .execute();
  }
  const leases = scan(db, 'chats', {
    key: ['key'],
    columns: ['held_until'],
    only: (chat) => chat.held_until > now + limits.leaseMs,
    pageRows: ROWS_PER_PAGE,
  });
  for await (const chats of leases)
    for (const { key } of chats) await cap('chats', 'held_until', limits.leaseMs, { key });
  await cap('task_runs', 'held_until', limits.leaseMs, { status: 'running' });
  await cap('replicas', 'held_until', limits.leaseMs);
  await cap('outbox', 'next_attempt_at', 2 * limits.webhooks.timeoutMs);
  await cap('console_passes', 'expires_at', limits.console.linkMs, { kind: 'link' });
  await cap('console_passes', 'expires_at', limits.console.sessionMs);
  // Nothing that OAuth issues with an expiry lasts longer than an hour.
  await cap('oauth_access_tokens', 'expires_at', HOUR_MS);
  await cap('oauth_tickets', 'expires_at', HOUR_MS);
  await cap('rate_counts', 'expires_at', 0);
  await cap('relayed', 'created_at', 0);
  await cap('continuity', 'restored_at', 0);
  // A brake stops the turns that began before it was sent, which would now be every new one.
  await db.deleteFrom('signals').where('created_at', '>', Date.now()).execute();
  await rescheduleKeys(db, now, limits.keyLeadMs);
  await rescheduleTasks(db, now);
}

/** The oldest key signs until the next one's time, which is at most the lead away. The keys keep their order. */
async function rescheduleKeys(db: Db, now: number, leadMs: number): Promise<void> {
  const keys = await db.selectFrom('signing_keys').select(['kid', 'signs_from']).orderBy('signs_from').execute();
  for (const [index, { kid, signs_from }] of keys.entries()) {
    const latest = index === 0 ? 0 : now + leadMs + index;
    if (signs_from <= Math.max(now, latest)) continue;
    await db.updateTable('signing_keys').set({ signs_from: latest }).where('kid', '=', kid).execute();
  }
}

/** A time for which a task has run already, while the clock was ahead, is passed over. */
async function rescheduleTasks(db: Db, now: number): Promise<void> {
  for await (const tasks of scan(db, 'tasks', { key: ['id'], columns: ['body', 'next_run_at'] })) {
    for (const { id, body, next_run_at } of tasks) {
      const schedule = definitionOf({ body });
      let next = nextRun(schedule, now);
      if (next_run_at === null || next === null || next >= next_run_at) continue;
      const early = await db
        .selectFrom('task_runs')
        .select('due_at')
        .where('task_id', '=', id)
        .where('due_at', '>', now)
        .execute();
      const done = new Set(early.map(({ due_at }) => due_at));
      while (next !== null && done.has(next)) next = nextRun(schedule, next);
      await db
        .updateTable('tasks')
        .set({ next_run_at: next })
        .where((where) => where.and({ id, body, next_run_at }))
        .execute();
    }
  }
}
