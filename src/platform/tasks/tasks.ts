import type { Limits } from '../../infra/limits.ts';
import { type PageQuery, readPage } from '../../infra/store/paging.ts';
import { type Db, durably, type Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Page } from '../../protocol/page.ts';
import type { Task } from '../../protocol/tasks.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { notFound, TurnpikeError } from '../../util/errors.ts';
import { newId } from '../../util/ids.ts';
import { ensureTenant } from '../identity/tenants.ts';
import { pauseTasks } from './pause.ts';
import { checkCron, nextRun } from './schedule.ts';
import { definitionOf, type NewTask, type TaskChanges, toTask } from './task.ts';

/** Whose tasks may be touched: a whole tenant's for the host, and their own for a visitor. */
export interface Scope {
  tenant_id: string;
  visitor_id?: string;
}

export const scopeOf = ({ tenantId, id }: VisitorRef) => ({ tenant_id: tenantId, visitor_id: id });

const within = (db: Db, scope: Scope) => db.selectFrom('tasks').where((where) => where.and(scope));

export function findTask(db: Db, scope: Scope, id: string): Promise<Tables['tasks']> {
  return within(db, scope)
    .selectAll()
    .where('id', '=', id)
    .executeTakeFirstOrThrow(() => notFound('task'));
}

/** The stored tasks. A row is the only timer that a task has, so an edit leaves none behind. */
export class Tasks {
  readonly #store: Store;
  readonly #limits: Limits['tasks'];

  constructor(store: Store, limits: Limits['tasks']) {
    this.#store = store;
    this.#limits = limits;
  }

  /** Refuses what `create` would refuse. */
  async check(tenant_id: string, { visitor_id, cron }: NewTask, db: Db = this.#store.db): Promise<void> {
    const { minIntervalMs, perVisitor, perTenant } = this.#limits;
    checkCron(cron, minIntervalMs);
    const bounds: [Scope, number, string][] = [
      [{ tenant_id, visitor_id }, perVisitor, 'user'],
      [{ tenant_id }, perTenant, 'account'],
    ];
    for (const [scope, limit, who] of bounds) {
      const last = within(db, scope).select('id').limit(1);
      if (!(await last.offset(limit - 1).executeTakeFirst())) continue;
      throw new TurnpikeError(
        'too_many_tasks',
        `This ${who} has ${limit} tasks, which is the limit. Delete one first.`,
      );
    }
  }

  create(tenant_id: string, task: NewTask): Promise<Task> {
    const { visitor_id, ...definition } = task;
    return this.#store.transaction(async (db) => {
      await ensureTenant(db, tenant_id);
      await this.check(tenant_id, task, db);
      const now = Date.now();
      const row = {
        id: newId('task'),
        tenant_id,
        visitor_id,
        body: JSON.stringify(definition),
        next_run_at: nextRun(definition, now),
        paused_reason: null,
        failures: 0,
        last_error: null,
        created_at: now,
        updated_at: now,
      };
      await db.insertInto('tasks').values(row).execute();
      return toTask(row);
    });
  }

  async read(scope: Scope, id: string): Promise<Task> {
    return toTask(await findTask(this.#store.db, scope, id));
  }

  list(scope: Scope, page: PageQuery): Promise<Page<Task>> {
    return readPage(within(this.#store.db, scope).selectAll(), 'id', page, toTask);
  }

  update(scope: Scope, id: string, { paused, ...changes }: TaskChanges): Promise<Task> {
    if (changes.cron !== undefined) checkCron(changes.cron, this.#limits.minIntervalMs);
    const byVisitor = scope.visitor_id !== undefined;
    const change = async (db: Db) => {
      const now = Date.now();
      const update = db.updateTable('tasks').where((where) => where.and({ ...scope, id }));
      // Writing first locks the row against the scheduler and other edits.
      const row = await update
        .set({ updated_at: now })
        .returningAll()
        .executeTakeFirstOrThrow(() => notFound('task'));
      const resumes = paused === false && row.paused_reason !== null;
      if (resumes && byVisitor && row.paused_reason === 'by_host') {
        throw new TurnpikeError('forbidden', 'The product has paused this task, and only it can resume it.');
      }
      const before = definitionOf(row);
      const after = { ...before, ...changes };
      // A due time that has just passed survives an edit of anything but the schedule.
      const moved = row.paused_reason === null && (after.cron !== before.cron || after.timezone !== before.timezone);
      await update
        .set({
          body: JSON.stringify(after),
          ...((resumes || moved) && { next_run_at: nextRun(after, now) }),
          ...(resumes && { paused_reason: null, failures: 0 }),
          // The host's pause replaces any other, since the visitor could lift those.
          ...(paused && !byVisitor && { paused_reason: null }),
        })
        .execute();
      if (paused) await pauseTasks(db, { id }, byVisitor ? 'by_visitor' : 'by_host');
      return toTask(await findTask(db, scope, id));
    };
    return durably(this.#store, change);
  }

  /** Runs that have started stay in their owner's inbox. */
  async delete(scope: Scope, id: string): Promise<void> {
    const remove = async (db: Db) => {
      await findTask(db, scope, id);
      await db.deleteFrom('tasks').where('id', '=', id).execute();
      await db.deleteFrom('task_runs').where('task_id', '=', id).where('status', '=', 'queued').execute();
    };
    await durably(this.#store, remove);
  }
}
