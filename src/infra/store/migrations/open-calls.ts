import { sql } from 'kysely';

export const indexOpenCalls = [sql`create index audit_under_way on audit (tenant_id) where outcome in ('new', 'sent')`];
