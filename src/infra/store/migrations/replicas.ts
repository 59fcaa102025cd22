import { sql } from 'kysely';

/** What processes tell each other. No row is needed for more than minutes. */
export interface ReplicaTables {
  signals: { id: string; body: string; created_at: number };
  /** The events of a turn that is read through another process. */
  relayed: { message_id: string; seq: number; chat_key: string; body: string; created_at: number };
  rate_counts: { key: string; count: number; expires_at: number };
}

export const createReplicas = [
  sql`create table signals (id text primary key, body text not null, created_at bigint not null)`,
  sql`create table relayed (
    message_id text not null, seq integer not null, chat_key text not null, body text not null,
    created_at bigint not null, primary key (message_id, seq))`,
  sql`create table rate_counts (key text primary key, count bigint not null, expires_at bigint not null)`,
];
