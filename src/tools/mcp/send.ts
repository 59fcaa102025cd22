import { randomUUID } from 'node:crypto';
import type { JsonObject } from '../../util/json.ts';
import { Failure, type RpcError } from './failure.ts';
import { encodeHeaderValue } from './headers.ts';
import { HttpExchange, type HttpRequest } from './http.ts';
import type { Operation } from './operation.ts';

const HEADER_TOO_LARGE = /header.{0,30}(too (large|long|big)|exceeds)/i;
/** A page context this long may explain a bare 400, which Tomcat and others answer to 8 KB of headers. */
const LONG_PAGE_CONTEXT_CHARS = 6_000;

/** The JSON-RPC response to a request, filled in as the reply is read. */
export interface RpcResponse {
  result?: JsonObject;
  error?: RpcError;
}

/** Sends a request. Retries after a dead connection or too long a page context, unless a write could run twice. */
export async function send(operation: Operation, request: HttpRequest, answer: RpcResponse): Promise<HttpExchange> {
  const { context } = operation;
  let { pageContext } = context.server;
  if (pageContext && pageContext.length >= context.state().refusedPageContextChars) {
    pageContext = undefined;
    context.notifyPageContextDropped();
  }
  let exchange = await sendOnce(operation, request, pageContext);
  const safeToRepeat = !request.isCall || operation.repeatable;
  if (safeToRepeat && exchange.status === 0 && exchange.failure?.code === 'dropped') {
    exchange = await sendOnce(operation, { ...request, afterDeadConnection: true }, pageContext);
  }
  if (!pageContext || answer.result || answer.error?.hasRequestId) return exchange;

  const { status, reader } = exchange;
  const tooLarge = status === 431 || status === 494 || (status === 400 && HEADER_TOO_LARGE.test(reader.preview));
  const maybeTooLarge =
    safeToRepeat && status === 400 && !answer.error && pageContext.length >= LONG_PAGE_CONTEXT_CHARS;
  if (!tooLarge && !maybeTooLarge) return exchange;
  if (request.isCall) operation.unrefusedSends--;
  answer.error = undefined;
  exchange = await sendOnce(operation, request, undefined);
  if (tooLarge || exchange.status !== status) {
    context.state().refusedPageContextChars = pageContext.length;
    context.notifyPageContextDropped();
  }
  return exchange;
}

/** A deadline that passes meanwhile is not the server's fault, so it must start no backoff nor mark the server as hung. */
async function waitForCredentials<T>(operation: Operation, get: () => T | Promise<T>): Promise<T> {
  let hasBegun = false;
  try {
    return await operation.wait(() => {
      hasBegun = true;
      return get();
    });
  } catch (error) {
    if (!(error instanceof Failure)) throw new Failure('no_credentials', 'may no longer be contacted');
    if (error.code !== 'timeout' || !hasBegun) throw error;
    throw new Failure('no_credentials', 'could not be given its credentials in time. Try again later');
  }
}

/** Sends a request with the credentials and the turn's headers added. Only a refusal of those can make it go again. */
export async function sendOnce(
  operation: Operation,
  request: HttpRequest,
  pageContext?: string,
  isRetry = false,
): Promise<HttpExchange> {
  const { context, call, secrets } = operation;
  const { server } = context;
  const called = call && request.isCall && request.method === 'POST' ? call : undefined;
  const credentials = await waitForCredentials(operation, () =>
    server.headers(called && { name: called.tool.originalName, input: called.arguments }),
  );

  const headers: Record<string, string> = {};
  for (const [name, value] of Object.entries(credentials)) {
    headers[name.toLowerCase()] = value;
    if (name === server.secretHeader) secrets.add(value);
    else secrets.addIfCredential(name, value);
  }
  Object.assign(headers, request.headers);
  headers.accept = request.method === 'GET' ? 'text/event-stream' : 'application/json, text/event-stream';
  headers['user-agent'] ??= 'turnpike';
  headers['x-sveda-request-id'] = randomUUID();
  if (request.body) headers['content-type'] = 'application/json';
  if (server.chatId) headers['x-sveda-chat-id'] = encodeHeaderValue(server.chatId);
  if (pageContext) headers['x-sveda-page-context'] = pageContext;
  if (called) headers['idempotency-key'] = encodeHeaderValue(called.callId);
  if (called?.traceparent) headers.traceparent = called.traceparent;
  const exchange = await HttpExchange.send(operation, { ...request, headers });
  const { status, response } = exchange;
  const { onRefused } = server;
  if (!onRefused || (status !== 401 && status !== 403)) return exchange;

  // The call did not run, however the wait below ends.
  if (called) operation.unrefusedSends--;
  const challenge = response.headers['www-authenticate']?.toString();
  const isRenewed = await waitForCredentials(operation, () => onRefused({ status, challenge, sent: headers, isRetry }));
  if (isRenewed && !isRetry) return sendOnce(operation, request, pageContext, true);
  // The caller judges this reply for itself.
  if (called) operation.unrefusedSends++;
  return exchange;
}
