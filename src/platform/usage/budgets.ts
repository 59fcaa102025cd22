import { sql } from 'kysely';
import { z } from 'zod';
import type { Limits } from '../../infra/limits.ts';
import { prepared } from '../../infra/store/prepared.ts';
import { durably, type Store } from '../../infra/store/store.ts';
import type { Model } from '../../models/model.ts';
import { spendingOf } from '../../models/prices.ts';
import { NO_USAGE } from '../../models/usage.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { type ErrorCode, TurnpikeError } from '../../util/errors.ts';
import { DAY_MS, rfc3339, startOf } from '../../util/time.ts';
import { ifUnchangedSchema, requireUnchanged } from '../../util/unchanged.ts';
import { revoked, type Visitor } from '../identity/visitor.ts';
import type { Ledger } from './ledger.ts';
import { EVERYONE } from './ledger-rows.ts';
import type { Meter } from './meter.ts';

const daily = (amount: z.ZodNumber, whose: string) =>
  amount.min(0).nullable().describe(`A day, for ${whose}. Null takes the operator's.`);

export const budgetSchema = z.strictObject({
  tenant_tokens: daily(z.int(), 'the whole tenant'),
  visitor_tokens: daily(z.int(), 'each visitor'),
  tenant_usd: daily(z.number(), 'the whole tenant'),
  visitor_usd: daily(z.number(), 'each visitor'),
});

export const budgetChangesSchema = budgetSchema.partial().extend({ if_unchanged: ifUnchangedSchema });

export type Budget = z.output<typeof budgetSchema>;

export const NO_BUDGET: Budget = { tenant_tokens: null, visitor_tokens: null, tenant_usd: null, visitor_usd: null };

/** One turn's view of its visitor's and its tenant's budgets. */
export interface Allowance {
  /** Rejects with `budget_exceeded` unless another step may start. `spent` is the tokens of this turn so far. */
  require(spent: number): Promise<void>;
}

/** What is left of the tightest budget. */
interface Remainder {
  tokens: number;
  scope: 'tenant' | 'visitor';
}

interface Dependencies {
  store: Store;
  ledger: Ledger;
  meter: Meter;
  /** Every model that is billed. */
  models: readonly Model[];
  defaults: Limits['budgets'];
}

/** A turn's first step may rely on what was read this recently, when the turn was admitted. */
const FRESH_MS = 100;
/** With fewer tokens left than this many times a turn's own, its spending is stored at once for other replicas to see. */
const NEARLY_SPENT_TURNS = 100;

/** A row for each model that the tenant or the visitor has used on that day, and at least one. */
const selectBudgetAndUsage = prepared((db, { tenantId, id, day }: VisitorRef & { day: number }) =>
  db
    .selectFrom('deployment')
    .leftJoin('budgets', (join) => join.on('budgets.tenant_id', '=', tenantId))
    .leftJoin('visitors', (join) => join.on('visitors.tenant_id', '=', tenantId).on('visitors.id', '=', id))
    .leftJoin('usage', (join) =>
      join.on('usage.tenant_id', '=', tenantId).on('visitor_id', 'in', [EVERYONE, id]).on('day', '=', day),
    )
    .select(['generation', 'tenant_tokens', 'visitor_tokens', 'tenant_usd', 'visitor_usd', 'visitor_id', 'cost_usd'])
    .select(sql<number | null>`prompt_tokens + completion_tokens`.as('tokens')),
);

/** Dollars that are left count as the tokens that they would buy at the day's average price. */
function tokensWithin(maxTokens: number | null, maxUsd: number | null, used: { tokens: number; usd: number }): number {
  const byTokens = (maxTokens ?? Number.POSITIVE_INFINITY) - used.tokens;
  if (maxUsd === null) return byTokens;
  return maxUsd <= used.usd ? 0 : Math.min(byTokens, ((maxUsd - used.usd) * (used.tokens || 1)) / used.usd);
}

function exceeded({ scope }: Remainder): TurnpikeError {
  const whose = scope === 'tenant' ? "This account's" : 'Your';
  const message = `${whose} budget for the assistant is used up for today. It starts again at midnight UTC.`;
  const resets_at = rfc3339(startOf(DAY_MS) + DAY_MS);
  return new TurnpikeError('budget_exceeded', message, { details: { scope, resets_at } });
}

/** Limits on tokens and dollars for each UTC day. They are checked before each step, so only steps under way can exceed them. */
export class Budgets {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  async allowance(visitor: Visitor): Promise<Allowance> {
    let left = await this.#estimate(visitor, 0);
    const readAt = performance.now();
    return {
      require: async (spent) => {
        if (spent > 0 || performance.now() - readAt > FRESH_MS) left = await this.#estimate(visitor, spent);
        // Storing also corrects an estimate that counted usage twice while it was being stored.
        if (left.tokens <= spent * NEARLY_SPENT_TURNS) {
          await this.#deps.ledger.flush();
          left = await this.#estimate(visitor, spent);
        }
        if (left.tokens > 0) return;
        this.#deps.meter.refused(visitor.tenantId, `${left.scope}_budget`);
        throw exceeded(left);
      },
    };
  }

  /** Throws for a visitor who was erased during their request, since the turn would store their data again. */
  async #estimate({ tenantId, id, generation, tokensLeft }: Visitor, spent: number): Promise<Remainder> {
    const { store, ledger } = this.#deps;
    const day = startOf(DAY_MS);
    // Read first, or what is stored during the query would be counted in neither place.
    const byTenant = ledger.unwritten({ tenantId, id: EVERYONE }, day);
    const byVisitor = ledger.unwritten({ tenantId, id }, day);
    const { rows } = await selectBudgetAndUsage(store.db, { tenantId, id, day });
    if (generation !== undefined && rows[0]?.generation !== generation) throw revoked();
    for (const { visitor_id, tokens, cost_usd } of rows) {
      const used = visitor_id === EVERYONE ? byTenant : byVisitor;
      used.tokens += tokens ?? 0;
      used.usd += cost_usd ?? 0;
    }
    const budget = this.#inForce(rows[0] ?? NO_BUDGET);
    const ofTenant = tokensWithin(budget.tenant_tokens, budget.tenant_usd, byTenant);
    const budgeted = tokensWithin(budget.visitor_tokens, budget.visitor_usd, byVisitor);
    const ofVisitor = Math.min(budgeted, tokensLeft === undefined ? budgeted : tokensLeft - spent);
    return ofTenant <= ofVisitor ? { tokens: ofTenant, scope: 'tenant' } : { tokens: ofVisitor, scope: 'visitor' };
  }

  #inForce(own: Budget): Budget {
    const { defaults } = this.#deps;
    return {
      tenant_tokens: own.tenant_tokens ?? defaults.tenantTokens,
      visitor_tokens: own.visitor_tokens ?? defaults.visitorTokens,
      tenant_usd: own.tenant_usd ?? defaults.tenantUsd,
      visitor_usd: own.visitor_usd ?? defaults.visitorUsd,
    };
  }

  /** The tenant's own settings, and those that are in force. */
  async read(tenantId: string): Promise<Budget & { in_force: Budget }> {
    const row = await this.#deps.store.db
      .selectFrom('budgets')
      .select(budgetSchema.keyof().options)
      .where('tenant_id', '=', tenantId)
      .executeTakeFirst();
    return { ...NO_BUDGET, ...row, in_force: this.#inForce(row ?? NO_BUDGET) };
  }

  /** Changes the budgets that are named, and keeps the others. */
  async change(tenant_id: string, { if_unchanged, ...changes }: z.output<typeof budgetChangesSchema>): Promise<void> {
    if (changes.tenant_usd != null || changes.visitor_usd != null) this.#requirePrices('invalid_request');
    await durably(this.#deps.store, async (db) => {
      const write = (values: typeof changes) =>
        db
          .insertInto('budgets')
          .values({ tenant_id, ...NO_BUDGET })
          .onConflict((conflict) => conflict.column('tenant_id').doUpdateSet({ tenant_id, ...values }))
          .returningAll()
          .executeTakeFirstOrThrow();
      // Writing first makes the row and locks it, so that nothing changes between the check and the update.
      requireUnchanged(await write({}), if_unchanged, changes);
      await write(changes);
    });
  }

  /** Refuses to start if any budget is in dollars while a model has no price. */
  async checkPrices(): Promise<void> {
    const { store, defaults } = this.#deps;
    const stored = store.db
      .selectFrom('budgets')
      .select('tenant_id')
      .where(sql<boolean>`coalesce(tenant_usd, visitor_usd) is not null`)
      .limit(1);
    if ((defaults.tenantUsd ?? defaults.visitorUsd) !== null || (await stored.executeTakeFirst())) {
      this.#requirePrices('invalid_setting');
    }
  }

  #requirePrices(code: ErrorCode): void {
    const unpriced = this.#deps.models.find((model) => spendingOf(model, NO_USAGE).costUsd === null);
    if (!unpriced) return;
    throw new TurnpikeError(
      code,
      `A budget in dollars cannot hold, because the price of ${unpriced.id} is not known. ` +
        'Give that model a price in the configuration, such as { input: 2, output: 10 }.',
    );
  }
}
