import { sql } from 'kysely';
import type { DollarTables, SpendingColumns } from './dollars.ts';

export interface UsageTables extends DollarTables {
  usage: SpendingColumns & {
    tenant_id: string;
    /** Empty in the row that sums up the tenant. */
    visitor_id: string;
    /** Midnight UTC. */
    day: number;
    /** Empty for usage that was stored before it was split by model. */
    model: string;
    turns: number;
  };
  budgets: {
    tenant_id: string;
    tenant_tokens: number | null;
    visitor_tokens: number | null;
    tenant_usd: number | null;
    visitor_usd: number | null;
  };
  /** A histogram, so that the rows of several processes add up. */
  activity: {
    kind: 'turn' | 'chat' | 'model' | 'source' | 'unmarked';
    /** The start of a span of five minutes. */
    at: number;
    /** A channel, a model's id, or `host`, `server:<slug>` or `app:<client id>`. */
    name: string;
    /** `ok`, or the code of the failure. */
    outcome: string;
    /** The histogram's bucket: durations of about √2 to this power, in milliseconds. */
    band: number;
    count: number;
    tokens: number;
  };
}

export const createUsage = [
  sql`create table usage (
    tenant_id text not null, visitor_id text not null, day bigint not null, turns bigint not null,
    prompt_tokens bigint not null, completion_tokens bigint not null, cached_tokens bigint not null,
    primary key (tenant_id, visitor_id, day))`,
  sql`create table budgets (tenant_id text primary key, tenant_tokens bigint, visitor_tokens bigint)`,
  sql`create table activity (
    kind text not null, at bigint not null, name text not null, outcome text not null, band integer not null,
    count bigint not null, tokens bigint not null, primary key (kind, at, name, outcome, band))`,
];
