import type { JsonObject } from '../../util/json.ts';
import { NO_TIMEOUT, Operation } from './operation.ts';
import { mayPass, Resumption } from './resumption.ts';
import { listen } from './wire.ts';

/** Some servers hold back the stream's headers until they have something to say. */
const OPENING_MS = 250;

interface Peer {
  headers(): Record<string, string>;
  /** Makes the handler for the messages of one stream. */
  listener(operation: Operation): (message: JsonObject) => void;
  /** Answers a question as part of a call, or with no call cancels it. */
  answer(request: JsonObject, call: Operation | undefined, stream: Operation): void;
}

/**
 * A session's `GET` stream, on which a server of the handshake era may say what it does not tie to a call. It opens
 * with the first call, and closes once the session has gone cold.
 */
export class SideStream {
  readonly calls = new Set<Operation>();
  readonly #peer: Peer;
  #stream?: { operation: Operation; opened: Promise<void>; closing: AbortController };
  #unplaced: JsonObject[] = [];
  #idle?: NodeJS.Timeout;
  #refusedUntil = 0;

  constructor(peer: Peer) {
    this.#peer = peer;
  }

  async during<T>(call: Operation, work: () => Promise<T>): Promise<T> {
    if (Date.now() < this.#refusedUntil) return work();
    clearTimeout(this.#idle);
    this.calls.add(call);
    try {
      // A question that is asked before the stream is open is lost.
      await call.wait(() => this.#open(call));
      return await work();
    } finally {
      this.calls.delete(call);
      this.place();
      if (this.calls.size === 0) this.#closeAfter(call.visit.server.limits.cacheMs);
    }
  }

  /** A question belongs to a call only if no other is under way, so it waits for those that may still end. */
  place(...arrived: JsonObject[]): void {
    this.#unplaced.push(...arrived);
    if (!this.#stream || (this.calls.size > 1 && this.#unplaced.length < this.calls.size)) return;
    const [call] = this.calls.size === 1 ? this.calls : [];
    for (const request of this.#unplaced.splice(0)) this.#peer.answer(request, call, this.#stream.operation);
  }

  close(): void {
    clearTimeout(this.#idle);
    this.#stream?.closing.abort();
    this.#stream = undefined;
    this.#unplaced = [];
  }

  /** Apart from `during`, where the timer would keep the call's turn in memory. */
  #closeAfter(ms: number): void {
    this.#idle = setTimeout(() => this.close(), ms).unref();
  }

  #open({ visit, maxBytes }: Operation): Promise<void> {
    if (this.#stream) return this.#stream.opened;
    const closing = new AbortController();
    const operation = new Operation(visit.withoutTurn(), { timeoutMs: NO_TIMEOUT, maxBytes, signal: closing.signal });
    const opened = new Promise<void>((onStart) => {
      const timer = setTimeout(onStart, OPENING_MS);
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

  /** The server may hang up at any time. While a call is under way, the stream is then picked up again. */
  async #follow(operation: Operation, onStart: () => void): Promise<void> {
    const resumption = new Resumption();
    const onMessage = this.#peer.listener(operation);
    const connect = () =>
      listen(operation, { headers: { ...this.#peer.headers(), ...resumption.headers }, onMessage, onStart });
    let last = await connect();
    if (last.status !== 200) return this.#noteRefusal(last.status, operation.visit.server.limits.skipMs);
    while (this.calls.size > 0 && resumption.goesOnAfter(last)) {
      await resumption.pause(operation);
      if (this.calls.size > 0) last = await connect();
    }
  }

  #noteRefusal(status: number, skipMs: number): void {
    // After these the very next try may succeed.
    if (status === 0 || status === 409) return;
    this.#refusedUntil = mayPass(status) ? Date.now() + skipMs : Number.POSITIVE_INFINITY;
  }
}
