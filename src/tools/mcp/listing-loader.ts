import { LRUCache } from 'lru-cache';
import type { Log } from '../../infra/log.ts';
import { untilAborted } from '../../util/abort.ts';
import { sha256 } from '../../util/json.ts';
import { type Listing, SourceError } from '../source.ts';
import { ListingCache } from './cache.ts';
import { asFailure } from './failure.ts';
import type { FetchedListing } from './list.ts';
import type { ServerContext } from './server-context.ts';

/** A server counts as hung, for everyone, once this many scopes in a row have timed out. */
const HUNG_AFTER_SCOPES = 3;
/** The share of the list deadline for which a turn waits for a hung server. */
const HUNG_DEADLINE_SHARE = 1 / 8;
/** A server's `Retry-After` is honoured up to this many times `skipMs`. */
const MAX_BACKOFF_FACTOR = 10;

/** Decides whether a turn gets a cached listing, joins a fetch, starts one, or goes without. */
export class ListingLoader {
  readonly #fetch: (context: ServerContext) => Promise<FetchedListing>;
  readonly #log: Log;
  readonly #cache: ListingCache;
  readonly #inFlight = new Map<string, { generation: object; listing: Promise<Listing> }>();
  /** By URL, the scopes that have timed out since it last answered anyone. */
  readonly #timedOutScopes = new LRUCache<string, Set<string>>({ max: 10_000 });
  readonly #logged = new LRUCache<string, true>({ max: 10_000 });

  constructor(fetch: (context: ServerContext) => Promise<FetchedListing>, log: Log, cacheBytes: number) {
    this.#fetch = fetch;
    this.#log = log;
    this.#cache = new ListingCache(cacheBytes);
  }

  async get(context: ServerContext, signal: AbortSignal, fresh = false): Promise<Listing> {
    signal.throwIfAborted();
    const { pageContext, url, name, limits } = context.server;
    const key = pageContext ? context.key + sha256(pageContext) : context.key;
    const { listGeneration, backoff } = context.state();
    if (fresh) return untilAborted(this.#start(context, key, listGeneration), signal);

    const cached = this.#cache.get(key, listGeneration);
    if (cached) return cached;
    if (backoff && backoff.until > Date.now()) throw backoff.error;
    const pending = this.#inFlight.get(key);
    const listing =
      pending?.generation === listGeneration ? pending.listing : this.#start(context, key, listGeneration);
    if ((this.#timedOutScopes.get(url)?.size ?? 0) < HUNG_AFTER_SCOPES) return untilAborted(listing, signal);
    const shortDeadline = new AbortController();
    const error = new SourceError('source_unavailable', `${name} is not answering.`);
    const timer = setTimeout(() => shortDeadline.abort(error), limits.listTimeoutMs * HUNG_DEADLINE_SHARE);
    return untilAborted(untilAborted(listing, shortDeadline.signal), signal).finally(() => clearTimeout(timer));
  }

  /** A fetch runs to its deadline even if the turn stops waiting, so that the next turn can use its outcome. */
  #start(context: ServerContext, key: string, generation: object): Promise<Listing> {
    const isLatest = () => this.#inFlight.get(key)?.listing === listing;
    const listing: Promise<Listing> = this.#fetch(context)
      .then(
        (fetched) => {
          const shared = isLatest()
            ? this.#cache.set(key, generation, fetched.listing, fetched.freshMs)
            : fetched.listing;
          this.#succeeded(context, shared);
          return shared;
        },
        (error) => {
          if (isLatest()) this.#cache.delete(key);
          throw this.#failed(context, error);
        },
      )
      .finally(() => isLatest() && this.#inFlight.delete(key));
    this.#inFlight.set(key, { generation, listing });
    return listing;
  }

  #succeeded(context: ServerContext, listing: Listing): void {
    const { server } = context;
    context.state().backoff = undefined;
    this.#timedOutScopes.delete(server.url);
    const logKey = `${listing.digest} ${server.name}`;
    if (listing.changes.length > 0 && !this.#logged.get(logKey)) {
      this.#logged.set(logKey, true);
      this.#log.warn({ source: server.id, changes: listing.changes }, 'some tools were dropped or changed');
    }
    server.onListed?.(listing);
  }

  #failed(context: ServerContext, reason: unknown): SourceError {
    const { url, name, limits } = context.server;
    const { code, message, retryAfterMs } = asFailure(reason);
    // The model trusts this text, so it must hold none of the server's words.
    const text = `${name} ${message}.`;
    if (code === 'timeout') {
      const scopes = this.#timedOutScopes.get(url) ?? new Set();
      if (scopes.size < HUNG_AFTER_SCOPES) scopes.add(context.key);
      this.#timedOutScopes.set(url, scopes, { ttl: limits.skipMs });
    } else if (code !== 'no_credentials') this.#timedOutScopes.delete(url);
    // A failure of credentials starts no backoff, since the next turn may bring a good token.
    if (code === 'unauthorized') return new SourceError('source_unauthorized', text);
    const error = new SourceError('source_unavailable', text);
    const backoffMs = Math.min(retryAfterMs ?? limits.skipMs, MAX_BACKOFF_FACTOR * limits.skipMs);
    if (code !== 'no_credentials') context.state().backoff = { until: Date.now() + backoffMs, error };
    return error;
  }
}
