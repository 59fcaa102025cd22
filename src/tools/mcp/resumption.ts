import { setTimeout as sleep } from 'node:timers/promises';
import type { HttpExchange } from './http.ts';
import { NO_TIMEOUT, type Operation } from './operation.ts';

/** The pause before reconnecting doubles with each connection that brings no new event. */
const PAUSE_MS = { first: 100, longest: 2_000 };
const MAX_EMPTY_CONNECTIONS = 3;

/** Status 0 means no reply. A 409 ends once the server notices that the previous connection is gone. */
export const isTransient = (status: number): boolean => [0, 408, 409, 429].includes(status) || status >= 500;

/** Follows a stream of the handshake era from one connection to the next. */
export class Resumption {
  #lastEventId?: string;
  #retryMs?: number;
  #emptyConnections = 0;

  get headers(): Record<string, string> {
    return this.#lastEventId ? { 'last-event-id': this.#lastEventId } : {};
  }

  /** Takes a connection that has ended, and says whether another is worth opening. */
  shouldReconnectAfter({ status, failure, reader }: HttpExchange): boolean {
    if (failure && failure.code !== 'dropped' && failure.code !== 'unreachable') return false;
    if (status !== 200 && !isTransient(status)) return false;
    const { lastEventId = this.#lastEventId, retryMs = this.#retryMs } = reader;
    this.#emptyConnections = lastEventId === this.#lastEventId ? this.#emptyConnections + 1 : 0;
    [this.#lastEventId, this.#retryMs] = [lastEventId, retryMs];
    // A server that sends `retry` wants to be polled, even while it has no events.
    return (status === 200 && retryMs !== undefined) || this.#emptyConnections <= MAX_EMPTY_CONNECTIONS;
  }

  pause(operation: Operation): Promise<void> {
    const backOffMs = Math.min(PAUSE_MS.first * 2 ** this.#emptyConnections, PAUSE_MS.longest);
    const ms = Math.min(Math.max(this.#retryMs ?? 0, backOffMs), NO_TIMEOUT);
    const ended = new AbortController();
    return operation.wait(
      () => sleep(ms, undefined, { signal: ended.signal }),
      () => ended.abort(),
    );
  }
}
