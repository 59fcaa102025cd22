import { z } from 'zod';
import { type PageQuery, readPage } from '../../infra/store/paging.ts';
import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Page } from '../../protocol/page.ts';
import { visitorIdSchema } from '../../protocol/visitor.ts';
import { groupBy } from '../../util/group.ts';
import { DAY_MS, rfc3339, startOf } from '../../util/time.ts';
import { EVERYONE } from './ledger-rows.ts';
import { spentIn, spentSchema } from './spending.ts';

const DEFAULT_DAYS = 30;

export const daySchema = z.iso.date('must be a date, such as 2027-01-31');

export const usageQuerySchema = z.strictObject({
  since: daySchema.optional().describe(`The first day, in UTC. The default gives ${DEFAULT_DAYS} days.`),
  visitor_id: visitorIdSchema.optional(),
});

const countsSchema = spentSchema.extend({ turns: z.int() });

export const dayUsageSchema = countsSchema.extend({
  day: z.iso.date(),
  visitor_id: z.string().optional(),
  models: z.array(countsSchema.extend({ model: z.string().nullable().describe('Null if it was not recorded.') })),
});

export type DayUsage = z.output<typeof dayUsageSchema>;

type Row = Tables['usage'];

const countsOf = (rows: Row[]) => ({ turns: rows.reduce((sum, { turns }) => sum + turns, 0), ...spentIn(rows) });

/** `rows` are those of one visitor on one day. */
function toDayUsage(rows: Row[]): DayUsage {
  const { day, visitor_id } = rows[0] as Row;
  const models = rows.map((row) => ({ model: row.model || null, ...countsOf([row]) }));
  return { day: rfc3339(day).slice(0, 10), visitor_id: visitor_id || undefined, ...countsOf(rows), models };
}

const rowsOf = (db: Db, tenantId: string) => db.selectFrom('usage').where('tenant_id', '=', tenantId);

/** The days on which a tenant, or one of its visitors, used the assistant. Oldest first. */
export async function readUsage(
  db: Db,
  tenantId: string,
  query: z.output<typeof usageQuerySchema>,
): Promise<DayUsage[]> {
  const rows = await rowsOf(db, tenantId)
    .selectAll()
    .where('visitor_id', '=', query.visitor_id ?? EVERYONE)
    .where('day', '>=', query.since ? Date.parse(query.since) : startOf(DAY_MS) - (DEFAULT_DAYS - 1) * DAY_MS)
    .orderBy('day')
    .orderBy('model')
    .execute();
  return [...groupBy(rows, ({ day }) => day).values()].map(toDayUsage);
}

export async function listVisitorUsage(
  db: Db,
  tenantId: string,
  query: PageQuery & { day?: string },
): Promise<Page<DayUsage>> {
  const ofDay = rowsOf(db, tenantId).where('day', '=', query.day ? Date.parse(query.day) : startOf(DAY_MS));
  const visitors = ofDay.select('visitor_id').distinct().where('visitor_id', '>', EVERYONE);
  const { data: ids, next_cursor } = await readPage(visitors, 'visitor_id', query, (row) => row.visitor_id, 'asc');
  if (ids.length === 0) return { data: [], next_cursor };
  const rows = await ofDay.selectAll().where('visitor_id', 'in', ids).orderBy('visitor_id').orderBy('model').execute();
  return { data: [...groupBy(rows, (row) => row.visitor_id).values()].map(toDayUsage), next_cursor };
}
