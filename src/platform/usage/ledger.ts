import type { Log } from '../../infra/log.ts';
import { Poller } from '../../infra/poller.ts';
import type { SpendingColumns } from '../../infra/store/migrations/dollars.ts';
import type { Db, Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import { type VisitorRef, visitorKey } from '../../protocol/visitor.ts';
import { DAY_MS, startOf, startOfMonth } from '../../util/time.ts';
import { bandOf, KEPT_MS, SPAN_MS } from './activity.ts';
import {
  ACTIVITY_COUNTS,
  addActivity,
  addProblems,
  addSpending,
  addTenantTotals,
  addUsage,
  EVERYONE,
  USAGE_COUNTS,
} from './ledger-rows.ts';
import type { Meter } from './meter.ts';
import { columnsOf, NOTHING_SPENT, SPENDING_COLUMNS } from './spending.ts';
import { Sums } from './sums.ts';

type UsageCount = (typeof USAGE_COUNTS)[number];

const usageKey = (who: VisitorRef, day: number, model: string) => `${visitorKey(who)}\0${day} ${model}`;

/** Stores the meter's events, once a second, so that a busy tenant's row is not written by every turn. */
export class Ledger {
  readonly #store: Store;
  readonly #poller: Poller;
  readonly #usage = new Sums<Tables['usage'], UsageCount>(USAGE_COUNTS);
  readonly #totals = new Sums<Tables['tenant_totals'], UsageCount>(USAGE_COUNTS);
  readonly #spending = new Sums<Tables['spending'], keyof SpendingColumns>(SPENDING_COLUMNS);
  readonly #problems = new Sums<Tables['problems'], 'count'>(['count']);
  readonly #activity = new Sums<Tables['activity'], (typeof ACTIVITY_COUNTS)[number]>(ACTIVITY_COUNTS);
  /** The ids of the models that have been used. */
  readonly #models = new Set<string>();
  #prunedAt = 0;
  #writing: Promise<unknown> = Promise.resolve();

  constructor(store: Store, meter: Meter, log: Log) {
    this.#store = store;
    this.#poller = new Poller('recording usage', log, () => this.flush());
    meter.on('measured', ({ kind, name, outcome, ms, tokens }) => {
      const row = { kind, at: startOf(SPAN_MS), name, outcome, band: bandOf(ms), count: 1, tokens };
      this.#activity.add(`${kind} ${row.at} ${name} ${outcome} ${row.band}`, row);
    });
    meter.on('spent', (visitor, spending) => {
      const [at, { model }, columns] = [startOf(SPAN_MS), spending, columnsOf(spending)];
      this.#spending.add(`${at} ${model}`, { at, model, ...columns });
      this.#addUsage(visitor, model, 0, columns);
    });
    meter.on('turn', (visitor, model) => this.#addUsage(visitor, model, 1, NOTHING_SPENT));
    meter.on('problem', (tenant_id, code) => {
      const at = startOf(SPAN_MS);
      this.#problems.add(`${tenant_id}\0${at} ${code}`, { tenant_id, at, code, count: 1, last_at: Date.now() });
    });
  }

  #addUsage({ tenantId, id: visitorId }: VisitorRef, model: string, turns: number, columns: SpendingColumns): void {
    const [day, month] = [startOf(DAY_MS), startOfMonth()];
    this.#models.add(model);
    for (const id of [visitorId, EVERYONE]) {
      const row = { tenant_id: tenantId, visitor_id: id, day, model, turns, ...columns };
      this.#usage.add(usageKey({ tenantId, id }, day, model), row);
    }
    const totals = { tenant_id: tenantId, month, last_active_at: Date.now(), turns, ...columns };
    this.#totals.add(`${tenantId}\0${month}`, totals);
  }

  /** What was spent on that day and is not stored yet. */
  unwritten(who: VisitorRef, day: number): { tokens: number; usd: number } {
    const spent = { tokens: 0, usd: 0 };
    for (const model of this.#models) {
      const key = usageKey(who, day, model);
      spent.tokens += this.#usage.pending(key, 'prompt_tokens') + this.#usage.pending(key, 'completion_tokens');
      spent.usd += this.#usage.pending(key, 'cost_usd');
    }
    return spent;
  }

  /** Once it resolves, all that this process has measured is stored. */
  flush(): Promise<void> {
    const written = this.#writing.then(() => this.#write());
    this.#writing = written.catch(() => {});
    return written;
  }

  async close(): Promise<void> {
    await this.#poller.close();
    await this.flush().catch(() => {});
  }

  async #write(): Promise<void> {
    const each =
      <Row>(add: (db: Db, row: Row) => Promise<unknown>) =>
      (rows: Row[]) =>
        this.#store.transaction(
          async (db) => {
            for (const row of rows) await add(db, row);
          },
          { guarded: true },
        );
    await this.#usage.drain(each(addUsage));
    await this.#totals.drain(each(addTenantTotals));
    await this.#spending.drain(each(addSpending));
    await this.#problems.drain(each(addProblems));
    await this.#activity.drain(each(addActivity));
    await this.#prune();
  }

  async #prune(): Promise<void> {
    const [{ db }, now] = [this.#store, Date.now()];
    if (now - this.#prunedAt < SPAN_MS) return;
    this.#prunedAt = now;
    for (const [kind, keptMs] of Object.entries(KEPT_MS) as [Tables['activity']['kind'], number][]) {
      await db
        .deleteFrom('activity')
        .where('kind', '=', kind)
        .where('at', '<', now - keptMs)
        .execute();
    }
    for (const table of ['spending', 'problems'] as const) {
      await db
        .deleteFrom(table)
        .where('at', '<', now - KEPT_MS.turn)
        .execute();
    }
  }
}
