import { randomUUID } from 'node:crypto';
import type { JsonObject } from '../../util/json.ts';
import { Failure, type RpcError } from './failure.ts';
import { encodeHeaderValue } from './headers.ts';
import { HttpExchange, type HttpRequest } from './http.ts';
import type { Operation } from './operation.ts';

const HEADER_TOO_LARGE = /header.{0,30}(too (large|long|big)|exceeds)/i;
/** Near the 8 KB at which Tomcat and others answer a bare 400. */
const LONG_CONTEXT_CHARS = 6_000;

/** Filled in as the reply is read. */
export interface Answer {
  result?: JsonObject;
  error?: RpcError;
}

/** Sends a request, and again only where that cannot make a write run twice. */
export async function send(operation: Operation, request: HttpRequest, answer: Answer): Promise<HttpExchange> {
  const { visit } = operation;
  let { pageContext } = visit.server;
  if (pageContext && pageContext.length >= visit.memory().refusedContextChars) {
    pageContext = undefined;
    visit.noticeDroppedContext();
  }
  let exchange = await sendOnce(operation, request, pageContext);
  const harmless = !request.isCall || operation.repeatable;
  if (harmless && exchange.status === 0 && exchange.failure?.code === 'dropped') {
    exchange = await sendOnce(operation, { ...request, afterDeadConnection: true }, pageContext);
  }
  if (!pageContext || answer.result || answer.error?.addressed) return exchange;

  const { status, reader } = exchange;
  const tooLarge = status === 431 || status === 494 || (status === 400 && HEADER_TOO_LARGE.test(reader.preview));
  const suspect = harmless && status === 400 && !answer.error && pageContext.length >= LONG_CONTEXT_CHARS;
  if (!tooLarge && !suspect) return exchange;
  if (request.isCall) operation.unrefusedSends--;
  answer.error = undefined;
  exchange = await sendOnce(operation, request, undefined);
  if (tooLarge || exchange.status !== status) {
    visit.memory().refusedContextChars = pageContext.length;
    visit.noticeDroppedContext();
  }
  return exchange;
}

/** Adds the credentials and the turn's own headers. */
export async function sendOnce(
  operation: Operation,
  request: HttpRequest,
  pageContext?: string,
): Promise<HttpExchange> {
  const { visit, call, secrets } = operation;
  const { server } = visit;
  const called = call && request.isCall && request.method === 'POST' ? call : undefined;
  const credentials = await operation
    .wait(() => server.headers(called && { name: called.tool.originalName, input: called.input }))
    .catch((error) => {
      throw error instanceof Failure ? error : new Failure('no_credentials', 'may no longer be contacted');
    });

  const headers: Record<string, string> = {};
  for (const [name, value] of Object.entries(credentials)) {
    headers[name.toLowerCase()] = value;
    secrets.consider(name, value);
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
  return HttpExchange.send(operation, { ...request, headers });
}
