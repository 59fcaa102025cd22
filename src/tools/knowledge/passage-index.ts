import { setImmediate as otherWork } from 'node:timers/promises';
import type { Db } from '../../infra/store/store.ts';
import type { Embedder } from '../search/embedder.ts';
import { KeywordIndex } from '../search/keyword-index.ts';
import { inSlices } from '../search/slices.ts';
import { PassageVectors } from './passage-vectors.ts';

const PAGE_ARTICLES = 1_000;
const PAGE_PASSAGES = 200;
const PASSAGE_BYTES = 150;

/**
 * The index of one tenant's passages, or of every tenant's. It follows the database by reading only the articles that
 * changed. It holds no text: what a search returns is read from the database.
 */
export class PassageIndex {
  readonly keywords = new KeywordIndex();
  /** By the keyword index's ids. */
  readonly passages: { id: string; ref: string }[] = [];
  readonly vectors?: PassageVectors;
  readonly #db: Db;
  readonly #tenantId: string;
  readonly #stopped: AbortSignal;
  readonly #byArticle = new Map<string, number[]>();
  #revision?: string;
  #updating: Promise<unknown> = Promise.resolve();

  constructor(db: Db, tenantId: string, embedder: Embedder | undefined, stopped: AbortSignal) {
    this.#db = db;
    this.#tenantId = tenantId;
    this.#stopped = stopped;
    this.vectors = embedder && new PassageVectors(db, embedder, stopped);
  }

  get bytes(): number {
    return this.keywords.bytes + this.passages.length * PASSAGE_BYTES + (this.vectors?.bytes ?? 0);
  }

  /** Removed passages keep some of their memory, so an index that is mostly those is better made anew. */
  get isWorn(): boolean {
    return this.passages.length > 2 * this.keywords.size + PAGE_PASSAGES;
  }

  /** Resolves once the index is at least as new as this revision. One update runs at a time. */
  update(revision: string): Promise<void> {
    const updated = this.#updating.then(async () => {
      if (this.#revision === revision) return;
      await this.#readChanges();
      this.#revision = revision;
    });
    this.#updating = updated.catch(() => {});
    return updated;
  }

  async #readChanges(): Promise<void> {
    const stored = await this.#storedArticles();
    await inSlices(this.#byArticle, ([key, ids]) => {
      if (stored.delete(key)) return;
      this.#byArticle.delete(key);
      for (const id of ids) {
        this.keywords.remove(id);
        this.vectors?.remove(id);
      }
    });
    let [keys, passages] = [[] as string[], 0];
    for (const [key, count] of stored) {
      keys.push(key);
      passages += count;
      if (passages < PAGE_PASSAGES) continue;
      await this.#add(keys);
      [keys, passages] = [[], 0];
    }
    if (keys.length > 0) await this.#add(keys);
  }

  /** The number of passages in each article, by its key. */
  async #storedArticles(): Promise<Map<string, number>> {
    const stored = new Map<string, number>();
    for (let after: string | undefined = ''; after !== undefined; await otherWork()) {
      const rows: { key: string; passages: number }[] = await this.#db
        .selectFrom('knowledge_articles')
        .select(['key', 'passages'])
        .where('tenant_id', '=', this.#tenantId)
        .where('key', '>', after)
        .orderBy('key')
        .limit(PAGE_ARTICLES)
        .execute();
      for (const { key, passages } of rows) stored.set(key, passages);
      after = rows[PAGE_ARTICLES - 1]?.key;
    }
    return stored;
  }

  async #add(keys: string[]): Promise<void> {
    await otherWork();
    this.#stopped.throwIfAborted();
    const rows = await this.#db
      .selectFrom('knowledge_passages')
      .select(['id', 'article_key', 'ref', 'title', 'text'])
      .where('article_key', 'in', keys)
      .execute();
    await inSlices(rows, ({ id, article_key, ref, title, text }) => {
      const position = this.keywords.add({ heading: title, body: text });
      this.passages.push({ id, ref });
      this.vectors?.add(position, id);
      if (!this.#byArticle.get(article_key)?.push(position)) this.#byArticle.set(article_key, [position]);
    });
  }
}
