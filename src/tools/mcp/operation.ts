import type { JsonObject } from '../../util/json.ts';
import { oneLine } from '../../util/text.ts';
import { steadyNow } from '../../util/time.ts';
import type { CallContext, Tool } from '../source.ts';
import { Elicitation } from './elicitation.ts';
import { Failure } from './failure.ts';
import { Secrets } from './secrets.ts';
import type { ServerContext } from './server-context.ts';

export interface Call extends CallContext {
  tool: Tool;
  input: JsonObject;
  /** `input` as it is sent, with its long integers marked. */
  arguments: JsonObject;
}

/** The longest delay that a timer accepts. */
export const NO_TIMEOUT = 2 ** 31 - 1;
const PROGRESS = { burst: 20, intervalMs: 100, messageChars: 300 };

/** A listing, a call or a best-effort message: HTTP requests made one after another, under one deadline. */
export class Operation {
  readonly context: ServerContext;
  readonly call?: Call;
  readonly secrets: Secrets;
  readonly maxBytes: number;
  /** Decompressed bytes of replies so far. */
  bytesRead = 0;
  /** How many times the call was sent and not refused. If above zero, the tool may have run. */
  unrefusedSends = 0;

  readonly #timeoutMs: number;
  readonly #signal?: AbortSignal;
  #timer?: NodeJS.Timeout;
  #dueAt = 0;
  #finished = false;
  #elicitation?: Elicitation;
  #progressCount = 0;
  #progressAt = 0;
  #failure?: Failure;
  /** Not a closure: V8 makes one that is assigned to a property old at once, and the whole turn would age with it. */
  #waiting?: { reject(failure: Failure): void; cancel?(): void };

  constructor(
    context: ServerContext,
    options: { timeoutMs: number; maxBytes: number; call?: Call; signal?: AbortSignal },
  ) {
    const { timeoutMs, signal } = options;
    this.context = context;
    this.call = options.call;
    this.maxBytes = options.maxBytes;
    this.secrets = new Secrets(context.server.url);
    this.#signal = signal;
    this.#timeoutMs = timeoutMs;
    this.#startDeadline(timeoutMs);
    if (signal?.aborted) this.#stop();
    else signal?.addEventListener('abort', this.#stop);
  }

  /** Whether the operation is safe to repeat. */
  get repeatable(): boolean {
    return !this.call || this.call.tool.mode === 'read';
  }

  get elicitation(): Elicitation {
    this.#elicitation ??= new Elicitation(this);
    return this.#elicitation;
  }

  /** Passes a progress notification on. After a first burst, passes on at most one in each interval. */
  reportProgress({ progress, total, message }: JsonObject): void {
    if (typeof progress !== 'number') return;
    if (++this.#progressCount > PROGRESS.burst && steadyNow() - this.#progressAt < PROGRESS.intervalMs) return;
    this.#progressAt = steadyNow();
    this.call?.onProgress({
      progress,
      ...(typeof total === 'number' && { total }),
      ...(typeof message === 'string' && { message: oneLine(this.secrets.scrub(message), PROGRESS.messageChars) }),
    });
  }

  /** Stops the deadline's clock while the visitor is asked. Calls must not overlap. */
  async withDeadlinePaused<T>(work: () => Promise<T>): Promise<T> {
    clearTimeout(this.#timer);
    const leftMs = this.#dueAt - performance.now();
    try {
      return await work();
    } finally {
      if (!this.#finished) this.#startDeadline(Math.max(leftMs, 0));
    }
  }

  /** Starts work and waits for it, unless the deadline or a stop comes first. Then `cancel` is called. */
  wait<T>(start: () => T | Promise<T>, cancel?: () => void): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      this.#waiting = { reject, cancel };
      Promise.resolve(start()).then(resolve, reject);
    });
  }

  finish(): void {
    this.#finished = true;
    this.#elicitation?.end();
    clearTimeout(this.#timer);
    this.#signal?.removeEventListener('abort', this.#stop);
  }

  /** Interrupts what is under way, and lets nothing more start. */
  fail(failure: Failure): void {
    this.#failure ??= failure;
    this.#waiting?.reject(this.#failure);
    this.#waiting?.cancel?.();
  }

  readonly #stop = () => this.fail(new Failure('stopped', 'had not answered when the turn was stopped'));

  #startDeadline(leftMs: number): void {
    this.#dueAt = performance.now() + leftMs;
    this.#timer = setTimeout(() => {
      this.fail(new Failure('timeout', `did not answer within ${this.#timeoutMs / 1000} s`));
    }, leftMs);
  }
}
