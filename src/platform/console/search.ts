import { type RawBuilder, type SelectQueryBuilder, sql } from 'kysely';
import { z } from 'zod';
import { pageQuerySchema } from '../../infra/store/paging.ts';
import type { Db } from '../../infra/store/store.ts';
import type { Page } from '../../protocol/page.ts';
import { tenantIdSchema } from '../../protocol/visitor.ts';
import { fold } from '../../util/text.ts';
import { identifier, orAbsent } from '../../util/validation.ts';
import { appSchema, type RegisteredApp, toApp } from '../apps/app.ts';
import { appRows } from '../apps/rows.ts';
import { type TenantUsage, tenantOrderSchema, tenantsBy, toTenantUsage } from '../usage/tenant-list.ts';

/** A cursor is the number of matches before the page, since a list can be sorted by a figure that changes. */
export const textSearchSchema = pageQuerySchema.extend({
  text: orAbsent(z.string().trim().pipe(identifier(256))),
  cursor: z.coerce.number().int().min(0).max(10_000_000).default(0),
});
export const tenantSearchSchema = textSearchSchema.extend({ sort: tenantOrderSchema.default('id') });
export const appSearchSchema = textSearchSchema.extend({ status: appSchema.shape.status.optional() });
export const visitorSearchSchema = textSearchSchema.extend({ tenant_id: tenantIdSchema });

type Search = z.output<typeof textSearchSchema>;
type Named = Record<string, unknown>;

const MAX_TOOL_NAMES = 2_000;
const MAX_APPS_MATCHED = 100;

/** The databases can fold only ASCII alike, so any other text counts as a match until `fold` has seen it. */
function mayContain(columns: string[], text: string): RawBuilder<boolean> {
  const pattern = `%${text.replace(/[!%_]/g, '!$&')}%`;
  const tests = columns
    .map(sql.ref)
    .map((column) => sql`lower(${column}) like ${pattern} escape '!' or octet_length(${column}) > length(${column})`);
  return sql<boolean>`(${sql.join(tests, sql` or `)})`;
}

/** One page of the sorted `rows` that have the text in one of `columns`, or for which `orElse` holds. */
async function searchPage<Database, Table extends keyof Database, Row extends Named, Item>(
  rows: SelectQueryBuilder<Database, Table, Row>,
  columns: string[],
  { text, cursor, limit }: Search,
  toItem: (row: Row) => Item,
  orElse: RawBuilder<boolean> = sql<boolean>`1 = 0`,
): Promise<Page<Item>> {
  const end = cursor + limit;
  const toPage = (found: Row[]) => ({
    data: found.slice(0, limit).map(toItem),
    next_cursor: found.length > limit ? String(end) : null,
  });
  if (text === undefined)
    return toPage(
      await rows
        .limit(limit + 1)
        .offset(cursor)
        .execute(),
    );

  const wanted = fold(text);
  const candidates = rows
    .select(orElse.as('or_else'))
    .where(sql<boolean>`(${mayContain(columns, wanted)} or ${orElse})`);
  const matches = (row: Named) => row.or_else || columns.some((name) => fold(String(row[name] ?? '')).includes(wanted));
  for (let size = 4 * end; ; size *= 20) {
    const read = (await candidates.limit(size).execute()) as unknown as Row[];
    const found = read.filter(matches);
    if (found.length > end || read.length < size) return toPage(found.slice(cursor));
  }
}

/** By id, by name, or by the name of an app that it has installed. */
export async function searchTenants(db: Db, search: z.output<typeof tenantSearchSchema>): Promise<Page<TenantUsage>> {
  const names = appRows(db).clearSelect().select(['client_id', 'name']).orderBy('client_id');
  const apps =
    search.text &&
    (await searchPage(names, ['name'], { ...search, cursor: 0, limit: MAX_APPS_MATCHED }, (app) => app.client_id));
  const hasApp =
    apps && apps.data.length > 0
      ? sql<boolean>`(tenants.id in (select tenant_id from installations where client_id in (${sql.join(apps.data)})))`
      : undefined;
  return searchPage(tenantsBy(db, search.sort), ['id', 'name'], search, toTenantUsage, hasApp);
}

export function searchApps(db: Db, search: z.output<typeof appSearchSchema>): Promise<Page<RegisteredApp>> {
  const rows = appRows(db)
    .where((where) => where.and({ status: search.status }))
    .orderBy('client_id', 'desc');
  return searchPage(rows, ['name', 'slug', 'client_id', 'developer_id'], search, toApp);
}

export function searchVisitors(db: Db, search: z.output<typeof visitorSearchSchema>): Promise<Page<{ id: string }>> {
  const rows = db.selectFrom('visitors').select('id').where('tenant_id', '=', search.tenant_id).orderBy('id');
  return searchPage(rows, ['id'], search, ({ id }) => ({ id }));
}

/** The tools in the audit record. The query jumps from each name to the next in the index, and reads no calls. */
export function searchTools(db: Db, search: Search): Promise<Page<{ id: string }>> {
  const names = sql<{ id: string }>`(
    with recursive names (id) as (
      select min(tool) from audit where tool is not null
      union all select (select min(tool) from audit where tool > names.id) from names where id is not null)
    select id from names where id is not null limit ${MAX_TOOL_NAMES})`;
  return searchPage(db.selectFrom(names.as('tools')).select('id').orderBy('id'), ['id'], search, ({ id }) => ({ id }));
}
