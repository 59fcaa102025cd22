import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import type { HttpExchange, HttpRequest } from './http.ts';
import { failureOf } from './http-failure.ts';
import { Operation } from './operation.ts';
import { Resumption } from './resumption.ts';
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
  const request: HttpRequest = {
    method: 'POST',
    headers,
    body: JSON.stringify(message),
    isCall: message.method === 'tools/call',
    onMessage(incoming, status) {
      if (typeof incoming.method !== 'string') return readResponse(incoming, status, message.id, answer);
      onMessage?.(incoming);
      return false;
    },
  };
  const exchange = await send(operation, request, answer);
  const sessionId = [exchange.response.headers['mcp-session-id']].flat()[0] || undefined;
  const accepted = exchange.status >= 200 && exchange.status <= 299;
  if (accepted && resumable && !answer.result && !answer.error && exchange.reader.lastEventId) {
    await resume(
      operation,
      { ...request, headers: { ...headers, ...(sessionId && { 'mcp-session-id': sessionId }) } },
      exchange,
      answer,
    );
  }
  if (answer.result && (accepted || answer.result.isError)) return { result: answer.result, sessionId };
  const failure = failureOf(exchange, answer.error, operation.context.server.url);
  // An event stream shows that the server began the work, so an error in it without the request's id is not a refusal.
  const began = accepted && exchange.reader.isStream;
  const refused = !began && ['refused', 'unauthorized', 'redirect'].includes(failure.code);
  // 303 reports that the request was carried out, and so does a result, whatever its status.
  const mayHaveRun = answer.result || exchange.status === 303 || !(refused || answer.error?.hasRequestId);
  if (request.isCall && !mayHaveRun) operation.unrefusedSends--;
  throw failure;
}

function readResponse(
  { id, result, error }: JsonObject,
  status: number,
  requestId: Json | undefined,
  answer: RpcResponse,
): boolean {
  const hasRequestId = (typeof id === 'number' || typeof id === 'string') && String(id) === String(requestId);
  // A proxy or middleware that refuses a request unread gives no id, or makes one up.
  if (!hasRequestId && id !== undefined && id !== null && !(error && status >= 400)) return false;
  if (error) {
    const { code, message, data }: JsonObject = isObject(error) ? error : { message: error };
    const text = typeof message === 'string' ? message : '';
    answer.error = { code: typeof code === 'number' ? code : undefined, message: text, data, hasRequestId };
  } else if (result !== undefined) {
    answer.result = isObject(result) ? result : { structuredContent: result };
  }
  return Boolean(answer.error ?? answer.result);
}

/** Asks for the rest of a stream whose events had ids. The request itself is not sent again. */
async function resume(
  operation: Operation,
  request: HttpRequest,
  first: HttpExchange,
  answer: RpcResponse,
): Promise<void> {
  const resumption = new Resumption();
  let last = first;
  while (resumption.shouldReconnectAfter(last)) {
    await resumption.pause(operation);
    const headers = { ...request.headers, ...resumption.headers };
    last = await sendOnce(operation, { ...request, method: 'GET', headers, body: undefined });
    // An error in reply to the GET says nothing about the original request.
    if (last.status !== 200) answer.error = undefined;
    if (answer.result || answer.error) return;
  }
  if (last.failure?.code === 'too_large') throw last.failure;
}
