import type { FastifyReply } from 'fastify';
import { sql } from 'kysely';
import { LRUCache } from 'lru-cache';
import type { Db } from '../../infra/store/store.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { sha256 } from '../../util/json.ts';

declare module 'fastify' {
  interface FastifyInstance {
    /** Makes a limit of `max` requests a minute for each key, which holds across all processes. */
    rateLimit(max: number): RateLimit;
  }
}

const WINDOW_MS = 60_000;
/** Allows for another replica's clock. A window that ends later was opened before the clock went back, and is over. */
const LONGEST_WINDOW_MS = WINDOW_MS + 5_000;
const MAX_KEYS = 100_000;
/** A process reports its count each time it has let this share of a limit through, which bounds the excess. */
const UNREPORTED_SHARE = 1 / 50;

/** Counts one request against `key`, and throws if that is one too many. */
type RateLimit = (key: string, reply: FastifyReply) => Promise<void>;
type Window = { count: number; unreported: number; expiresAt: number };

/** Gives each key a counter that starts again a minute after its first use. */
export function minuteWindows(): (key: string) => Window {
  // `max` would allocate room for every key at once.
  const windows = new LRUCache<string, Window>({ maxSize: MAX_KEYS, sizeCalculation: () => 1 });
  return (key) => {
    const known = windows.get(key);
    const leftMs = (known?.expiresAt ?? 0) - Date.now();
    if (known && leftMs > 0 && leftMs <= LONGEST_WINDOW_MS) return known;
    const window = { count: 0, unreported: 0, expiresAt: Date.now() + WINDOW_MS };
    windows.set(key, window);
    return window;
  };
}

/** Adds this process's requests to the stored count, and resolves to that count, or to 0 if the database is down. */
async function report(db: Db, key: string, window: Window): Promise<number> {
  const count = window.unreported;
  window.unreported = 0;
  const now = Date.now();
  const expired = sql`rate_counts.expires_at not between ${now + 1} and ${now + LONGEST_WINDOW_MS}`;
  const shared = await db
    .insertInto('rate_counts')
    .values({ key: sha256(key), count, expires_at: window.expiresAt })
    .onConflict((conflict) =>
      conflict.column('key').doUpdateSet({
        count: sql`excluded.count + case when ${expired} then 0 else rate_counts.count end`,
        expires_at: sql`case when ${expired} then excluded.expires_at else rate_counts.expires_at end`,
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

export function rateLimiter(db: Db): (max: number) => RateLimit {
  let limits = 0;
  return (max) => {
    // Every process makes its limits in the same order, so the number names the same limit in all of them.
    const id = ++limits;
    const windowOf = minuteWindows();
    return async (key, reply) => {
      const window = windowOf(key);
      // A request that this process can refuse by its own count costs no query.
      if (++window.count <= max) {
        if (++window.unreported < max * UNREPORTED_SHARE) return;
        if ((await report(db, `${id} ${key}`, window)) <= max) return;
      }
      const seconds = Math.max(1, Math.ceil((window.expiresAt - Date.now()) / 1000));
      reply.header('retry-after', seconds);
      throw new TurnpikeError('rate_limited', `The limit is ${max} requests a minute. Try again in ${seconds} s.`);
    };
  };
}
