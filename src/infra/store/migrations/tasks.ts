import { sql } from 'kysely';

export interface TaskTables {
  tasks: {
    id: string;
    tenant_id: string;
    visitor_id: string;
    /** Prompt, cron, time zone and tools. */
    body: string;
    /** Null while it is paused, and once its schedule has run out. */
    next_run_at: number | null;
    paused_reason: string | null;
    /** Failed runs in a row. */
    failures: number;
    /** The error of the last failed run. */
    last_error: string | null;
    created_at: number;
    updated_at: number;
  };
  task_runs: {
    /** Also the id of its chat. */
    id: string;
    task_id: string;
    tenant_id: string;
    visitor_id: string;
    status: 'queued' | 'running' | 'completed' | 'needs_approval' | 'failed';
    /** The due time that it is for. Null if it was asked for by hand. */
    due_at: number | null;
    /** The run's position while it is queued. The lowest goes first. */
    place: number | null;
    holder: string | null;
    /** When a running run counts as abandoned, or a parked one as expired. Otherwise null. */
    held_until: number | null;
    attempts: number;
    /** The task's definition and the run's report, as JSON. */
    body: string;
    unread: number;
    created_at: number;
    started_at: number | null;
    finished_at: number | null;
  };
}

export const createTasks = [
  sql`create table tasks (
    id text primary key, tenant_id text not null, visitor_id text not null, body text not null,
    next_run_at bigint, paused_reason text, failures integer not null, last_error text,
    created_at bigint not null, updated_at bigint not null)`,
  sql`create index tasks_due on tasks (next_run_at) where next_run_at is not null`,
  sql`create index tasks_by_owner on tasks (tenant_id, visitor_id, id)`,
  sql`create table task_runs (
    id text primary key, task_id text not null, tenant_id text not null, visitor_id text not null,
    status text not null, due_at bigint, place bigint, holder text, held_until bigint, attempts integer not null,
    body text not null, unread integer not null, created_at bigint not null, started_at bigint, finished_at bigint)`,
  sql`create index runs_by_task on task_runs (task_id, id)`,
  sql`create index runs_by_owner on task_runs (tenant_id, visitor_id, id)`,
  sql`create index runs_unread on task_runs (tenant_id, visitor_id, unread) where unread = 1`,
  sql`create index runs_in_line on task_runs (place) where place is not null`,
  sql`create index runs_in_line_by_tenant on task_runs (tenant_id, place) where place is not null`,
  sql`create index runs_held on task_runs (held_until) where held_until is not null`,
  sql`create unique index one_queued_run on task_runs (task_id) where status = 'queued'`,
  sql`create unique index one_running_run on task_runs (task_id) where status = 'running'`,
];
