import { setTimeout } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Dispatcher } from 'undici';
import type { Env } from '../../infra/env.ts';
import type { Log } from '../../infra/log.ts';
import { ProviderError } from '../../models/failure.ts';
import { steadyNow } from '../../util/time.ts';
import type { Tool } from '../source.ts';
import { createEmbed, type Embed } from './embed.ts';
import type { EmbeddingSetting } from './settings.ts';
import { dotProducts } from './vectors.ts';
import { splitCamelCase } from './words.ts';

/** The largest batch that some servers accept by default. */
const BATCH_TOOLS = 32;
const BATCH_TIMEOUT_MS = 60_000;

/** Compares a query with tools by meaning, through an embedding model. */
export class EmbeddingIndex {
  readonly #setting: EmbeddingSetting;
  readonly #embed: Embed;
  readonly #log: Log;
  /** Keyed by the digest of a tool's definition, so that tenants share vectors and a changed tool is embedded again. */
  readonly #vectors: LRUCache<string, Float32Array>;
  /** Set while tools are being embedded. Settles when they are done, or after `timeoutMs`. */
  #indexing?: Promise<void>;
  #skipUntil = 0;

  constructor(setting: EmbeddingSetting, { env, dispatcher, log }: { env: Env; dispatcher: Dispatcher; log: Log }) {
    this.#setting = setting;
    this.#embed = createEmbed(setting, env, dispatcher);
    this.#log = log;
    this.#vectors = new LRUCache({ maxSize: setting.cacheBytes, sizeCalculation: (vector) => vector.byteLength });
  }

  /** Each tool's cosine similarity to the query, or `undefined` after a failure or a timeout. Never rejects. */
  async similarities(tools: readonly Tool[], query: string, stopped?: AbortSignal): Promise<number[] | undefined> {
    if (steadyNow() < this.#skipUntil) return undefined;
    const { queryPrefix, timeoutMs } = this.#setting;
    const vectors = this.#cachedVectors(tools) ?? (await this.#index(tools).then(() => this.#cachedVectors(tools)));
    if (!vectors) return undefined;
    const deadline = AbortSignal.timeout(timeoutMs);
    try {
      const signal = stopped ? AbortSignal.any([stopped, deadline]) : deadline;
      const [queryVector] = (await this.#embed([queryPrefix + query], signal)) as [Float32Array];
      if (vectors.some(({ length }) => length !== queryVector.length)) {
        this.#vectors.clear();
        throw new Error('The embeddings have changed in size, as when the server loads another model.');
      }
      return dotProducts(vectors, queryVector);
    } catch (error) {
      // Do not log the server's explanation, which may repeat the query.
      const reason = deadline.aborted ? `No answer came in ${timeoutMs} ms.` : (error as Error).message;
      if (!stopped?.aborted) this.#fallBackToKeywords(reason);
      return undefined;
    }
  }

  #cachedVectors(tools: readonly Tool[]): Float32Array[] | undefined {
    const vectors = tools.map(({ digest }) => this.#vectors.get(digest));
    return vectors.every((vector) => vector !== undefined) ? vectors : undefined;
  }

  /** Embeds one catalog at a time, so that no queue builds up. The work continues after the search stops waiting. */
  #index(tools: readonly Tool[]): Promise<void> {
    this.#indexing ??= Promise.race([
      this.#embedMissing(tools)
        .catch((error) => this.#fallBackToKeywords(error instanceof ProviderError ? error.explanation : error.message))
        .finally(() => {
          this.#indexing = undefined;
        }),
      setTimeout(this.#setting.timeoutMs, undefined, { ref: false }),
    ]);
    return this.#indexing;
  }

  async #embedMissing(tools: readonly Tool[]): Promise<void> {
    const { toolPrefix, cacheBytes } = this.#setting;
    const missing = tools.filter(({ digest }) => !this.#vectors.has(digest));
    for (let start = 0; start < missing.length; start += BATCH_TOOLS) {
      const batch = missing.slice(start, start + BATCH_TOOLS);
      const texts = batch.map((tool) => toolPrefix + textOf(tool));
      const vectors = await this.#embed(texts, AbortSignal.timeout(BATCH_TIMEOUT_MS));
      // If the catalog does not fit in the cache, every search would pay to embed it again.
      const needed = tools.length * (vectors[0] as Float32Array).byteLength;
      if (needed > cacheBytes) throw new Error(`${tools.length} tools need embeddingModel.cacheBytes of ${needed}.`);
      for (const [at, { digest }] of batch.entries()) this.#vectors.set(digest, vectors[at]);
    }
  }

  #fallBackToKeywords(reason: string): void {
    const { id, skipMs } = this.#setting;
    this.#skipUntil = steadyNow() + skipMs;
    this.#log.warn({ model: id, reason, skipMs }, 'tool search falls back to keywords');
  }
}

function textOf({ originalName, title, description }: Tool): string {
  const name = splitCamelCase(originalName).replace(/[_-]+/g, ' ');
  return `${name}${title === originalName ? '' : ` (${title})`}: ${description}`;
}
