import { z } from 'zod';
import type { ScriptLimits } from '../../infra/limits.ts';
import { Slots } from '../../util/slots.ts';
import { chunksOf, Inbound, ScriptError } from './bridge.ts';
import {
  CHUNK_CHARS,
  endingSchema,
  requestsSchema,
  type ScriptEnding,
  type ScriptReply,
  type ScriptRequest,
} from './program.ts';
import { type Bridge, type Failure, runInThread } from './thread.ts';

/** For a chunk with every character escaped. */
const BRIDGE_BYTES = 8 * CHUNK_CHARS;

/** Answers one round of a script's requests. Undefined pauses the script. */
type Exchange = (requests: ScriptRequest[]) => Promise<ScriptReply[] | undefined>;

/** Runs scripts in QuickJS on worker threads. Their number is bounded, and with it the memory of them all. */
export class Sandboxes {
  readonly #limits: ScriptLimits;
  readonly #slots: Slots;
  /** For each script that waits for a slot, oldest first, a function that starts it if there is room. */
  readonly #waiting = new Set<() => void>();

  constructor(limits: ScriptLimits) {
    this.#limits = limits;
    this.#slots = new Slots(limits.sandboxes, limits.sandboxesPerTenant);
  }

  /** Rejects with a `ScriptError`, with what `exchange` threw, or with the reason of `stopped`. */
  async run(tenantId: string, program: string, exchange: Exchange, stopped: AbortSignal): Promise<ScriptEnding> {
    const release = await this.#takeSlot(tenantId, stopped);
    try {
      return await this.#execute(program, exchange, stopped);
    } finally {
      release();
    }
  }

  /** Resolves to the function that frees the slot. */
  #takeSlot(tenantId: string, stopped: AbortSignal): Promise<() => void> {
    return new Promise((resolve, reject) => {
      stopped.throwIfAborted();
      const leaveQueue = () => {
        clearTimeout(timer);
        stopped.removeEventListener('abort', giveUp);
        this.#waiting.delete(tryToStart);
      };
      const giveUp = () => {
        leaveQueue();
        reject(stopped.reason ?? new ScriptError('Too many scripts are running. Try again in a moment.'));
      };
      const tryToStart = () => {
        if (!this.#slots.hasRoomFor(tenantId)) return;
        leaveQueue();
        this.#slots.occupy(tenantId, new Promise((release) => resolve(release)), () => {
          for (const waiter of this.#waiting) waiter();
        });
      };
      const timer = setTimeout(giveUp, this.#limits.waitMs);
      stopped.addEventListener('abort', giveUp);
      this.#waiting.add(tryToStart);
      tryToStart();
    });
  }

  async #execute(source: string, exchange: Exchange, stopped: AbortSignal): Promise<ScriptEnding> {
    const { computeMs, runMs, memoryBytes, dataBytes } = this.#limits;
    const abort = new AbortController();
    const tooSlow = new ScriptError(
      'The script computed for too long. Look for an endless loop, or do less in one script.',
    );
    const tooLong = new ScriptError(`The script ran for over ${runMs / 1000} s. Do less in one script.`);
    const deadline = setTimeout(() => abort.abort(tooLong), runMs);
    const watch = new ComputeWatch(computeMs, () => abort.abort(tooSlow));

    const inbound = new Inbound(dataBytes);
    let outbound = chunksOf([]);
    const maxBridgeRequests = 10 * this.#limits.calls + 10_000;
    // The length is checked first, since each bad item would make an error of its own.
    const roundSchema = z
      .array(z.any())
      .max(this.#limits.calls + 1_000)
      .pipe(requestsSchema);

    const bridge: Bridge = {
      write: (chunk) => inbound.add(chunk),
      exchange: () =>
        watch.paused(async () => {
          const replies = await exchange(inbound.take(roundSchema));
          outbound = chunksOf(replies ?? []);
          return replies !== undefined;
        }),
      read: () => outbound.next().value,
    };
    const limits = {
      timeoutMs: runMs + computeMs,
      memoryLimitBytes: memoryBytes,
      maxResultBytes: BRIDGE_BYTES,
      maxHostFunctionArgumentsBytes: BRIDGE_BYTES,
      maxHostFunctionOutputBytes: BRIDGE_BYTES,
      maxBridgeRequests,
      maxContinuationBytes: BRIDGE_BYTES + 100 * maxBridgeRequests,
      maxInFlightBridgeRequests: 1,
      maxConsoleOutputBytes: 1,
    };
    const abortSignal = AbortSignal.any([stopped, abort.signal]);
    try {
      const failure = await runInThread({ source, limits }, bridge, abortSignal);
      if (failure) throw failure.code === 'RUN_TIMEOUT' ? tooSlow : explained(failure);
      return inbound.take(endingSchema);
    } catch (error) {
      throw abortSignal.aborted ? abortSignal.reason : error;
    } finally {
      clearTimeout(deadline);
      watch.stop();
    }
  }
}

function explained({ name, message, stack = '' }: Failure): ScriptError {
  const line = name === 'SyntaxError' && /run\.js:(\d+)/.exec(stack)?.[1];
  return new ScriptError(`${name}: ${message}${line ? ` (line ${line})` : ''}`);
}

/** Counts the time that a script spends in the sandbox, and not the time that it waits for its calls. */
class ComputeWatch {
  readonly #onSpent: () => void;
  #leftMs: number;
  #since = performance.now();
  #timer?: NodeJS.Timeout;

  constructor(limitMs: number, onSpent: () => void) {
    this.#onSpent = onSpent;
    this.#leftMs = limitMs;
    this.#timer = setTimeout(onSpent, limitMs);
  }

  async paused<T>(work: () => Promise<T>): Promise<T> {
    this.stop();
    this.#leftMs -= performance.now() - this.#since;
    const result = await work();
    this.#since = performance.now();
    this.#timer = setTimeout(this.#onSpent, this.#leftMs).unref();
    return result;
  }

  stop(): void {
    clearTimeout(this.#timer);
  }
}
