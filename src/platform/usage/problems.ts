import { z } from 'zod';
import type { Db } from '../../infra/store/store.ts';
import { rfc3339 } from '../../util/time.ts';

/** Why Turnpike turned a request or a call away. Any other problem is the code of a failed turn. */
const REFUSALS = [
  'tenant_budget',
  'visitor_budget',
  'tenant_suspended',
  'writes_paused',
  'too_many_requests',
  'too_many_turns',
] as const;

export type Refusal = (typeof REFUSALS)[number];

const MAX_PROBLEMS = 10;

export const problemSchema = z.object({
  tenant_id: z.string(),
  tenant_name: z.string().nullable(),
  code: z.string().describe(`The error of a failed turn, or one of ${REFUSALS.join(', ')}.`),
  count: z.int(),
  last_at: z.iso.datetime(),
});

export type Problem = z.output<typeof problemSchema>;

/** The most frequent problems since a time, of one tenant or of all. */
export async function readProblems(db: Db, since: number, tenant_id?: string): Promise<Problem[]> {
  const counted = db
    .selectFrom('problems')
    .select(({ fn }) => ['tenant_id', 'code', fn.sum<number>('count').as('total'), fn.max('last_at').as('latest')])
    .where('at', '>=', since)
    .where((where) => where.and({ tenant_id }))
    .groupBy(['tenant_id', 'code'])
    .orderBy('total', 'desc')
    .orderBy('latest', 'desc')
    .limit(MAX_PROBLEMS);
  const rows = await db
    .selectFrom(counted.as('counted'))
    .leftJoin('tenants', 'tenants.id', 'counted.tenant_id')
    .select(['tenant_id', 'name as tenant_name', 'code', 'total', 'latest'])
    .orderBy('total', 'desc')
    .orderBy('latest', 'desc')
    .execute();
  return rows.map(({ total, latest, ...row }) => ({ ...row, count: total, last_at: rfc3339(latest) }));
}
