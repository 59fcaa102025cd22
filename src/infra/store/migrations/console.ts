import { sql } from 'kysely';

export interface ConsoleTables {
  /** Sessions, and the links that have yet to become one. */
  console_passes: {
    hash: string;
    kind: 'link' | 'session';
    /** Null for the operator. */
    developer_id: string | null;
    test_tenant_id: string | null;
    expires_at: number;
  };
  /** `day` counts from 1970, in UTC. */
  playground_use: { developer_id: string; day: number; turns: number };
}

export const createConsole = [
  sql`create table console_passes (
    hash text primary key, kind text not null, developer_id text, test_tenant_id text, expires_at bigint not null)`,
  sql`create index console_passes_by_expiry on console_passes (expires_at)`,
  sql`create table playground_use (developer_id text primary key, day integer not null, turns integer not null)`,
  sql`create index audit_by_time on audit (call_id, outcome)`,
  sql`create index audit_by_tenant_and_app on audit (tenant_id, client_id, call_id) where client_id is not null`,
];
