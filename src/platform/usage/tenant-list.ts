import { sql } from 'kysely';
import { z } from 'zod';
import type { Db } from '../../infra/store/store.ts';
import { rfc3339, startOfMonth } from '../../util/time.ts';
import { tenantSchema, toTenant } from '../identity/tenants.ts';
import { NOTHING_SPENT, SPENDING_COLUMNS, spentIn, spentSchema } from './spending.ts';

export const tenantOrderSchema = z.enum(['id', 'last_active', 'cost', 'tokens', 'turns']);
type TenantOrder = z.output<typeof tenantOrderSchema>;

export const tenantUsageSchema = tenantSchema.omit({ instructions: true }).extend({
  last_active_at: z.iso.datetime().nullable(),
  month: spentSchema.extend({ turns: z.int() }).describe('This calendar month, in UTC.'),
});

export type TenantUsage = z.output<typeof tenantUsageSchema>;

/** Tenants with this month's usage. Every order but `id` has the largest first. */
export function tenantsBy(db: Db, order: TenantOrder) {
  const thisMonth = (value: string) => sql`case when month = ${startOfMonth()} then ${sql.raw(value)} else 0 end`;
  const tokens = thisMonth('prompt_tokens + completion_tokens');
  const largestFirst = {
    id: [],
    last_active: [sql`coalesce(last_active_at, 0)`],
    cost: [thisMonth('cost_usd'), tokens],
    tokens: [tokens],
    turns: [thisMonth('turns')],
  }[order];
  let rows = db
    .selectFrom('tenants')
    .leftJoin('tenant_totals', 'tenant_totals.tenant_id', 'tenants.id')
    .select(['id', 'name', 'suspended', 'writes_paused', 'month', 'last_active_at', 'turns', ...SPENDING_COLUMNS]);
  for (const value of largestFirst) rows = rows.orderBy(value, 'desc');
  return rows.orderBy('id');
}

type Row = Awaited<ReturnType<ReturnType<typeof tenantsBy>['execute']>>[number];

export function toTenantUsage(row: Row): TenantUsage {
  const { instructions: _, ...tenant } = toTenant({ ...row, instructions: null });
  const totals = row.month === startOfMonth() ? (row as Row & typeof NOTHING_SPENT) : { ...NOTHING_SPENT, turns: 0 };
  const month = { turns: totals.turns ?? 0, ...spentIn([totals]) };
  return { ...tenant, last_active_at: rfc3339(row.last_active_at), month };
}

export async function readCostliestTenants(db: Db, limit: number): Promise<TenantUsage[]> {
  return (await tenantsBy(db, 'cost').where('month', '=', startOfMonth()).limit(limit).execute()).map(toTenantUsage);
}
