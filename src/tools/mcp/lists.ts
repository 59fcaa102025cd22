import { LRUCache } from 'lru-cache';
import type { Log } from '../../infra/log.ts';
import { untilAborted } from '../../util/abort.ts';
import { sha256 } from '../../util/json.ts';
import { type Listing, SourceError } from '../source.ts';
import { ListingCache } from './cache.ts';
import { asFailure } from './failure.ts';
import type { Fetched } from './list.ts';
import type { ServerContext } from './server-context.ts';

/** When this many scopes in a row have timed out, it is the server that hangs and not one visitor's request. */
const SCOPES_THAT_PROVE_A_HANG = 3;
/** The share of the deadline for which a turn then still waits. */
const IMPATIENT_SHARE = 1 / 8;
/** How many times `skipMs` a server's `Retry-After` may ask for. */
const LONGEST_SKIP = 10;

/** Decides whether a turn gets a cached listing, joins a fetch, starts one, or goes without. */
export class Lists {
  readonly #fetch: (visit: ServerContext) => Promise<Fetched>;
  readonly #log: Log;
  readonly #cache: ListingCache;
  readonly #flights = new Map<string, { stamp: object; listing: Promise<Listing> }>();
  /** By URL, the scopes that have timed out since it last answered anyone. */
  readonly #hangs = new LRUCache<string, Set<string>>({ max: 10_000 });
  readonly #logged = new LRUCache<string, true>({ max: 10_000 });

  constructor(fetch: (visit: ServerContext) => Promise<Fetched>, log: Log, cacheBytes: number) {
    this.#fetch = fetch;
    this.#log = log;
    this.#cache = new ListingCache(cacheBytes);
  }

  async get(visit: ServerContext, signal: AbortSignal, fresh = false): Promise<Listing> {
    signal.throwIfAborted();
    const { pageContext, url, name, limits } = visit.server;
    const key = pageContext ? visit.key + sha256(pageContext) : visit.key;
    const { listStamp, skip } = visit.memory();
    if (fresh) return untilAborted(this.#start(visit, key, listStamp), signal);

    const cached = this.#cache.get(key, listStamp);
    if (cached) return cached;
    if (skip && skip.until > Date.now()) throw skip.error;
    const flight = this.#flights.get(key);
    const listing = flight?.stamp === listStamp ? flight.listing : this.#start(visit, key, listStamp);
    if ((this.#hangs.get(url)?.size ?? 0) < SCOPES_THAT_PROVE_A_HANG) return untilAborted(listing, signal);
    const impatience = new AbortController();
    const error = new SourceError('source_unavailable', `${name} is not answering.`);
    const timer = setTimeout(() => impatience.abort(error), limits.listTimeoutMs * IMPATIENT_SHARE);
    return untilAborted(untilAborted(listing, impatience.signal), signal).finally(() => clearTimeout(timer));
  }

  /** A fetch belongs to no turn: it runs to its deadline whoever stops waiting, and its outcome serves the next turn. */
  #start(visit: ServerContext, key: string, stamp: object): Promise<Listing> {
    const isLatest = () => this.#flights.get(key)?.listing === listing;
    const listing: Promise<Listing> = this.#fetch(visit)
      .then(
        (fetched) => {
          const shared = isLatest() ? this.#cache.set(key, stamp, fetched.listing, fetched.freshMs) : fetched.listing;
          this.#succeeded(visit, shared);
          return shared;
        },
        (error) => {
          if (isLatest()) this.#cache.delete(key);
          throw this.#failed(visit, error);
        },
      )
      .finally(() => isLatest() && this.#flights.delete(key));
    this.#flights.set(key, { stamp, listing });
    return listing;
  }

  #succeeded(visit: ServerContext, listing: Listing): void {
    const { server } = visit;
    visit.memory().skip = undefined;
    this.#hangs.delete(server.url);
    const logKey = `${listing.digest} ${server.name}`;
    if (listing.changes.length > 0 && !this.#logged.get(logKey)) {
      this.#logged.set(logKey, true);
      this.#log.warn({ source: server.id, changes: listing.changes }, 'some tools were dropped or changed');
    }
    server.onListed?.(listing);
  }

  #failed(visit: ServerContext, reason: unknown): SourceError {
    const { url, name, limits } = visit.server;
    const { code, message, retryAfterMs } = asFailure(reason);
    // The server's own words stay out: this text reaches the model as ours.
    const text = `${name} ${message}.`;
    if (code === 'timeout') {
      const scopes = this.#hangs.get(url) ?? new Set();
      if (scopes.size < SCOPES_THAT_PROVE_A_HANG) scopes.add(visit.key);
      this.#hangs.set(url, scopes, { ttl: limits.skipMs });
    } else if (code !== 'no_credentials') this.#hangs.delete(url);
    // These are never skipped, since the next turn may bring a good token.
    if (code === 'unauthorized') return new SourceError('source_unauthorized', text);
    const error = new SourceError('source_unavailable', text);
    const skipMs = Math.min(retryAfterMs ?? limits.skipMs, LONGEST_SKIP * limits.skipMs);
    if (code !== 'no_credentials') visit.memory().skip = { until: Date.now() + skipMs, error };
    return error;
  }
}
