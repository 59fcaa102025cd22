import { LRUCache } from 'lru-cache';
import type { Log } from '../../infra/log.ts';
import { untilAborted } from '../../util/abort.ts';
import { sha256 } from '../../util/json.ts';
import { steadyNow } from '../../util/time.ts';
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
export function listingLoader(list: (context: ServerContext) => Promise<FetchedListing>, log: Log, cacheBytes: number) {
  const cache = new ListingCache(cacheBytes);
  const inFlight = new Map<string, { generation: object; listing: Promise<Listing> }>();
  /** By URL, the scopes that have timed out since it last answered anyone. */
  const timedOutScopes = new LRUCache<string, Set<string>>({ max: 10_000 });
  const logged = new LRUCache<string, true>({ max: 10_000 });

  async function load(context: ServerContext, signal: AbortSignal, fresh = false): Promise<Listing> {
    signal.throwIfAborted();
    const { pageContext, url, name, limits } = context.server;
    const key = pageContext ? context.key + sha256(pageContext) : context.key;
    const { listGeneration, backoff } = context.state();
    if (fresh) return untilAborted(start(context, key, listGeneration), signal);

    const cached = cache.get(key, listGeneration);
    if (cached) return cached;
    if (backoff && backoff.until > steadyNow()) throw backoff.error;
    const pending = inFlight.get(key);
    const listing = pending?.generation === listGeneration ? pending.listing : start(context, key, listGeneration);
    if ((timedOutScopes.get(url)?.size ?? 0) < HUNG_AFTER_SCOPES) return untilAborted(listing, signal);
    const shortDeadline = new AbortController();
    const error = new SourceError('source_unavailable', `${name} is not answering.`);
    const timer = setTimeout(() => shortDeadline.abort(error), limits.listTimeoutMs * HUNG_DEADLINE_SHARE);
    return untilAborted(untilAborted(listing, shortDeadline.signal), signal).finally(() => clearTimeout(timer));
  }

  /** A fetch runs to its deadline even if the turn stops waiting, so that the next turn can use its outcome. */
  function start(context: ServerContext, key: string, generation: object): Promise<Listing> {
    const isLatest = () => inFlight.get(key)?.listing === listing;
    const listing: Promise<Listing> = list(context)
      .then(
        (fetched) => {
          const shared = isLatest() ? cache.set(key, generation, fetched.listing, fetched.freshMs) : fetched.listing;
          succeeded(context, shared);
          return shared;
        },
        (error) => {
          if (isLatest()) cache.delete(key);
          throw failed(context, error);
        },
      )
      .finally(() => isLatest() && inFlight.delete(key));
    inFlight.set(key, { generation, listing });
    return listing;
  }

  function succeeded(context: ServerContext, listing: Listing): void {
    const { server } = context;
    context.state().backoff = undefined;
    timedOutScopes.delete(server.url);
    const logKey = `${listing.digest} ${server.name}`;
    if (listing.changes.length > 0 && !logged.get(logKey)) {
      logged.set(logKey, true);
      log.warn({ source: server.id, changes: listing.changes }, 'some tools were dropped or changed');
    }
    server.onListed?.(listing);
  }

  function failed(context: ServerContext, reason: unknown): SourceError {
    const { url, name, limits } = context.server;
    const cause = asFailure(reason);
    const { code, message, retryAfterMs } = cause;
    // The model trusts this text, so it must hold none of the server's words.
    const text = `${name} ${message}.`;
    if (code === 'timeout') {
      const scopes = timedOutScopes.get(url) ?? new Set();
      if (scopes.size < HUNG_AFTER_SCOPES) scopes.add(context.key);
      timedOutScopes.set(url, scopes, { ttl: limits.skipMs });
    } else if (code !== 'no_credentials') timedOutScopes.delete(url);
    // A failure of credentials starts no backoff, since the next turn may bring a good token.
    if (code === 'unauthorized') return new SourceError('source_unauthorized', text, { cause });
    const error = new SourceError('source_unavailable', text, { cause });
    const backoffMs = Math.min(retryAfterMs ?? limits.skipMs, MAX_BACKOFF_FACTOR * limits.skipMs);
    if (code !== 'no_credentials') context.state().backoff = { until: steadyNow() + backoffMs, error };
    return error;
  }

  return load;
}
