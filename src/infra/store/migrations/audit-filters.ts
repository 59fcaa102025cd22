import { PostgresAdapter, type QueryExecutorProvider, sql } from 'kysely';

function fillTools(db: QueryExecutorProvider): Promise<unknown> {
  // PostgreSQL refuses to parse JSON that escapes a NUL, as arguments may. The tool comes before them in the body.
  const tool =
    db.getExecutor().adapter instanceof PostgresAdapter
      ? sql`substring(body from '"tool":"([^"]*)"')`
      : sql`body ->> 'tool'`;
  return sql`update audit set tool = ${tool} where tool is null and body like '%,"source":{%'`.execute(db);
}

export const indexAuditFilters = [
  sql`drop index audit_by_tenant_and_app`,
  { execute: fillTools },
  sql`create index audit_of_tool on audit (tool, call_id) where tool is not null`,
  sql`create index audit_of_visitor on audit (visitor_id, call_id)`,
  sql`create index audit_not_ok on audit (outcome, call_id, tool, tenant_id) where outcome <> 'ok'`,
];
