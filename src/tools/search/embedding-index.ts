import { LRUCache } from 'lru-cache';
import type { Tool } from '../source.ts';
import { EMBEDDING_BATCH, type Embedder } from './embedder.ts';
import { dotProducts } from './vectors.ts';
import { splitCamelCase } from './words.ts';

/** Compares a query with tools by meaning, through an embedding model. */
export class EmbeddingIndex {
  readonly #embedder: Embedder;
  /** Keyed by the digest of a tool's definition, so that tenants share vectors and a changed tool is embedded again. */
  readonly #vectors: LRUCache<string, Float32Array>;
  /** Set while tools are being embedded. Settles when they are done, or after `timeoutMs`. */
  #indexing?: Promise<void>;

  constructor(embedder: Embedder) {
    this.#embedder = embedder;
    this.#vectors = new LRUCache({
      maxSize: embedder.setting.cacheBytes,
      sizeCalculation: (vector) => vector.byteLength,
    });
  }

  /** Each tool's cosine similarity to the query, or `undefined` after a failure or a timeout. Never rejects. */
  async similarities(tools: readonly Tool[], query: string, stopped?: AbortSignal): Promise<number[] | undefined> {
    if (this.#embedder.isSkipped) return undefined;
    const vectors = this.#cachedVectors(tools) ?? (await this.#index(tools).then(() => this.#cachedVectors(tools)));
    const queryVector = vectors && (await this.#embedder.query(query, stopped));
    if (!queryVector) return undefined;
    if (vectors.every(({ length }) => length === queryVector.length)) return dotProducts(vectors, queryVector);
    this.#vectors.clear();
    this.#embedder.skip('The embeddings have changed in size, as when the server loads another model.');
    return undefined;
  }

  #cachedVectors(tools: readonly Tool[]): Float32Array[] | undefined {
    const vectors = tools.map(({ digest }) => this.#vectors.get(digest));
    return vectors.every((vector) => vector !== undefined) ? vectors : undefined;
  }

  /** Embeds one catalog at a time, so that no queue builds up. The work continues after the search stops waiting. */
  #index(tools: readonly Tool[]): Promise<void> {
    this.#indexing ??= this.#embedder.inBackground(
      this.#embedMissing(tools).finally(() => {
        this.#indexing = undefined;
      }),
    );
    return this.#indexing;
  }

  async #embedMissing(tools: readonly Tool[]): Promise<void> {
    const { cacheBytes } = this.#embedder.setting;
    const missing = tools.filter(({ digest }) => !this.#vectors.has(digest));
    for (let start = 0; start < missing.length; start += EMBEDDING_BATCH) {
      const batch = missing.slice(start, start + EMBEDDING_BATCH);
      const vectors = await this.#embedder.documents(batch.map(textOf));
      // If the catalog does not fit in the cache, every search would pay to embed it again.
      const needed = tools.length * (vectors[0] as Float32Array).byteLength;
      if (needed > cacheBytes) throw new Error(`${tools.length} tools need embeddingModel.cacheBytes of ${needed}.`);
      for (const [at, { digest }] of batch.entries()) this.#vectors.set(digest, vectors[at]);
    }
  }
}

function textOf({ originalName, title, description, searchText = description }: Tool): string {
  const name = splitCamelCase(originalName).replace(/[_-]+/g, ' ');
  return `${name}${title === originalName ? '' : ` (${title})`}: ${searchText}`;
}
