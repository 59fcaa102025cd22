import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isObject, type Json, type JsonObject } from '../json.ts';
import { Failure, type RpcError } from './failure.ts';
import { encodeHeaderValue } from './headers.ts';
import { HttpExchange, type HttpRequest } from './http.ts';
import { NO_TIMEOUT, type Operation } from './operation.ts';

const HEADER_TOO_LARGE = /header.{0,30}(too (large|long|big)|exceeds)/i;
/** Near the 8 KB at which Tomcat and others answer a bare 400. */
const LONG_CONTEXT_CHARS = 6_000;
const RESUME_PAUSE_MS = 100;
const FRUITLESS_RESUMPTIONS = 3;

export interface Outgoing {
  /** Absent for the DELETE that ends a session. */
  message?: JsonObject;
  /** Those of the protocol. Credentials and the turn's own are added here. */
  headers: Record<string, string>;
  /** Whether a broken reply may be picked up again, as in the handshake era. */
  resumable?: boolean;
  /** Takes the server's own requests and notifications. */
  onMessage?(message: JsonObject): void;
}

interface Answer {
  result?: JsonObject;
  error?: RpcError;
}

/** Sends a notification, a response or a DELETE. Throws a `Failure` unless it is accepted. */
export async function tell(operation: Operation, { message, headers }: Outgoing): Promise<void> {
  const body = message && JSON.stringify(message);
  const exchange = await send(operation, { method: message ? 'POST' : 'DELETE', headers, body, isCall: false }, {});
  if (exchange.status < 200 || exchange.status > 299) throw failureOf(exchange, undefined, operation);
}

/** Reads a session's `GET` stream to its end, and returns its status. */
export async function listen(
  operation: Operation,
  { headers, onMessage, onStart }: Outgoing & Pick<HttpRequest, 'onStart'>,
): Promise<number> {
  const take = (message: JsonObject) => {
    if (typeof message.method === 'string') onMessage?.(message);
    return false;
  };
  return (await sendOnce(operation, { method: 'GET', headers, isCall: false, onMessage: take, onStart })).status;
}

/** Sends a request and returns its result, or throws a `Failure`. */
export async function ask(
  operation: Operation,
  { message, headers, resumable, onMessage }: Outgoing & { message: JsonObject },
): Promise<{ result: JsonObject; sessionId?: string }> {
  const answer: Answer = {};
  const request: HttpRequest = {
    method: 'POST',
    headers,
    body: JSON.stringify(message),
    isCall: message.method === 'tools/call',
    onMessage(incoming, status) {
      if (typeof incoming.method !== 'string') return readAnswer(incoming, status, message.id, answer);
      onMessage?.(incoming);
      return false;
    },
  };
  const exchange = await send(operation, request, answer);
  const sessionId = [exchange.headers['mcp-session-id']].flat()[0] || undefined;
  const accepted = exchange.status >= 200 && exchange.status <= 299;
  if (accepted && resumable && !answer.result && !answer.error) {
    await resume(
      operation,
      { ...request, headers: { ...headers, ...(sessionId && { 'mcp-session-id': sessionId }) } },
      exchange,
      answer,
    );
  }
  if (answer.result && (accepted || answer.result.isError)) return { result: answer.result, sessionId };
  const failure = failureOf(exchange, answer.error, operation);
  const settled = failure.code === 'refused' || failure.code === 'unauthorized' || failure.code === 'redirect';
  // 303 reports that the request was carried out, and so does a result, whatever its status.
  const mayHaveRun = answer.result || exchange.status === 303 || !(settled || answer.error?.addressed);
  if (request.isCall && !mayHaveRun) operation.unrefusedSends--;
  throw failure;
}

function readAnswer(
  { id, result, error }: JsonObject,
  status: number,
  requestId: Json | undefined,
  answer: Answer,
): boolean {
  const addressed = (typeof id === 'number' || typeof id === 'string') && String(id) === String(requestId);
  // A layer that refuses a request unread gives no id, or makes one up.
  if (!addressed && id !== undefined && id !== null && !(error && status >= 400)) return false;
  if (error) {
    const { code, message, data }: JsonObject = isObject(error) ? error : { message: error };
    const text = typeof message === 'string' ? message : '';
    answer.error = { code: typeof code === 'number' ? code : undefined, message: text, data, addressed };
  } else if (result !== undefined) {
    answer.result = isObject(result) ? result : { structuredContent: result };
  }
  return Boolean(answer.error ?? answer.result);
}

/** Sends a request, and again only where that cannot make a write run twice. */
async function send(operation: Operation, request: HttpRequest, answer: Answer): Promise<HttpExchange> {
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

async function sendOnce(operation: Operation, request: HttpRequest, pageContext?: string): Promise<HttpExchange> {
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

/** Asks for the rest of a stream whose events had ids. The request itself is not sent again. */
async function resume(operation: Operation, request: HttpRequest, first: HttpExchange, answer: Answer): Promise<void> {
  let { lastEventId, retryMs = 0 } = first.reader;
  let { failure } = first;
  let fruitless = 0;
  while (lastEventId && fruitless < FRUITLESS_RESUMPTIONS && (!failure || failure.code === 'dropped')) {
    const pauseMs = Math.min(retryMs, NO_TIMEOUT);
    const pause = new AbortController();
    await operation.wait(
      () => sleep(pauseMs, undefined, { signal: pause.signal }),
      () => pause.abort(),
    );
    const headers = { ...request.headers, 'last-event-id': lastEventId };
    const next = await sendOnce(operation, { ...request, method: 'GET', headers, body: undefined });
    // A refusal of the GET says nothing about the request.
    if (next.status !== 200) answer.error = undefined;
    if (next.status !== 200 || answer.result || answer.error) break;
    const { reader } = next;
    fruitless = reader.lastEventId && reader.lastEventId !== lastEventId ? 0 : fruitless + 1;
    lastEventId = reader.lastEventId ?? lastEventId;
    retryMs = Math.max(reader.retryMs ?? retryMs, RESUME_PAUSE_MS);
    failure = next.failure;
  }
  if (failure?.code === 'too_large') throw failure;
}

function failureOf(exchange: HttpExchange, rpc: RpcError | undefined, operation: Operation): Failure {
  const { status, failure } = exchange;
  const facts = { status, rpc, body: exchange.reader.preview };
  if (status === 401 || status === 403) {
    return new Failure('unauthorized', `refused the authorization it was sent (HTTP ${status})`, facts);
  }
  if (status >= 300 && status <= 399) {
    const location = redirectTarget(exchange.headers.location, operation.visit.server.url);
    const message = `answered with a redirect (HTTP ${status}), which is never followed; the log says where it pointed`;
    return new Failure('redirect', message, { status, location });
  }
  // Proxies also answer 408 and 499 when the server behind them is slow.
  if (status >= 500 || status === 408 || status === 499) {
    return new Failure('server_error', `answered HTTP ${status}`, facts);
  }
  if (status >= 400) return new Failure('refused', `answered HTTP ${status}`, facts);
  if (rpc) return new Failure('refused', `answered with an error${rpc.code ? ` (code ${rpc.code})` : ''}`, facts);
  return failure ?? new Failure('unreadable', `sent a reply with no answer in it (HTTP ${status})`, facts);
}

/** Without credentials, query or fragment. */
function redirectTarget(location: string | undefined, base: string): string | undefined {
  if (!location || !URL.canParse(location, base)) return undefined;
  const { origin, pathname } = new URL(location, base);
  return origin + pathname;
}
