import { sql } from 'kysely';
import { z } from 'zod';
import { auditRows } from '../../agent/chats/audit-list.ts';
import type { Db } from '../../infra/store/store.ts';
import { earliestId } from '../../util/ids.ts';
import { rfc3339 } from '../../util/time.ts';
import { type Period, startOfPeriod } from './activity.ts';
import { problemSchema, readProblems } from './problems.ts';
import { spendingSums, spentIn, spentSchema } from './spending.ts';
import { readCostliestTenants, tenantUsageSchema } from './tenant-list.ts';

const TOP = 5;
/** Bounds the work during an outage, in which every call may fail. */
const FAILURES_COUNTED = 20_000;

export const overviewSchema = spentSchema.extend({
  since: z.iso.datetime(),
  conversations: z.int().describe('Those that began in the period.'),
  ratings: z.object({ up: z.int(), down: z.int() }),
  models: z.array(spentSchema.extend({ model: z.string() })),
  problems: z.array(problemSchema),
  failing_tools: z.array(z.object({ tool: z.string(), failed: z.int(), unknown: z.int(), tenants: z.int() })),
  costliest_tenants: z.array(tenantUsageSchema).describe('In this calendar month, whatever the period.'),
});

export type Overview = z.output<typeof overviewSchema>;

/** A call counts if it failed or its outcome is unknown. */
function readFailingTools(db: Db, since: number): Promise<Overview['failing_tools']> {
  const latest = (outcome: 'failed' | 'unknown') =>
    auditRows(db, { outcome }, ['outcome'])
      .select(['tool', 'tenant_id', 'outcome'])
      .where('call_id', '>=', earliestId('call', since))
      .orderBy('call_id', 'desc')
      .limit(FAILURES_COUNTED);
  const all = (outcome: 'failed' | 'unknown') => db.selectFrom(latest(outcome).as('latest')).selectAll();
  return db
    .selectFrom(all('failed').unionAll(all('unknown')).as('failures'))
    .select(({ fn }) => [
      sql<string>`tool`.as('tool'),
      fn.countAll<number>().filterWhere('outcome', '=', 'failed').as('failed'),
      fn.countAll<number>().filterWhere('outcome', '=', 'unknown').as('unknown'),
      fn.count<number>('tenant_id').distinct().as('tenants'),
    ])
    .where('tool', 'is not', null)
    .groupBy('tool')
    .orderBy(sql`count(*)`, 'desc')
    .orderBy('tool')
    .limit(TOP)
    .execute();
}

/** What all tenants spent in a period, how they liked it, and what went wrong for whom. */
export async function readOverview(db: Db, period: Period): Promise<Overview> {
  const since = startOfPeriod(period);
  const models = await db
    .selectFrom('spending')
    .select(['model', ...spendingSums])
    .where('at', '>=', since)
    .groupBy('model')
    .orderBy('cost_usd', 'desc')
    .orderBy('model')
    .execute();
  const { begun } = await db
    .selectFrom('activity')
    .select(({ fn }) => fn.sum<number | null>('count').as('begun'))
    .where('kind', '=', 'chat')
    .where('at', '>=', since)
    .executeTakeFirstOrThrow();
  const { rated, down } = await db
    .selectFrom('ratings')
    .select(({ fn }) => [
      fn.countAll<number>().as('rated'),
      fn.countAll<number>().filterWhere('rating', '=', 'down').as('down'),
    ])
    .where('created_at', '>=', since)
    .executeTakeFirstOrThrow();
  return {
    since: rfc3339(since),
    ...spentIn(models),
    conversations: begun ?? 0,
    ratings: { up: rated - down, down },
    models: models.map((row) => ({ model: row.model, ...spentIn([row]) })),
    problems: await readProblems(db, since),
    failing_tools: await readFailingTools(db, since),
    costliest_tenants: await readCostliestTenants(db, TOP),
  };
}
