import { type Kysely, sql } from 'kysely';

export async function indexOpenCalls(db: Kysely<unknown>): Promise<void> {
  await sql`create index audit_under_way on audit (tenant_id) where outcome in ('new', 'sent')`.execute(db);
}
