import { type ExpressionBuilder, sql } from 'kysely';
import { prepared } from '../../infra/store/prepared.ts';
import type { Db, Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import { newId } from '../../util/ids.ts';
import { RUN_PREFIX, type RunBody, type RunRow, runRows } from './run.ts';
import { nextRun } from './schedule.ts';
import { definitionOf } from './task.ts';

/** Small, since chat waits while a batch is written. */
const DUE_BATCH = 16;
/** A tenant's runs are this far apart in the queue, so that other tenants' runs fit between them. */
const SPACING_MS = 1000;

type NewRun = Pick<RunRow, 'id' | 'task_id' | 'tenant_id' | 'visitor_id' | 'due_at' | 'body' | 'created_at'>;

const insertRun = prepared((db, run: NewRun) => {
  const place = sql<number>`coalesce((
    select max(place) + ${sql.lit(SPACING_MS)} from task_runs where tenant_id = ${run.tenant_id} and place is not null
  ), ${run.created_at})`;
  const due_at = sql<number | null>`case when excluded.due_at is not null then task_runs.due_at end`;
  return db
    .insertInto('task_runs')
    .values({ ...run, status: 'queued', place, attempts: 0, unread: 0 })
    .onConflict((conflict) =>
      conflict.column('task_id').where('status', '=', sql.lit('queued')).doUpdateSet({ due_at }),
    )
    .returningAll();
});

/**
 * A task has at most one queued run, which then stands for every time that it is asked for meanwhile. Once it is asked
 * for by hand it has no due time, so that a pause leaves it in the queue.
 */
export async function queueRun(
  db: Db,
  task: Tables['tasks'],
  due_at: number | null,
  afterRestore?: boolean,
): Promise<RunRow> {
  const { id: task_id, tenant_id, visitor_id } = task;
  const body = JSON.stringify({ definition: definitionOf(task), afterRestore } satisfies RunBody);
  const run = { id: newId(RUN_PREFIX), task_id, tenant_id, visitor_id, due_at, body, created_at: Date.now() };
  return (await insertRun(db, run)).rows[0] as RunRow;
}

const advanceDueTime = prepared((db, task: { id: string; body: string; due: number | null; next: number | null }) =>
  db
    .updateTable('tasks')
    .set({ next_run_at: task.next })
    .where('id', '=', task.id)
    .where('next_run_at', '=', task.due)
    .where('body', '=', task.body),
);

/**
 * Queues a batch of due tasks, and says whether there may be more. The process that moves a task's due time on is
 * the one that queues it. The new time is in the future, so downtime of any length makes one run.
 */
export async function queueDue(store: Store): Promise<boolean> {
  const now = Date.now();
  const due = await store.db
    .selectFrom('tasks')
    .selectAll()
    .where('next_run_at', '<=', now)
    .orderBy('next_run_at')
    .limit(DUE_BATCH)
    .execute();
  if (due.length === 0) return false;
  const queue = async (db: Db) => {
    const { restored_at } = await db.selectFrom('continuity').select('restored_at').executeTakeFirstOrThrow();
    // Processes lock the rows in one order.
    for (const task of due.toSorted((a, b) => (a.id < b.id ? -1 : 1))) {
      const { id, body, next_run_at: due } = task;
      const { numAffectedRows } = await advanceDueTime(db, { id, body, due, next: nextRun(definitionOf(task), now) });
      // What fell due before a restore may have run after the backup was made.
      if (numAffectedRows) await queueRun(db, task, due, Number(due) <= restored_at || undefined);
    }
  };
  await store.transaction(queue, { guarded: true });
  return due.length === DUE_BATCH;
}

function taskIsIdle({ not, exists, selectFrom }: ExpressionBuilder<Tables, 'task_runs'>) {
  return not(
    exists(
      selectFrom('task_runs as other')
        .select('other.id')
        .whereRef('other.task_id', '=', 'task_runs.task_id')
        .where('other.status', '=', sql.lit('running')),
    ),
  );
}

const selectFirstQueued = prepared((db, { atCapacity }: { atCapacity: readonly string[] }) =>
  runRows(db, {})
    .where('place', 'is not', null)
    .$if(atCapacity.length > 0, (query) => query.where('tenant_id', 'not in', atCapacity))
    .where(taskIsIdle)
    .orderBy('place')
    .limit(1),
);

/** The first queued run whose task is not running and whose tenant is not among `atCapacity`. */
export async function firstQueued(db: Db, atCapacity: readonly string[]): Promise<RunRow | undefined> {
  return (await selectFirstQueued(db, { atCapacity })).rows[0];
}

/** A run whose lease has expired: it awaits a retry, its process died, or it has been parked for too long. */
export function firstExpired(db: Db): Promise<RunRow | undefined> {
  return runRows(db, {}).where('held_until', '<=', Date.now()).orderBy('held_until').limit(1).executeTakeFirst();
}

type Lease = Pick<RunRow, 'holder' | 'held_until' | 'attempts' | 'started_at'>;

const claimRun = prepared(
  (db, { id, was, tried, now, ...lease }: Lease & { id: string; was: RunRow['status']; tried: number; now: number }) =>
    db
      .updateTable('task_runs')
      .set({ status: 'running', place: null, ...lease })
      .where('id', '=', id)
      .where('status', '=', was)
      .where('attempts', '=', tried)
      .where((where) => where.or([taskIsIdle(where), where('status', '=', 'running').and('held_until', '<=', now)]))
      .returningAll(),
);

/** Takes a run if it is still as it was read, and no other run of its task is under way. */
export async function leaseRun(db: Db, seen: RunRow, leaseMs: number): Promise<RunRow | undefined> {
  const now = Date.now();
  const { rows } = await claimRun(db, {
    id: seen.id,
    was: seen.status,
    tried: seen.attempts,
    now,
    holder: newId('hold'),
    held_until: now + leaseMs,
    started_at: seen.started_at ?? now,
    attempts: seen.status === 'needs_approval' ? 1 : seen.attempts + 1,
  });
  return rows[0];
}

/** Changes a run only if its status and lease holder are still those in `run`. */
export function updateLeasedRun(db: Db, run: RunRow, changes: Partial<RunRow>): Promise<RunRow | undefined> {
  return db
    .updateTable('task_runs')
    .set(changes)
    .where((where) => where.and({ id: run.id, status: run.status, holder: run.holder }))
    .returningAll()
    .executeTakeFirst();
}
