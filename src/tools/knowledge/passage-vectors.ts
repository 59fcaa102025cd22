import { setImmediate as otherWork } from 'node:timers/promises';
import type { Db } from '../../infra/store/store.ts';
import { EMBEDDING_BATCH, type Embedder } from '../search/embedder.ts';
import type { Meaning } from '../search/engine.ts';
import { quantize, VectorIndex } from '../search/vector-index.ts';

/** The vectors of an index's passages. They are stored, so that a restart or another replica pays for none again. */
export class PassageVectors {
  readonly #db: Db;
  readonly #embedder: Embedder;
  readonly #stopped: AbortSignal;
  /** The ids of passages in the database, by their position in the index. */
  readonly #all = new Map<number, string>();
  #missing = new Map<number, string>();
  #index = new VectorIndex(0);
  /** Set while vectors are being read or made. Settles when they are done, or after `timeoutMs`. */
  #filling?: Promise<void>;

  constructor(db: Db, embedder: Embedder, stopped: AbortSignal) {
    this.#db = db;
    this.#embedder = embedder;
    this.#stopped = stopped;
  }

  get bytes(): number {
    return this.#index.bytes;
  }

  add(position: number, id: string): void {
    this.#all.set(position, id);
    this.#missing.set(position, id);
  }

  remove(position: number): void {
    this.#all.delete(position);
    this.#missing.delete(position);
    this.#index.remove(position);
  }

  /** Starts to get the vectors that are missing, and waits briefly for them. Never rejects. */
  async fill(dimensions: number): Promise<void> {
    if (!this.#filling && this.#index.dimensions !== dimensions) {
      this.#index = new VectorIndex(dimensions);
      this.#missing = new Map(this.#all);
    }
    if (this.#missing.size === 0) return;
    this.#filling ??= this.#embedder.inBackground(
      this.#fillAll()
        .catch((error) => (this.#stopped.aborted ? undefined : Promise.reject(error)))
        .finally(() => {
          this.#filling = undefined;
        }),
    );
    await this.#filling;
  }

  /** `undefined` until every passage has a vector like the query's. */
  meaning(query: Float32Array): Meaning | undefined {
    return this.#missing.size === 0 && this.#index.dimensions === query.length ? this.#index.meaning(query) : undefined;
  }

  async #fillAll(): Promise<void> {
    while (this.#missing.size > 0) {
      const missing = [...this.#missing];
      for (let start = 0; start < missing.length; start += EMBEDDING_BATCH) {
        await otherWork();
        this.#stopped.throwIfAborted();
        const batch = missing.slice(start, start + EMBEDDING_BATCH);
        const vectors = await this.#vectorsOf(batch.map(([, id]) => id));
        for (const [position, id] of batch) {
          // A passage that has no row was deleted, and leaves the index at its next update.
          const vector = vectors.get(id) ?? new Int8Array(this.#index.dimensions).fill(1);
          if (this.#missing.delete(position)) this.#index.set(position, vector);
        }
      }
    }
  }

  async #vectorsOf(ids: string[]): Promise<Map<string, Int8Array>> {
    const { dimensions } = this.#index;
    const { id: model, toolPrefix } = this.#embedder.setting;
    const embedded_by = JSON.stringify([model, toolPrefix, dimensions]);
    const rows = await this.#db
      .selectFrom('knowledge_passages')
      .select(['id', 'title', 'text', 'embedded_by', 'vector'])
      .where('id', 'in', ids)
      .execute();
    const stale = rows.filter((row) => row.embedded_by !== embedded_by);
    const texts = stale.map(({ title, text }) => `${title}: ${text}`.replace(/\s+/g, ' '));
    const made = texts.length > 0 ? await this.#embedder.documents(texts) : [];
    if (made.some(({ length }) => length !== dimensions)) throw new Error('The embeddings differ in size.');
    for (const [at, row] of stale.entries()) {
      row.vector = Buffer.from(quantize(made[at] as Float32Array).buffer).toString('base64');
      await this.#db
        .updateTable('knowledge_passages')
        .set({ embedded_by, vector: row.vector })
        .where('id', '=', row.id)
        .execute();
    }
    return new Map(rows.map(({ id, vector }) => [id, new Int8Array(Buffer.from(vector as string, 'base64'))]));
  }
}
