import { sql } from 'kysely';
import { z } from 'zod';
import { prepared } from '../../infra/store/prepared.ts';
import type { Store } from '../../infra/store/store.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { DAY_MS, rfc3339, startOf } from '../../util/time.ts';
import { revoked, type Visitor } from '../identity/visitor.ts';
import { EVERYONE, type Ledger } from './ledger.ts';

const tokensSchema = z.int().min(0).nullable();

export const budgetSchema = z.strictObject({
  tenant_tokens: tokensSchema.default(null).describe("A day, for the whole tenant. Null takes the operator's."),
  visitor_tokens: tokensSchema.default(null).describe("A day, for each visitor. Null takes the operator's."),
});

export type Budget = z.output<typeof budgetSchema>;

/** One turn's view of its visitor's and its tenant's budgets. */
export interface Allowance {
  /** Rejects with `budget_exceeded` unless another step may start. `spent` is what this turn has used so far. */
  require(spent: number): Promise<void>;
}

interface Remainder {
  tokens: number;
  refusal(): TurnpikeError;
}

/** A turn's first step may rely on what was read this recently, when the turn was admitted. */
const FRESH_MS = 100;
/** With fewer tokens left than this many times a turn's own, its spending is stored at once for other replicas to see. */
const NEARLY_SPENT_TURNS = 100;

const selectBudgetAndUsage = prepared((db, { tenantId, id, day }: VisitorRef & { day: number }) => {
  const used = (visitorId: string) =>
    db
      .selectFrom('usage')
      .select(sql<number>`prompt_tokens + completion_tokens`.as('tokens'))
      .where('usage.tenant_id', '=', tenantId)
      .where('visitor_id', '=', visitorId)
      .where('day', '=', day);
  return db
    .selectFrom('deployment')
    .leftJoin('budgets', (join) => join.on('budgets.tenant_id', '=', tenantId))
    .leftJoin('visitors', (join) => join.on('visitors.tenant_id', '=', tenantId).on('visitors.id', '=', id))
    .select('generation')
    .select(['tenant_tokens', 'visitor_tokens', used(EVERYONE).as('tenant_used'), used(id).as('visitor_used')]);
});

/** Limits on tokens for each UTC day. They are checked before each step, so only steps under way can exceed them. */
export class Budgets {
  readonly #store: Store;
  readonly #ledger: Ledger;
  readonly #defaults: { tenantTokens: number | null; visitorTokens: number | null };

  constructor(store: Store, ledger: Ledger, defaults: { tenantTokens: number | null; visitorTokens: number | null }) {
    this.#store = store;
    this.#ledger = ledger;
    this.#defaults = defaults;
  }

  async allowance(visitor: Visitor): Promise<Allowance> {
    let left = await this.#estimate(visitor, 0);
    const readAt = performance.now();
    return {
      require: async (spent) => {
        if (spent > 0 || performance.now() - readAt > FRESH_MS) left = await this.#estimate(visitor, spent);
        // Storing also corrects an estimate that counted usage twice while it was being stored.
        if (left.tokens <= spent * NEARLY_SPENT_TURNS) {
          await this.#ledger.flush();
          left = await this.#estimate(visitor, spent);
        }
        if (left.tokens <= 0) throw left.refusal();
      },
    };
  }

  /** Throws for a visitor who was erased during their request, since the turn would store their data again. */
  async #estimate({ tenantId, id, generation, tokensLeft }: Visitor, spent: number): Promise<Remainder> {
    const day = startOf(DAY_MS);
    // Read first, or what is stored during the query would be counted in neither place.
    const [byTenant, byVisitor] = [EVERYONE, id].map((id) => this.#ledger.unwritten({ tenantId, id }, day));
    const [row] = (await selectBudgetAndUsage(this.#store.db, { tenantId, id, day })).rows;
    if (generation !== undefined && row?.generation !== generation) throw revoked();
    const left = (budget: number | null, used: number | null | undefined, unwritten = 0) =>
      (budget ?? Number.POSITIVE_INFINITY) - (used ?? 0) - unwritten;
    const ofTenant = left(row?.tenant_tokens ?? this.#defaults.tenantTokens, row?.tenant_used, byTenant);
    const budgeted = left(row?.visitor_tokens ?? this.#defaults.visitorTokens, row?.visitor_used, byVisitor);
    const ofVisitor = Math.min(budgeted, tokensLeft === undefined ? budgeted : tokensLeft - spent);
    return {
      tokens: Math.min(ofTenant, ofVisitor),
      refusal() {
        const [scope, whose] = ofTenant <= ofVisitor ? ['tenant', "This account's"] : ['visitor', 'Your'];
        const message = `${whose} budget for the assistant is used up for today. It starts again at midnight UTC.`;
        return new TurnpikeError('budget_exceeded', message, { details: { scope, resets_at: rfc3339(day + DAY_MS) } });
      },
    };
  }

  /** The tenant's own settings, and those that are in force. */
  async read(tenantId: string): Promise<Budget & { in_force: Budget }> {
    const [row] = (await selectBudgetAndUsage(this.#store.db, { tenantId, id: EVERYONE, day: 0 })).rows;
    const { tenant_tokens = null, visitor_tokens = null } = row ?? {};
    const in_force = {
      tenant_tokens: tenant_tokens ?? this.#defaults.tenantTokens,
      visitor_tokens: visitor_tokens ?? this.#defaults.visitorTokens,
    };
    return { tenant_tokens, visitor_tokens, in_force };
  }

  async set(tenant_id: string, budget: Budget): Promise<void> {
    await this.#store.db
      .insertInto('budgets')
      .values({ tenant_id, ...budget })
      .onConflict((conflict) => conflict.column('tenant_id').doUpdateSet(budget))
      .execute();
  }
}
