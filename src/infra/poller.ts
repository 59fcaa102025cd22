import type { Log } from './log.ts';

/** Work that other processes store is noticed within this time. */
const POLL_MS = 1000;

/** Runs a job again and again, one run at a time. A run that fails is logged, and the next one tries anew. */
export class Poller {
  closing = false;
  readonly #job: () => Promise<void>;
  readonly #onError: (error: unknown) => void;
  #timer?: NodeJS.Timeout;
  #running?: Promise<void>;
  #wanted = false;

  constructor(name: string, log: Log, job: () => Promise<void>) {
    this.#job = job;
    this.#onError = (err) => log.error({ err }, `${name} failed`);
    this.#timer = setTimeout(this.wake, POLL_MS).unref();
  }

  /** Runs the job now, or as soon as the present run ends. */
  readonly wake = (): void => {
    this.#wanted = true;
    if (this.closing || this.#running) return;
    clearTimeout(this.#timer);
    this.#wanted = false;
    this.#running = this.#job()
      .catch(this.#onError)
      .then(() => {
        this.#running = undefined;
        if (!this.closing) this.#timer = setTimeout(this.wake, this.#wanted ? 0 : POLL_MS).unref();
      });
  };

  async close(): Promise<void> {
    this.closing = true;
    clearTimeout(this.#timer);
    await this.#running;
  }
}
