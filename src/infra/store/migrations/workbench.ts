import { sql } from 'kysely';

export interface WorkbenchTables {
  /** The latest attempts to deliver a webhook to each app. */
  app_deliveries: { id: string; client_id: string; body: string; created_at: number };
}

export const createWorkbench = [
  sql`alter table apps add column review_summary text`,
  sql`alter table apps add column status_reason text`,
  sql`create table app_deliveries (
    id text primary key, client_id text not null, body text not null, created_at bigint not null)`,
  sql`create index app_deliveries_by_app on app_deliveries (client_id, created_at, id)`,
];
