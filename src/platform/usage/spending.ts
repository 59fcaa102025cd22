import { sql } from 'kysely';
import { z } from 'zod';
import type { SpendingColumns } from '../../infra/store/migrations/dollars.ts';
import type { Spending } from '../../models/prices.ts';
import { tokensOf } from '../../models/usage.ts';

export const NOTHING_SPENT: SpendingColumns = {
  prompt_tokens: 0,
  completion_tokens: 0,
  cached_tokens: 0,
  unpriced_tokens: 0,
  cost_usd: 0,
};

export const SPENDING_COLUMNS = Object.keys(NOTHING_SPENT) as (keyof SpendingColumns)[];

/** Selects the sum of each column, under the column's own name. */
export const spendingSums = SPENDING_COLUMNS.map((column) => sql<number>`sum(${sql.ref(column)})`.as(column));

export const spentSchema = z.object({
  prompt_tokens: z.int(),
  completion_tokens: z.int(),
  cached_tokens: z.int().describe('The part of prompt_tokens that the provider read from its cache.'),
  cost_usd: z.number().nullable().describe('For the tokens whose price is known. Null if there are none.'),
  unpriced_tokens: z.int().describe('The tokens that cost_usd leaves out.'),
});

export type Spent = z.output<typeof spentSchema>;

export const columnsOf = (spending: Spending): SpendingColumns => ({
  prompt_tokens: spending.promptTokens,
  completion_tokens: spending.completionTokens,
  cached_tokens: spending.cachedTokens,
  unpriced_tokens: spending.costUsd === null ? tokensOf(spending) : 0,
  cost_usd: spending.costUsd ?? 0,
});

/** The rows added up, as the API shows them. */
export function spentIn(rows: readonly SpendingColumns[]): Spent {
  const sum = { ...NOTHING_SPENT };
  for (const row of rows) for (const column of SPENDING_COLUMNS) sum[column] += row[column];
  const isPriced = sum.prompt_tokens + sum.completion_tokens > sum.unpriced_tokens;
  // Rounding drops the noise that adding binary fractions leaves.
  return { ...sum, cost_usd: isPriced ? Number(sum.cost_usd.toFixed(9)) : null };
}
