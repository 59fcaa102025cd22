import type { JsonObject } from '../../util/json.ts';
import type { CallContext, Tool } from '../source.ts';
import { Elicitation } from './elicitation.ts';
import { Failure } from './failure.ts';
import { progressReporter } from './progress.ts';
import { Secrets } from './secrets.ts';
import type { ServerContext } from './server-context.ts';

interface Call extends Omit<CallContext, 'signal'> {
  tool: Tool;
  input: JsonObject;
}

/** Timers overflow past this. */
export const NO_TIMEOUT = 2 ** 31 - 1;

/** A list, a call or a courtesy message: HTTP requests made one after another, under one deadline. */
export class Operation {
  readonly visit: ServerContext;
  readonly call?: Call;
  readonly secrets: Secrets;
  readonly maxBytes: number;
  /** Decompressed bytes of replies so far. */
  bytesRead = 0;
  /** How often the call left without being refused. Above zero, it may have run. */
  unrefusedSends = 0;

  readonly #timeoutMs: number;
  readonly #signal?: AbortSignal;
  #timer?: NodeJS.Timeout;
  #dueAt = 0;
  #finished = false;
  #interview?: Elicitation;
  #reportProgress?: (params: JsonObject) => void;
  #ended?: Failure;
  #interrupt?: (failure: Failure) => void;

  constructor(
    visit: ServerContext,
    options: { timeoutMs: number; maxBytes: number; call?: Call; signal?: AbortSignal },
  ) {
    const { timeoutMs, signal } = options;
    this.visit = visit;
    this.call = options.call;
    this.maxBytes = options.maxBytes;
    this.secrets = new Secrets(visit.server.url);
    this.#signal = signal;
    this.#timeoutMs = timeoutMs;
    this.#startClock(timeoutMs);
    if (signal?.aborted) this.#stop();
    else signal?.addEventListener('abort', this.#stop);
  }

  /** Whether doing it twice is harmless. */
  get repeatable(): boolean {
    return !this.call || this.call.tool.mode === 'read';
  }

  get elicitation(): Elicitation {
    this.#interview ??= new Elicitation(this);
    return this.#interview;
  }

  reportProgress(params: JsonObject): void {
    this.#reportProgress ??= progressReporter(this.call, this.secrets);
    this.#reportProgress(params);
  }

  /** Waits for a person, whose time is not the server's. One such wait at a time. */
  async offTheClock<T>(work: () => Promise<T>): Promise<T> {
    clearTimeout(this.#timer);
    const leftMs = this.#dueAt - performance.now();
    try {
      return await work();
    } finally {
      if (!this.#finished) this.#startClock(Math.max(leftMs, 0));
    }
  }

  /** Starts work and waits for it, unless the deadline or a stop comes first. Then `cancel` is called. */
  wait<T>(start: () => T | Promise<T>, cancel?: () => void): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#ended) throw this.#ended;
      this.#interrupt = (failure) => {
        reject(failure);
        cancel?.();
      };
      Promise.resolve(start()).then(resolve, reject);
    });
  }

  finish(): void {
    this.#finished = true;
    this.#interview?.end();
    clearTimeout(this.#timer);
    this.#signal?.removeEventListener('abort', this.#stop);
  }

  /** Interrupts what is under way, and lets nothing more start. */
  fail(failure: Failure): void {
    this.#ended ??= failure;
    this.#interrupt?.(this.#ended);
  }

  readonly #stop = () => this.fail(new Failure('stopped', 'had not answered when the turn was stopped'));

  #startClock(leftMs: number): void {
    this.#dueAt = performance.now() + leftMs;
    this.#timer = setTimeout(() => {
      this.fail(new Failure('timeout', `did not answer within ${this.#timeoutMs / 1000} s`));
    }, leftMs);
  }
}
