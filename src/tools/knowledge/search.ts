import { LRUCache } from 'lru-cache';
import type { Limits } from '../../infra/limits.ts';
import type { Log } from '../../infra/log.ts';
import type { Db } from '../../infra/store/store.ts';
import { untilAborted } from '../../util/abort.ts';
import { HOUR_MS } from '../../util/time.ts';
import type { Embedder } from '../search/embedder.ts';
import { queryText, rank } from '../search/engine.ts';
import { EVERY_TENANT, type Passage, type SearchRequest, type SearchResult } from './article.ts';
import { PassageIndex } from './passage-index.ts';

const DEFAULT_LIMIT = 5;
const MAX_LIMIT = 10;
/** The most passages of one section that a result holds. */
const PER_SECTION = 3;
/** A section's further passages come along only from this far up the ranking, for each passage that is asked for. */
const DEPTH_PER_RESULT = 2;
/** The part of a tool's result that is not passages. */
const ENVELOPE_CHARS = 400;
/** After a change, so that a run of changes is indexed together. */
const WARM_DELAY_MS = 1_000;

interface Dependencies {
  db: Db;
  embedder?: Embedder;
  log: Log;
  limits: Limits;
}

interface Found extends SearchResult {
  /** Some passage is the tenant's own, which the operator has not vouched for. */
  fromTenant: boolean;
}

/** Searches the articles of one tenant together with those for every tenant. Each has an index of its own. */
export class KnowledgeSearch {
  readonly #deps: Dependencies;
  readonly #closing = new AbortController();
  readonly #ofTenants: LRUCache<string, PassageIndex>;
  #shared?: PassageIndex;
  readonly #toWarm = new Set<string>();
  #warmTimer?: NodeJS.Timeout;
  #warming?: Promise<void>;

  constructor(deps: Dependencies) {
    this.#deps = deps;
    this.#ofTenants = new LRUCache({ maxSize: deps.limits.knowledgeCacheBytes, ttl: HOUR_MS, ttlAutopurge: true });
  }

  async search(
    tenantId: string,
    { query, limit = DEFAULT_LIMIT, keywordsOnly }: SearchRequest & { keywordsOnly?: boolean },
    signal?: AbortSignal,
  ): Promise<Found> {
    const text = queryText(query);
    const [indexes, vector] = await Promise.all([
      this.#indexes([EVERY_TENANT, tenantId]),
      text && !keywordsOnly ? this.#deps.embedder?.query(text, signal) : undefined,
    ]);
    if (vector) await Promise.all(indexes.map(({ index }) => index.vectors?.fill(vector.length)));
    const meanings = indexes.map(({ index }) => vector && index.vectors?.meaning(vector));
    const isHybrid = Boolean(vector) && meanings.every(Boolean);
    const corpora = indexes.map(({ index: { keywords, passages }, owner }, at) => {
      return { keywords, passages, owner, meaning: isHybrid ? meanings[at] : undefined };
    });
    const hits = rank(corpora, text).map(({ corpus: { passages, owner }, id }) => ({
      ...(passages[id] as PassageIndex['passages'][number]),
      owner,
    }));
    const passages = await this.#read(choose(hits, Math.min(Math.max(limit, 1), MAX_LIMIT)));
    const isShown = (ref: string) => passages.some((passage) => passage.ref === ref);
    const fromTenant = hits.some(({ owner, ref }) => owner !== EVERY_TENANT && isShown(ref));
    return { passages, backend: isHybrid ? 'hybrid' : 'keyword', fromTenant };
  }

  /** Indexes and embeds a tenant's articles soon, so that no visitor has to wait for that. */
  warm(tenantId: string): void {
    if (this.#closing.signal.aborted) return;
    this.#toWarm.add(tenantId);
    this.#warmTimer ??= setTimeout(() => {
      this.#warming = this.#warmAll();
    }, WARM_DELAY_MS).unref();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    clearTimeout(this.#warmTimer);
    await this.#warming;
    this.#ofTenants.clear();
  }

  async #warmAll(): Promise<void> {
    const { embedder, log } = this.#deps;
    const { signal } = this.#closing;
    const tenantIds = [...this.#toWarm];
    this.#toWarm.clear();
    for (const tenantId of tenantIds) {
      try {
        signal.throwIfAborted();
        for (const { index } of await this.#indexes([tenantId])) {
          // Only a reply tells the size of the model's vectors.
          const probe = await embedder?.query('help', signal);
          if (probe) await untilAborted(Promise.resolve(index.vectors?.fill(probe.length)), signal);
        }
      } catch (err) {
        if (!signal.aborted) log.warn({ err }, 'knowledge could not be indexed');
      }
    }
    this.#warmTimer = undefined;
    for (const tenantId of this.#toWarm) this.warm(tenantId);
  }

  /** The current index of each of these that has ever had an article. */
  async #indexes(owners: string[]): Promise<{ owner: string; index: PassageIndex }[]> {
    const { db, embedder } = this.#deps;
    const revisions = await db.selectFrom('knowledge_revisions').selectAll().where('tenant_id', 'in', owners).execute();
    return Promise.all(
      revisions.map(async ({ tenant_id: owner, revision }) => {
        const kept = owner === EVERY_TENANT ? this.#shared : this.#ofTenants.get(owner);
        const index = kept && !kept.isWorn ? kept : new PassageIndex(db, owner, embedder, this.#closing.signal);
        this.#keep(owner, index);
        await index.update(revision);
        this.#keep(owner, index);
        return { owner, index };
      }),
    );
  }

  #keep(owner: string, index: PassageIndex): void {
    if (owner === EVERY_TENANT) {
      this.#shared = index;
      return;
    }
    // The cache measures a value only when it is new to it.
    this.#ofTenants.delete(owner);
    this.#ofTenants.set(owner, index, { size: Math.min(index.bytes, this.#deps.limits.knowledgeCacheBytes) });
  }

  /** Reads as many of these passages as fit, and joins those of one section in the article's order. */
  async #read(ids: string[]): Promise<Passage[]> {
    if (ids.length === 0) return [];
    const rows = await this.#deps.db
      .selectFrom('knowledge_passages')
      .select(['id', 'ref', 'title', 'url', 'text'])
      .where('id', 'in', ids)
      .execute();
    const sections = new Map<string, typeof rows>();
    let room = this.#deps.limits.host.resultChars - ENVELOPE_CHARS;
    for (const row of rows.sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id))) {
      room -= JSON.stringify(row).length;
      if (room < 0 && sections.size > 0) break;
      sections.set(row.ref, [...(sections.get(row.ref) ?? []), row]);
    }
    return [...sections.values()].map((section) => {
      const [{ ref, title, url }] = section as [Passage & { id: string }];
      const texts = section.sort((a, b) => (a.id < b.id ? -1 : 1)).map(({ text }) => text);
      return { ref, title, url, text: texts.join('\n\n[…]\n\n') };
    });
  }
}

/** The best passage of each of the `limit` best sections, and then those sections' other good passages. */
function choose(hits: readonly { id: string; ref: string }[], limit: number): string[] {
  const sections = new Map<string, string[]>();
  for (const [place, { id, ref }] of hits.entries()) {
    const ids = sections.get(ref);
    if (!ids && sections.size < limit) sections.set(ref, [id]);
    else if (ids && ids.length < PER_SECTION && place < limit * DEPTH_PER_RESULT) ids.push(id);
  }
  const lists = [...sections.values()];
  return [...lists.flatMap((ids) => ids.slice(0, 1)), ...lists.flatMap((ids) => ids.slice(1))];
}
