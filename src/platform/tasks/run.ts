import { type PageQuery, readPage } from '../../infra/store/paging.ts';
import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Page } from '../../protocol/page.ts';
import type { Report, Run } from '../../protocol/tasks.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { notFound } from '../../util/errors.ts';
import { rfc3339 } from '../../util/time.ts';
import { EMPTY_REPORT } from './report.ts';
import type { Definition } from './task.ts';

export const RUN_PREFIX = 'run';

export type RunRow = Tables['task_runs'];

export interface RunBody extends Partial<Pick<Run, 'pending_approvals' | 'paused_task'>> {
  /** The task as it was when the run started, or else when it was queued. */
  definition?: Definition;
  report?: Report;
  /** It was due before a restore, so it may have run already. */
  afterRestore?: boolean;
}

export const bodyOf = (row: RunRow): RunBody => JSON.parse(row.body);
export const ownerOf = (row: RunRow): VisitorRef => ({ tenantId: row.tenant_id, id: row.visitor_id });

export function toRun(row: RunRow): Run {
  const { id, task_id, tenant_id, visitor_id, status } = row;
  const { definition, report, pending_approvals = [], paused_task = null } = bodyOf(row);
  return {
    id,
    task_id,
    tenant_id,
    visitor_id,
    chat_id: id,
    status,
    prompt: definition?.prompt ?? '',
    ...EMPTY_REPORT,
    ...report,
    pending_approvals,
    paused_task,
    due_at: rfc3339(row.due_at),
    created_at: rfc3339(row.created_at),
    started_at: rfc3339(row.started_at),
    finished_at: rfc3339(row.finished_at),
  };
}

export function runRows(db: Db, which: Partial<Pick<RunRow, 'id' | 'task_id' | 'tenant_id' | 'visitor_id'>>) {
  return db
    .selectFrom('task_runs')
    .selectAll()
    .where((where) => where.and(which));
}

export function findRun(db: Db, which: Pick<RunRow, 'id' | 'task_id' | 'tenant_id'>): Promise<RunRow> {
  return runRows(db, which).executeTakeFirstOrThrow(() => notFound('run'));
}

export function listRuns(db: Db, task_id: string, page: PageQuery): Promise<Page<Run>> {
  return readPage(runRows(db, { task_id }), 'id', page, toRun);
}
