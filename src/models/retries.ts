import { setTimeout as sleep } from 'node:timers/promises';
import { steadyNow } from '../util/time.ts';
import { factsOf } from './failure.ts';
import { healthOf } from './health.ts';
import type { Model, ModelError } from './model.ts';

const BACKOFF_MS = [250, 750];
const LONGEST_ATTENDED_WAIT_MS = 5_000;
/** The extra waits of an unattended turn, as multiples of `Patience.retryMs`. */
const PATIENT_BACKOFF = [0.2, 0.5, 1, 2, 4];

/** Given to the steps of an unattended turn, such as a scheduled run. */
export interface Patience {
  retryMs: number;
  /** The most that the turn's waits may add up to. */
  totalMs: number;
  spent: { waitedMs?: number };
}

/** Decides whether one step is tried again, and waits for it. */
export class Retries {
  readonly #signal: AbortSignal;
  readonly #patience: Patience | undefined;
  readonly #backoffMs: number[];
  #count = 0;
  #wasSilent = false;
  #answersSeen: number | undefined;

  constructor(signal: AbortSignal, patience: Patience | undefined) {
    this.#signal = signal;
    this.#patience = patience;
    this.#backoffMs = patience ? [...BACKOFF_MS, ...PATIENT_BACKOFF.map((n) => n * patience.retryMs)] : BACKOFF_MS;
  }

  /** An unattended turn waits while other turns have found all of these models rate-limited. */
  async waitForLimit(models: readonly Model[]): Promise<void> {
    if (!this.#patience) return;
    for (;;) {
      const waitMs = Math.min(...models.map((model) => healthOf(model).limitedUntil)) - steadyNow();
      if (waitMs <= 0 || waitMs > this.#longestWaitMs) return;
      await this.#sleep(waitMs);
    }
  }

  /** Waits until some of the models that failed are worth another try, and returns those. */
  async next(failures: ReadonlyMap<Model, ModelError>): Promise<Model[]> {
    const limited = [...failures].flatMap(([model, { code }]) => (code === 'rate_limited' ? model : []));
    const backoffMs = this.#backoffMs[this.#count];
    if (backoffMs === undefined) return [];
    this.#count = this.#patience && this.#othersGetThrough(limited) ? 0 : this.#count + 1;

    const waits = [...failures].flatMap(([model, error]) => {
      const { retryAfterMs, silent, outage } = factsOf(error);
      if (retryAfterMs === undefined || (silent && this.#wasSilent)) return [];
      // A billed reply that went wrong will not be better for a longer wait.
      if (!outage && error.code === 'llm_error' && this.#count > BACKOFF_MS.length) return [];
      return { model, ms: silent ? 0 : retryAfterMs || backoffMs };
    });
    this.#wasSilent ||= [...failures.values()].some((error) => factsOf(error).silent);
    const waitMs = Math.min(...waits.map(({ ms }) => ms));
    if (waitMs > this.#longestWaitMs) return [];
    const ready = waits.filter(({ ms }) => ms <= Math.max(waitMs, backoffMs)).map(({ model }) => model);
    for (const model of limited) healthOf(model).limitFor(waitMs);
    await this.#sleep(waitMs);
    return ready;
  }

  /** Whether a rate-limited model has answered other turns since the last try. This turn's tries then start over. */
  #othersGetThrough(limited: Model[]): boolean {
    const before = this.#answersSeen;
    this.#answersSeen = limited.reduce((sum, model) => sum + healthOf(model).answers, 0);
    return before !== undefined && this.#answersSeen > before;
  }

  get #longestWaitMs(): number {
    const patience = this.#patience;
    return patience ? patience.totalMs - (patience.spent.waitedMs ?? 0) : LONGEST_ATTENDED_WAIT_MS;
  }

  /** Sleeps up to a quarter longer, so that turns which failed together do not return together. */
  async #sleep(leastMs: number): Promise<void> {
    const ms = leastMs * (1 + Math.random() / 4);
    const spent = this.#patience?.spent;
    if (spent) spent.waitedMs = (spent.waitedMs ?? 0) + ms;
    await sleep(ms, null, { signal: this.#signal }).catch(() => this.#signal.throwIfAborted());
  }
}
