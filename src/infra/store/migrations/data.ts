import { type Kysely, sql } from 'kysely';

export async function prepareErasure(db: Kysely<unknown>): Promise<void> {
  await sql`alter table visitors add column generation bigint not null default 0`.execute(db);
  await sql`create index audit_by_visitor on audit (tenant_id, visitor_id, call_id)`.execute(db);
}
