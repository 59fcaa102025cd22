import { type QueryExecutorProvider, sql } from 'kysely';
import { startOfMonth } from '../../../util/time.ts';

/** `cost_usd` is the cost of the tokens whose price was known. The others are `unpriced_tokens`. */
export interface SpendingColumns {
  prompt_tokens: number;
  completion_tokens: number;
  cached_tokens: number;
  unpriced_tokens: number;
  cost_usd: number;
}

export interface DollarTables {
  /** What all tenants spent on a model in a span of five minutes. */
  spending: SpendingColumns & { at: number; model: string };
  /** A tenant's usage in the last month in which it had any, so that all tenants can be sorted by it. */
  tenant_totals: SpendingColumns & { tenant_id: string; month: number; turns: number; last_active_at: number };
  /** How often a tenant was refused, or had a turn fail, in a span of five minutes. */
  problems: { at: number; tenant_id: string; code: string; count: number; last_at: number };
}

const SPENDING = sql`prompt_tokens bigint not null, completion_tokens bigint not null, cached_tokens bigint not null,
  unpriced_tokens bigint not null, cost_usd double precision not null`;

function fillTotals(db: QueryExecutorProvider): Promise<unknown> {
  const month = sql.lit(startOfMonth());
  const sums = ['turns', 'prompt_tokens', 'completion_tokens', 'cached_tokens', 'unpriced_tokens'].map(
    (column) => sql`sum(case when day >= ${month} then ${sql.ref(column)} else 0 end)`,
  );
  return sql`insert into tenant_totals
    select tenant_id, ${month}, max(day), ${sql.join(sums)}, 0
    from usage where visitor_id = '' group by tenant_id`.execute(db);
}

export const countDollars = [
  sql`create table usage_by_model (
    tenant_id text not null, visitor_id text not null, day bigint not null, model text not null,
    turns bigint not null, ${SPENDING}, primary key (tenant_id, visitor_id, day, model))`,
  sql`insert into usage_by_model
    select tenant_id, visitor_id, day, '', turns, prompt_tokens, completion_tokens, cached_tokens,
      prompt_tokens + completion_tokens, 0
    from usage`,
  sql`drop table usage`,
  sql`alter table usage_by_model rename to usage`,
  sql`alter table budgets add column tenant_usd double precision`,
  sql`alter table budgets add column visitor_usd double precision`,
  sql`create table spending (at bigint not null, model text not null, ${SPENDING}, primary key (at, model))`,
  sql`create table tenant_totals (
    tenant_id text primary key, month bigint not null, last_active_at bigint not null, turns bigint not null,
    ${SPENDING})`,
  { execute: fillTotals },
  sql`create table problems (
    at bigint not null, tenant_id text not null, code text not null, count bigint not null, last_at bigint not null,
    primary key (tenant_id, at, code))`,
  sql`create index problems_by_time on problems (at)`,
];
