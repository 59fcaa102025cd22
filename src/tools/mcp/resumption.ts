import { setTimeout as sleep } from 'node:timers/promises';
import type { HttpExchange } from './http.ts';
import { NO_TIMEOUT, type Operation } from './operation.ts';

/** Doubles with each connection that brings nothing new. */
const PAUSE_MS = { first: 100, longest: 2_000 };
const FRUITLESS_CONNECTIONS = 3;

/** Zero is no reply at all. A conflict passes once the server has noticed that the last connection is gone. */
export const mayPass = (status: number): boolean => [0, 408, 409, 429].includes(status) || status >= 500;

/** Follows a stream of the handshake era from one connection to the next. */
export class Resumption {
  #lastEventId?: string;
  #retryMs?: number;
  #fruitless = 0;

  get headers(): Record<string, string> {
    return this.#lastEventId ? { 'last-event-id': this.#lastEventId } : {};
  }

  /** Takes a connection that has ended, and says whether another is worth opening. */
  goesOnAfter({ status, failure, reader }: HttpExchange): boolean {
    if (failure && failure.code !== 'dropped' && failure.code !== 'unreachable') return false;
    if (status !== 200 && !mayPass(status)) return false;
    const { lastEventId = this.#lastEventId, retryMs = this.#retryMs } = reader;
    this.#fruitless = lastEventId === this.#lastEventId ? this.#fruitless + 1 : 0;
    [this.#lastEventId, this.#retryMs] = [lastEventId, retryMs];
    // A server that names a pause means to be polled, however long it has nothing to say.
    return (status === 200 && retryMs !== undefined) || this.#fruitless <= FRUITLESS_CONNECTIONS;
  }

  pause(operation: Operation): Promise<void> {
    const backOffMs = Math.min(PAUSE_MS.first * 2 ** this.#fruitless, PAUSE_MS.longest);
    const ms = Math.min(Math.max(this.#retryMs ?? 0, backOffMs), NO_TIMEOUT);
    const ended = new AbortController();
    return operation.wait(
      () => sleep(ms, undefined, { signal: ended.signal }),
      () => ended.abort(),
    );
  }
}
