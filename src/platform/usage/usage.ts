import { z } from 'zod';
import { type PageQuery, readPage } from '../../infra/store/paging.ts';
import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Page } from '../../protocol/page.ts';
import { visitorIdSchema } from '../../protocol/visitor.ts';
import { DAY_MS, rfc3339, startOf } from '../../util/time.ts';
import { EVERYONE } from './ledger.ts';

const DEFAULT_DAYS = 30;

export const daySchema = z.iso.date('must be a date, such as 2027-01-31');

export const usageQuerySchema = z.strictObject({
  since: daySchema.optional().describe(`The first day, in UTC. The default gives ${DEFAULT_DAYS} days.`),
  visitor_id: visitorIdSchema.optional(),
});

export const dayUsageSchema = z.object({
  day: z.iso.date(),
  visitor_id: z.string().optional(),
  turns: z.int(),
  prompt_tokens: z.int(),
  completion_tokens: z.int(),
  cached_tokens: z.int().describe('The part of prompt_tokens that the provider read from its cache.'),
});

export type DayUsage = z.output<typeof dayUsageSchema>;

function toDayUsage({ tenant_id: _, visitor_id, day, ...counts }: Tables['usage']): DayUsage {
  return { day: rfc3339(day).slice(0, 10), visitor_id: visitor_id || undefined, ...counts };
}

const rowsOf = (db: Db, tenantId: string) => db.selectFrom('usage').selectAll().where('tenant_id', '=', tenantId);

/** The days on which a tenant, or one of its visitors, used the assistant. Oldest first. */
export async function readUsage(
  db: Db,
  tenantId: string,
  query: z.output<typeof usageQuerySchema>,
): Promise<DayUsage[]> {
  const rows = await rowsOf(db, tenantId)
    .where('visitor_id', '=', query.visitor_id ?? EVERYONE)
    .where('day', '>=', query.since ? Date.parse(query.since) : startOf(DAY_MS) - (DEFAULT_DAYS - 1) * DAY_MS)
    .orderBy('day')
    .execute();
  return rows.map(toDayUsage);
}

export function listVisitorUsage(
  db: Db,
  tenantId: string,
  query: PageQuery & { day?: string },
): Promise<Page<DayUsage>> {
  const rows = rowsOf(db, tenantId)
    .where('visitor_id', '>', EVERYONE)
    .where('day', '=', query.day ? Date.parse(query.day) : startOf(DAY_MS));
  return readPage(rows, 'visitor_id', query, toDayUsage, 'asc');
}
