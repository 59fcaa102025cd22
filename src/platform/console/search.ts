import { sql } from 'kysely';
import { z } from 'zod';
import { pageQuerySchema, readPage } from '../../infra/store/paging.ts';
import type { Db, Store } from '../../infra/store/store.ts';
import type { Page } from '../../protocol/page.ts';
import { identifier, orAbsent } from '../../util/validation.ts';
import { appSchema, type RegisteredApp, toApp } from '../apps/app.ts';
import { appRows } from '../apps/rows.ts';
import { type Tenant, toTenant } from '../identity/tenants.ts';

export const tenantSearchSchema = pageQuerySchema.extend({ text: orAbsent(z.string().trim().pipe(identifier(256))) });
export const appSearchSchema = tenantSearchSchema.extend({ status: appSchema.shape.status.optional() });

function anyContains(columns: string[], text: string | undefined) {
  if (text === undefined) return sql<boolean>`1 = 1`;
  const pattern = `%${text.replace(/[!%_]/g, '!$&')}%`;
  const tests = columns.map((column) => sql`lower(${sql.ref(column)}) like lower(${pattern}) escape '!'`);
  return sql<boolean>`(${sql.join(tests, sql` or `)})`;
}

export function searchTenants(store: Store, search: z.output<typeof tenantSearchSchema>): Promise<Page<Tenant>> {
  const rows = store.db.selectFrom('tenants').selectAll();
  return readPage(rows.where(anyContains(['id', 'name'], search.text)), 'id', search, toTenant, 'asc');
}

export function searchApps(db: Db, search: z.output<typeof appSearchSchema>): Promise<Page<RegisteredApp>> {
  const rows = appRows(db)
    .where(anyContains(['name', 'slug', 'client_id', 'developer_id'], search.text))
    .where((where) => where.and({ status: search.status }));
  return readPage(rows, 'client_id', search, toApp);
}
