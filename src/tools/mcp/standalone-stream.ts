import type { JsonObject } from '../../util/json.ts';
import { steadyNow } from '../../util/time.ts';
import { NO_TIMEOUT, Operation } from './operation.ts';
import { isTransient, resumeStream } from './resumption.ts';
import { sendOnce } from './send.ts';

/** How long a call waits for the stream to open. Some servers hold back its headers until they have a message. */
const OPEN_WAIT_MS = 250;

interface StreamOwner {
  headers(): Record<string, string>;
  /** Makes the handler for the messages of one stream. */
  listener(operation: Operation): (message: JsonObject) => void;
  /** Answers a question as part of `call`. Cancels the question if there is no call. */
  answer(request: JsonObject, call: Operation | undefined, stream: Operation): void;
}

/**
 * A session's `GET` stream, on which a server of the handshake era sends messages that are not tied to a request. It
 * opens with the first call, and closes `cacheMs` after the last.
 */
export class StandaloneStream {
  readonly calls = new Set<Operation>();
  readonly #owner: StreamOwner;
  #stream?: { operation: Operation; opened: Promise<void>; closing: AbortController };
  #unrouted: JsonObject[] = [];
  #idle?: NodeJS.Timeout;
  #refusedUntil = 0;

  constructor(owner: StreamOwner) {
    this.#owner = owner;
  }

  async during<T>(call: Operation, work: () => Promise<T>): Promise<T> {
    if (steadyNow() < this.#refusedUntil) return work();
    clearTimeout(this.#idle);
    this.calls.add(call);
    try {
      // A question that is asked before the stream is open is lost.
      await call.wait(() => this.#open(call));
      return await work();
    } finally {
      this.calls.delete(call);
      this.route();
      if (this.calls.size === 0) this.#closeAfter(call.context.server.limits.cacheMs);
    }
  }

  /**
   * Gives questions to the only call under way. With several calls, the questions wait for the others to end. Once
   * there are as many questions as calls, no call is likely to end, so the questions are cancelled.
   */
  route(...arrived: JsonObject[]): void {
    this.#unrouted.push(...arrived);
    if (!this.#stream || (this.calls.size > 1 && this.#unrouted.length < this.calls.size)) return;
    const [call] = this.calls.size === 1 ? this.calls : [];
    for (const request of this.#unrouted.splice(0)) this.#owner.answer(request, call, this.#stream.operation);
  }

  close(): void {
    clearTimeout(this.#idle);
    this.#stream?.closing.abort();
    this.#stream = undefined;
    this.#unrouted = [];
  }

  /** A method of its own, since a timer made inside `during` would keep the call's turn in memory. */
  #closeAfter(ms: number): void {
    this.#idle = setTimeout(() => this.close(), ms).unref();
  }

  #open({ context, maxBytes }: Operation): Promise<void> {
    if (this.#stream) return this.#stream.opened;
    const closing = new AbortController();
    const operation = new Operation(context.withoutTurn(), { timeoutMs: NO_TIMEOUT, maxBytes, signal: closing.signal });
    const opened = new Promise<void>((onStart) => {
      const timer = setTimeout(onStart, OPEN_WAIT_MS);
      this.#follow(operation, onStart)
        .catch(() => {})
        .finally(() => {
          clearTimeout(timer);
          operation.finish();
          if (this.#stream?.operation === operation) this.close();
          onStart();
        });
    });
    this.#stream = { operation, opened, closing };
    return opened;
  }

  /** The server may hang up at any time. While a call is under way, the stream is then resumed. */
  async #follow(operation: Operation, onStart: () => void): Promise<void> {
    const listener = this.#owner.listener(operation);
    const onMessage = (message: JsonObject) => {
      if (typeof message.method === 'string') listener(message);
      return false;
    };
    const connect = (position: Record<string, string>) => {
      const headers = { ...this.#owner.headers(), ...position };
      return sendOnce(operation, { method: 'GET', headers, isCall: false, onMessage, onStart });
    };
    const first = await connect({});
    if (first.status !== 200) return this.#noteRefusal(first.status, operation.context.server.limits.skipMs);
    await resumeStream(operation, first, { isNeeded: () => this.calls.size > 0, reconnect: connect });
  }

  #noteRefusal(status: number, skipMs: number): void {
    // After a failed connection or a conflict, the very next try may succeed.
    if (status === 0 || status === 409) return;
    this.#refusedUntil = isTransient(status) ? steadyNow() + skipMs : Number.POSITIVE_INFINITY;
  }
}
