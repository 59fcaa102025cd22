import type { JsonObject } from '../json.ts';
import type { Progress, Tool } from '../tools/source.ts';
import { Failure } from './failure.ts';
import { Secrets } from './secrets.ts';
import type { Visit } from './visit.ts';

export interface Call {
  tool: Tool;
  input: JsonObject;
  callId: string;
  traceparent?: string;
  onProgress(progress: Progress): void;
}

/** A list, a call or a courtesy message: HTTP requests made one after another, under one deadline. */
export class Operation {
  readonly visit: Visit;
  readonly call?: Call;
  readonly secrets: Secrets;
  readonly maxBytes: number;
  /** Decompressed bytes of replies so far. */
  bytesRead = 0;
  /** How often the call left without being refused. Above zero, it may have run. */
  unrefusedSends = 0;

  readonly #timer: NodeJS.Timeout;
  readonly #signal?: AbortSignal;
  #ended?: Failure;
  #interrupt?: (failure: Failure) => void;

  constructor(visit: Visit, options: { timeoutMs: number; maxBytes: number; call?: Call; signal?: AbortSignal }) {
    const { timeoutMs, signal } = options;
    this.visit = visit;
    this.call = options.call;
    this.maxBytes = options.maxBytes;
    this.secrets = new Secrets(visit.server.url);
    this.#signal = signal;
    this.#timer = setTimeout(() => {
      this.#end(new Failure('timeout', `did not answer within ${timeoutMs / 1000} s`));
    }, timeoutMs);
    if (signal?.aborted) this.#stop();
    else signal?.addEventListener('abort', this.#stop);
  }

  /** Whether doing it twice is harmless. */
  get repeatable(): boolean {
    return !this.call || this.call.tool.mode === 'read';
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
    clearTimeout(this.#timer);
    this.#signal?.removeEventListener('abort', this.#stop);
  }

  readonly #stop = () => this.#end(new Failure('stopped', 'had not answered when the turn was stopped'));

  #end(failure: Failure): void {
    this.#ended ??= failure;
    this.#interrupt?.(this.#ended);
  }
}
