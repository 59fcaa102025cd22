import { sql } from 'kysely';

export const prepareErasure = [
  sql`alter table visitors add column generation bigint not null default 0`,
  sql`create index audit_by_visitor on audit (tenant_id, visitor_id, call_id)`,
];
