import { setTimeout } from 'node:timers/promises';
import type { Dispatcher } from 'undici';
import type { Env } from '../../infra/env.ts';
import type { Log } from '../../infra/log.ts';
import { ProviderError } from '../../models/failure.ts';
import { steadyNow } from '../../util/time.ts';
import { createEmbed, type Embed } from './embed.ts';
import type { EmbeddingSetting } from './settings.ts';

/** The largest batch that some servers accept by default. */
export const EMBEDDING_BATCH = 32;
const BATCH_TIMEOUT_MS = 60_000;

interface EmbedderDeps {
  env: Env;
  dispatcher: Dispatcher;
  log: Log;
}

/** An embedding model that a search can do without: it is waited for briefly, and left alone after a failure. */
export class Embedder {
  readonly setting: EmbeddingSetting;
  readonly #purpose: string;
  readonly #embed: Embed;
  readonly #log: Log;
  #skipUntil = 0;

  constructor(purpose: string, setting: EmbeddingSetting, { env, dispatcher, log }: EmbedderDeps) {
    this.setting = setting;
    this.#purpose = purpose;
    this.#embed = createEmbed(setting, env, dispatcher);
    this.#log = log;
  }

  get isSkipped(): boolean {
    return steadyNow() < this.#skipUntil;
  }

  /** `undefined` after a failure or a timeout. Never rejects. */
  async query(text: string, stopped?: AbortSignal): Promise<Float32Array | undefined> {
    if (this.isSkipped) return undefined;
    const { queryPrefix, timeoutMs } = this.setting;
    const deadline = AbortSignal.timeout(timeoutMs);
    try {
      return (await this.#embed([queryPrefix + text], stopped ? AbortSignal.any([stopped, deadline]) : deadline))[0];
    } catch (error) {
      // Do not log the server's explanation, which may repeat the query.
      const reason = deadline.aborted ? `No answer came in ${timeoutMs} ms.` : (error as Error).message;
      if (!stopped?.aborted) this.skip(reason);
      return undefined;
    }
  }

  /** Takes at most `EMBEDDING_BATCH` texts. */
  documents(texts: readonly string[]): Promise<Float32Array[]> {
    const prefixed = texts.map((text) => this.setting.toolPrefix + text);
    return this.#embed(prefixed, AbortSignal.timeout(BATCH_TIMEOUT_MS));
  }

  /** Resolves when a job that embeds documents ends, or after `timeoutMs`, while it goes on. Never rejects. */
  inBackground(job: Promise<void>): Promise<void> {
    return Promise.race([
      job.catch((error) => this.skip(error instanceof ProviderError ? error.explanation : error.message)),
      setTimeout(this.setting.timeoutMs, undefined, { ref: false }),
    ]);
  }

  skip(reason: string): void {
    const { id, skipMs } = this.setting;
    this.#skipUntil = steadyNow() + skipMs;
    this.#log.warn({ model: id, reason, skipMs }, `${this.#purpose} falls back to keywords`);
  }
}
