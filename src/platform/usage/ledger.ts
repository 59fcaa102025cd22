import { type RawBuilder, sql } from 'kysely';
import type { Log } from '../../infra/log.ts';
import { Poller } from '../../infra/poller.ts';
import { prepared } from '../../infra/store/prepared.ts';
import type { Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import { type VisitorRef, visitorKey } from '../../protocol/visitor.ts';
import { DAY_MS, startOf } from '../../util/time.ts';
import { bandOf, KEPT_MS, SPAN_MS } from './activity.ts';
import type { Meter } from './meter.ts';
import { Sums } from './sums.ts';

/** Stands for the whole tenant where a visitor's id would. */
export const EVERYONE = '';

const USAGE_COUNTS = ['turns', 'prompt_tokens', 'completion_tokens', 'cached_tokens'] as const;
const ACTIVITY_COUNTS = ['count', 'tokens'] as const;

const addedUp = (table: string, counts: readonly string[]) =>
  Object.fromEntries(counts.map((count) => [count, sql`${sql.ref(`${table}.${count}`)} + excluded.${sql.ref(count)}`]));

/** Skips the usage of a tenant or visitor with no row and no chat: they were erased after their turn. */
const usageAdder = (isKnown: (row: Tables['usage']) => RawBuilder<unknown>) =>
  prepared((db, row: Tables['usage']) =>
    db
      .insertInto('usage')
      .columns(Object.keys(row) as (keyof typeof row)[])
      .expression(sql`select ${sql.join(Object.values(row))} where ${isKnown(row)}`)
      .onConflict((key) => key.columns(['tenant_id', 'visitor_id', 'day']).doUpdateSet(addedUp('usage', USAGE_COUNTS))),
  );

const addTenantUsage = usageAdder(
  ({ tenant_id }) => sql`exists (select 1 from tenants where id = ${tenant_id})
    or exists (select 1 from chats where tenant_id = ${tenant_id})`,
);

const addVisitorUsage = usageAdder(
  (row) => sql`exists (select 1 from visitors where tenant_id = ${row.tenant_id} and id = ${row.visitor_id})
    or exists (select 1 from chats where tenant_id = ${row.tenant_id} and visitor_id = ${row.visitor_id})`,
);

const addActivity = prepared((db, row: Tables['activity']) =>
  db
    .insertInto('activity')
    .values(row)
    .onConflict((key) =>
      key.columns(['kind', 'at', 'name', 'outcome', 'band']).doUpdateSet(addedUp('activity', ACTIVITY_COUNTS)),
    ),
);

/** Stores the meter's events, once a second, so that a busy tenant's row is not written by every turn. */
export class Ledger {
  readonly #store: Store;
  readonly #poller: Poller;
  readonly #usage = new Sums<Tables['usage'], (typeof USAGE_COUNTS)[number]>(USAGE_COUNTS);
  readonly #activity = new Sums<Tables['activity'], (typeof ACTIVITY_COUNTS)[number]>(ACTIVITY_COUNTS);
  #prunedAt = 0;
  #writing: Promise<unknown> = Promise.resolve();

  constructor(store: Store, meter: Meter, log: Log) {
    this.#store = store;
    this.#poller = new Poller('recording usage', log, () => this.flush());
    meter.on('measured', ({ kind, name, outcome, ms, tokens }) => {
      const row = { kind, at: startOf(SPAN_MS), name, outcome, band: bandOf(ms), count: 1, tokens };
      this.#activity.add(`${kind} ${row.at} ${name} ${outcome} ${row.band}`, row);
    });
    meter.on('spent', ({ tenantId, id: visitorId }, { promptTokens, completionTokens, cachedTokens }, turns) => {
      const day = startOf(DAY_MS);
      for (const id of [visitorId, EVERYONE]) {
        this.#usage.add(visitorKey({ tenantId, id }) + day, {
          tenant_id: tenantId,
          visitor_id: id,
          day,
          turns,
          prompt_tokens: promptTokens,
          completion_tokens: completionTokens,
          cached_tokens: cachedTokens,
        });
      }
    });
  }

  /** The tokens of that day that are not stored yet. */
  unwritten(who: VisitorRef, day: number): number {
    const key = visitorKey(who) + day;
    return this.#usage.pending(key, 'prompt_tokens') + this.#usage.pending(key, 'completion_tokens');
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
    const store = this.#store;
    await this.#usage.drain((rows) =>
      store.transaction(
        async (db) => {
          for (const row of rows) await (row.visitor_id === EVERYONE ? addTenantUsage : addVisitorUsage)(db, row);
        },
        { guarded: true },
      ),
    );
    await this.#activity.drain((rows) =>
      store.transaction(
        async (db) => {
          for (const row of rows) await addActivity(db, row);
        },
        { guarded: true },
      ),
    );
    const now = Date.now();
    if (now - this.#prunedAt < SPAN_MS) return;
    this.#prunedAt = now;
    for (const [kind, keptMs] of Object.entries(KEPT_MS) as [Tables['activity']['kind'], number][]) {
      await store.db
        .deleteFrom('activity')
        .where('kind', '=', kind)
        .where('at', '<', now - keptMs)
        .execute();
    }
  }
}
