import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import { unquoteMarked } from '../schema/long-numbers.ts';
import { provesRefusal } from './effect.ts';
import type { HttpRequest } from './http.ts';
import { failureOf } from './http-failure.ts';
import { Operation } from './operation.ts';
import { resumeStream } from './resumption.ts';
import { type RpcResponse, send, sendOnce } from './send.ts';
import type { ServerContext } from './server-context.ts';

const DETACHED_REPLY_BYTES = 64 * 1024;

interface Outgoing {
  /** Absent for the DELETE that ends a session. */
  message?: JsonObject;
  /** The protocol's headers. `sendOnce` adds the credentials and the turn's headers. */
  headers: Record<string, string>;
  /** Whether a broken reply may be resumed with `Last-Event-ID`, as in the handshake era. */
  resumable?: boolean;
  /** Takes the server's own requests and notifications. */
  onMessage?(message: JsonObject): void;
}

/** Sends a notification, a response or a DELETE. Throws a `Failure` unless it is accepted. */
export async function sendMessage(operation: Operation, { message, headers }: Outgoing): Promise<void> {
  const body = message && JSON.stringify(message);
  const exchange = await send(operation, { method: message ? 'POST' : 'DELETE', headers, body, isCall: false }, {});
  if (exchange.status < 200 || exchange.status > 299)
    throw failureOf(exchange, undefined, operation.context.server.url);
}

/** As `sendMessage`, under a deadline of its own, so that it can outlive the turn. */
export function sendMessageDetached(context: ServerContext, outgoing: Outgoing, timeoutMs: number): Promise<void> {
  const operation = new Operation(context.withoutTurn(), { timeoutMs, maxBytes: DETACHED_REPLY_BYTES });
  return sendMessage(operation, outgoing).finally(() => operation.finish());
}

/** Sends a request and returns its result, or throws a `Failure`. */
export async function sendRequest(
  operation: Operation,
  { message, headers, resumable, onMessage }: Outgoing & { message: JsonObject },
): Promise<{ result: JsonObject; sessionId?: string }> {
  const answer: RpcResponse = {};
  const isAnswered = () => Boolean(answer.result ?? answer.error);
  const request: HttpRequest = {
    method: 'POST',
    headers,
    body: unquoteMarked(JSON.stringify(message)),
    isCall: message.method === 'tools/call',
    onMessage(incoming, status) {
      if (typeof incoming.method === 'string') onMessage?.(incoming);
      else Object.assign(answer, readResponse(incoming, status, message.id));
      return isAnswered();
    },
  };
  const exchange = await send(operation, request, answer);
  const sessionId = [exchange.response.headers['mcp-session-id']].flat()[0] || undefined;
  const accepted = exchange.status >= 200 && exchange.status <= 299;
  // Ask for the rest of a stream whose events had ids. The request itself is not sent again.
  if (accepted && resumable && exchange.reader.lastEventId) {
    const last = await resumeStream(operation, exchange, {
      isNeeded: () => !isAnswered(),
      async reconnect(position) {
        const resumed = { ...headers, ...(sessionId && { 'mcp-session-id': sessionId }), ...position };
        const next = await sendOnce(operation, { ...request, method: 'GET', headers: resumed, body: undefined });
        // An error in reply to the GET says nothing about the original request.
        if (next.status !== 200) answer.error = undefined;
        return next;
      },
    });
    if (!isAnswered() && last.failure?.code === 'too_large') throw last.failure;
  }
  if (answer.result && (accepted || answer.result.isError)) return { result: answer.result, sessionId };
  const failure = failureOf(exchange, answer.error, operation.context.server.url);
  // A result shows that the request was carried out, whatever its status.
  const refused = !answer.result && provesRefusal(failure, accepted && exchange.reader.isStream);
  if (request.isCall && refused) operation.unrefusedSends--;
  throw failure;
}

/** Empty if the message is not the response to this request. */
function readResponse({ id, result, error }: JsonObject, status: number, requestId: Json | undefined): RpcResponse {
  const hasRequestId = (typeof id === 'number' || typeof id === 'string') && String(id) === String(requestId);
  // A proxy or middleware that refuses a request unread gives no id, or makes one up.
  if (!hasRequestId && id !== undefined && id !== null && !(error && status >= 400)) return {};
  if (!error) return result === undefined ? {} : { result: isObject(result) ? result : { structuredContent: result } };
  const { code, message, data }: JsonObject = isObject(error) ? error : { message: error };
  const text = typeof message === 'string' ? message : '';
  return { error: { code: typeof code === 'number' ? code : undefined, message: text, data, hasRequestId } };
}
