import { setTimeout as sleep } from 'node:timers/promises';
import type { HttpExchange } from './http.ts';
import { NO_TIMEOUT, type Operation } from './operation.ts';

/** The pause before reconnecting doubles with each connection that brings no new event. */
const PAUSE_MS = { first: 100, longest: 2_000 };
const MAX_EMPTY_CONNECTIONS = 3;

/** Status 0 means no reply. A 409 ends once the server notices that the previous connection is gone. */
export const isTransient = (status: number): boolean => [0, 408, 409, 429].includes(status) || status >= 500;

interface Stream {
  isNeeded(): boolean;
  /** Opens the next connection, with these headers added. */
  reconnect(headers: Record<string, string>): Promise<HttpExchange>;
}

/** Follows a stream of the handshake era from one connection to the next. Resolves with the last connection. */
export async function resumeStream(operation: Operation, first: HttpExchange, stream: Stream): Promise<HttpExchange> {
  let last = first;
  let lastEventId: string | undefined;
  let retryMs: number | undefined;
  let emptyConnections = 0;
  while (stream.isNeeded() && isResumable(last)) {
    const eventId = last.reader.lastEventId ?? lastEventId;
    emptyConnections = eventId === lastEventId ? emptyConnections + 1 : 0;
    lastEventId = eventId;
    retryMs = last.reader.retryMs ?? retryMs;
    // A server that sends `retry` wants to be polled, even while it has no events.
    const wantsPolling = last.status === 200 && retryMs !== undefined;
    if (!wantsPolling && emptyConnections > MAX_EMPTY_CONNECTIONS) break;
    await pause(operation, Math.max(retryMs ?? 0, Math.min(PAUSE_MS.first * 2 ** emptyConnections, PAUSE_MS.longest)));
    if (stream.isNeeded()) last = await stream.reconnect(lastEventId ? { 'last-event-id': lastEventId } : {});
  }
  return last;
}

function isResumable({ status, failure }: HttpExchange): boolean {
  if (failure && failure.code !== 'dropped' && failure.code !== 'unreachable') return false;
  return status === 200 || isTransient(status);
}

function pause(operation: Operation, ms: number): Promise<void> {
  const ended = new AbortController();
  const start = () => sleep(Math.min(ms, NO_TIMEOUT), undefined, { signal: ended.signal });
  return operation.wait(start, () => ended.abort());
}
