import type { ExpressionBuilder } from 'kysely';
import type { Limits } from '../../infra/limits.ts';
import { type PageQuery, readPage } from '../../infra/store/paging.ts';
import { type Db, durably, type Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Page } from '../../protocol/page.ts';
import type { Task } from '../../protocol/tasks.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { notFound, TurnpikeError } from '../../util/errors.ts';
import { newId } from '../../util/ids.ts';
import { type IfUnchanged, requireUnchanged } from '../../util/unchanged.ts';
import { ensureTenant } from '../identity/tenants.ts';
import { pauseTasks } from './pause.ts';
import { checkSchedule, nextRun } from './schedule.ts';
import { changed, type Definition, definitionOf, type NewTask, type TaskChanges, toTask } from './task.ts';

/** Whose tasks may be touched: a whole tenant's for the host, and their own for a visitor. */
export interface Scope {
  tenant_id: string;
  visitor_id?: string;
}

export const scopeOf = ({ tenantId, id }: VisitorRef) => ({ tenant_id: tenantId, visitor_id: id });

const within = (db: Db, scope: Scope) => db.selectFrom('tasks').where((where) => where.and(scope));

const SCHEDULE_FIELDS = ['cron', 'run_at', 'timezone'] as const;

/** A task that has run once counts towards no limit. A visitor's latest such tasks are kept. */
const isOver = (where: ExpressionBuilder<Tables, 'tasks'>) =>
  where('next_run_at', 'is', null).and('paused_reason', 'is', null);

/** Changes a task on behalf of one of its runs, unless it has been deleted or given another prompt since. */
export async function amendTask(
  db: Db,
  id: string,
  prompt: string,
  amend: (before: Definition) => Partial<Definition>,
): Promise<void> {
  const update = db.updateTable('tasks').where('id', '=', id);
  // Writing first locks the row against other edits.
  const row = await update.set({ id }).returning('body').executeTakeFirst();
  const before = row && definitionOf(row);
  if (before?.prompt === prompt) await update.set({ body: JSON.stringify({ ...before, ...amend(before) }) }).execute();
}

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

  /** Refuses what `create` would refuse, and returns what it would store. */
  async check(tenant_id: string, { visitor_id, ...given }: NewTask, db: Db = this.#store.db): Promise<Definition> {
    const { minIntervalMs, perVisitor, perTenant } = this.#limits;
    const definition = checkSchedule(given, minIntervalMs);
    const bounds: [Scope, number, string][] = [
      [{ tenant_id, visitor_id }, perVisitor, 'user'],
      [{ tenant_id }, perTenant, 'account'],
    ];
    for (const [scope, limit, who] of bounds) {
      const last = within(db, scope)
        .select('id')
        .where((where) => where.not(isOver(where)))
        .limit(1);
      if (!(await last.offset(limit - 1).executeTakeFirst())) continue;
      throw new TurnpikeError(
        'too_many_tasks',
        `This ${who} has ${limit} tasks, which is the limit. Delete one first.`,
      );
    }
    return definition;
  }

  create(tenant_id: string, task: NewTask & Pick<Definition, 'approved'>): Promise<Task> {
    const { visitor_id } = task;
    return this.#store.transaction(async (db) => {
      await ensureTenant(db, tenant_id);
      const definition = await this.check(tenant_id, task, db);
      const over = within(db, { tenant_id, visitor_id }).select('id').where(isOver);
      const latest = over.orderBy('id', 'desc').limit(this.#limits.perVisitor);
      await db.deleteFrom('tasks').where('id', 'in', over).where('id', 'not in', latest).execute();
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

  update(scope: Scope, id: string, { paused, ...changes }: TaskChanges, expected?: IfUnchanged): Promise<Task> {
    const byVisitor = scope.visitor_id !== undefined;
    const change = async (db: Db) => {
      const now = Date.now();
      const update = db.updateTable('tasks').where((where) => where.and({ ...scope, id }));
      // Writing first locks the row against the scheduler and other edits.
      const row = await update
        .set({ updated_at: now })
        .returningAll()
        .executeTakeFirstOrThrow(() => notFound('task'));
      requireUnchanged(toTask(row), expected, { paused, ...changes });
      const resumes = paused === false && row.paused_reason !== null;
      if (resumes && byVisitor && row.paused_reason === 'by_host') {
        throw new TurnpikeError('forbidden', 'The product has paused this task, and only it can resume it.');
      }
      const before = definitionOf(row);
      const edited = changed(before, changes);
      const isRescheduled = changes.cron !== undefined || changes.run_at !== undefined;
      const after = isRescheduled ? checkSchedule(edited, this.#limits.minIntervalMs) : edited;
      // A due time that has just passed survives an edit of anything but the schedule.
      const moved =
        row.paused_reason === null &&
        SCHEDULE_FIELDS.some((field) => (after[field] ?? null) !== (before[field] ?? null));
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
