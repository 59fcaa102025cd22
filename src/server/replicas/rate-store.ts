import type { FastifyRateLimitStore, FastifyRateLimitStoreCtor } from '@fastify/rate-limit';
import { sql } from 'kysely';
import { LRUCache } from 'lru-cache';
import type { Db } from '../../infra/store/store.ts';
import { sha256 } from '../../util/json.ts';

const KEYS = 100_000;
/** A process reports its count each time it has let this share of a limit through, which bounds the excess. */
const UNREPORTED_SHARE = 1 / 50;

interface Window {
  count: number;
  unreported: number;
  expiresAt: number;
}

/** Counts for the rate limits that hold across processes, at the cost of one query in many requests. */
export function sharedRateStore(db: Db): FastifyRateLimitStoreCtor {
  let limiters = 0;

  /** Resolves to the count of all processes, or to 0 while the database is away. */
  async function report(key: string, window: Window): Promise<number> {
    const count = window.unreported;
    window.unreported = 0;
    const lapsed = sql`rate_counts.expires_at <= ${Date.now()}`;
    const shared = await db
      .insertInto('rate_counts')
      .values({ key: sha256(key), count, expires_at: window.expiresAt })
      .onConflict((conflict) =>
        conflict.column('key').doUpdateSet({
          count: sql`excluded.count + case when ${lapsed} then 0 else rate_counts.count end`,
          expires_at: sql`case when ${lapsed} then excluded.expires_at else rate_counts.expires_at end`,
        }),
      )
      .returning(['count', 'expires_at'])
      .executeTakeFirst()
      .catch(() => undefined);
    if (!shared) return 0;
    window.count = Math.max(window.count, shared.count + window.unreported);
    window.expiresAt = shared.expires_at;
    return shared.count;
  }

  return class SharedRateStore implements FastifyRateLimitStore {
    /** Every process makes its limiters in the same order. */
    readonly #id = limiters++;
    readonly #windows = new LRUCache<string, Window>({ maxSize: KEYS, sizeCalculation: () => 1 });

    incr: FastifyRateLimitStore['incr'] = (key, done, windowMs, max) => {
      const window = this.#window(key, windowMs);
      window.count += 1;
      const own = window.count;
      const answer = (current: number) => done(null, { current, ttl: Math.max(0, window.expiresAt - Date.now()) });
      // A refused request costs no query.
      if (own > max || ++window.unreported < max * UNREPORTED_SHARE) answer(own);
      else void report(`${this.#id} ${key}`, window).then((shared) => answer(Math.max(own, shared)));
    };

    child(): FastifyRateLimitStore {
      return new SharedRateStore();
    }

    #window(key: string, windowMs: number): Window {
      const known = this.#windows.get(key);
      if (known && known.expiresAt > Date.now()) return known;
      const window = { count: 0, unreported: 0, expiresAt: Date.now() + windowMs };
      this.#windows.set(key, window);
      return window;
    }
  };
}
