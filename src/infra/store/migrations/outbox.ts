import { sql } from 'kysely';

export interface OutboxTables {
  outbox: {
    id: string;
    tenant_id: string;
    /** `<kind>` or `<kind>:<which>`. The kind selects the `WebhookSigner`. */
    recipient: string;
    body: string;
    attempts: number;
    /** During an attempt, the end of its lease. Null once the message has been given up. */
    next_attempt_at: number | null;
    last_error: string | null;
    created_at: number;
  };
}

export const createOutbox = [
  sql`create table outbox (
    id text primary key, tenant_id text not null, recipient text not null, body text not null,
    attempts integer not null, next_attempt_at bigint, last_error text, created_at bigint not null)`,
  sql`create index outbox_due on outbox (next_attempt_at, recipient, id) where next_attempt_at is not null`,
  sql`create index outbox_by_recipient on outbox (recipient, next_attempt_at)`,
];
