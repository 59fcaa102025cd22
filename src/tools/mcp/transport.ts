import type { JSONRPCMessage, Transport, TransportSendOptions } from '@modelcontextprotocol/client';
import { isObject, type JsonObject } from '../../util/json.ts';
import { ELICIT } from './elicitation.ts';
import { asFailure, Failure, RPC } from './failure.ts';
import { encodeHeaderValue, paramHeaders } from './headers.ts';
import { Operation } from './operation.ts';
import type { ServerContext } from './server-context.ts';
import { SideStream } from './side-stream.ts';
import { HANDSHAKE_VERSIONS, MODERN, noCommonVersion } from './versions.ts';
import { ask, tell } from './wire.ts';

const COURTESY = { timeoutMs: 2_000, maxBytes: 64 * 1024 };
/** On one stream, which may stay open for hours and be pinged all along. */
const SERVER_REQUESTS = { count: 64, perMs: 60_000 };
const NO_SUCH_METHOD = { error: { code: RPC.methodNotFound, message: 'Method not found' } };

/**
 * Carries the official client's messages. The client checks what it receives strictly, so it is handed only
 * well-formed envelopes, and a result rides in one as `reply` to be read leniently by the caller.
 */
export class HttpTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onclose?: () => void;
  /** Set only by a server that keeps sessions. */
  sessionId?: string;
  version: string;
  /** By the id that their request has on the wire, which the client passes as `relatedRequestId`. */
  readonly operations = new Map<unknown, Operation>();
  /** Settles once the messages that nobody waits for are out. */
  courtesies: Promise<unknown> = Promise.resolve();
  readonly sideStream = new SideStream({
    headers: () => this.#sessionHeaders(),
    listener: (operation) => this.#listener(operation, 'GET'),
    answer: (request, call, { visit }) => {
      if (call) void this.#answer(call, request);
      else this.sendBestEffort(visit, { jsonrpc: '2.0', id: request.id ?? null, result: { action: 'cancel' } });
    },
  });

  constructor(version: string) {
    this.version = version;
  }

  async start(): Promise<void> {}

  async close(): Promise<void> {
    this.onclose?.();
  }

  async send(outgoing: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    const message = outgoing as JsonObject;
    const id = options?.relatedRequestId;
    const operation = this.operations.get(id) ?? this.operations.values().next().value;
    if (!operation) return;
    if (!('method' in outgoing)) return this.sendBestEffort(operation.visit, message);
    if (!('id' in outgoing)) {
      // A server that does not know `notifications/initialized` has no need of it.
      return tell(operation, { message, headers: this.#sessionHeaders() }).catch((error) => {
        if (!(error instanceof Failure) || error.code !== 'refused' || error.status === 429) throw error;
      });
    }
    const result = await this.#request(operation, { ...message, id: id ?? null }, outgoing.method);
    this.onmessage?.({ jsonrpc: '2.0', id: outgoing.id, result });
  }

  /** Sends a message, or with none a DELETE, without anyone waiting for it or minding its failure. */
  sendBestEffort(visit: ServerContext, message?: JsonObject): void {
    const operation = new Operation(visit.withoutTurn(), COURTESY);
    const sent = tell(operation, { message, headers: this.#sessionHeaders() })
      .catch(() => {})
      .finally(() => operation.finish());
    this.courtesies = this.courtesies.then(() => sent);
  }

  async #request(operation: Operation, message: JsonObject, method: string): Promise<JsonObject> {
    const modern = this.version === MODERN;
    const headers = method === 'initialize' ? {} : this.#sessionHeaders();
    if (modern) headers['mcp-method'] = method;
    if (modern && method === 'tools/call' && operation.call) {
      const { tool, input } = operation.call;
      Object.assign(headers, paramHeaders(tool.inputSchema, input), {
        'mcp-name': encodeHeaderValue(tool.originalName),
      });
    }
    const onMessage = this.#listener(operation, method);
    const { result, sessionId } = await ask(operation, { message, headers, resumable: !modern, onMessage });
    if (method !== 'initialize') return { resultType: 'complete', reply: result };

    this.sessionId = sessionId;
    const chosen = HANDSHAKE_VERSIONS.find((version) => version === (result.protocolVersion ?? this.version));
    if (!chosen) throw noCommonVersion();
    this.version = chosen;
    return {
      protocolVersion: this.version,
      capabilities: {},
      serverInfo: { name: '', version: '' },
      ...(typeof result.instructions === 'string' && { instructions: result.instructions }),
    };
  }

  #sessionHeaders(): Record<string, string> {
    return { 'mcp-protocol-version': this.version, ...(this.sessionId && { 'mcp-session-id': this.sessionId }) };
  }

  /** A server that cannot be given its answer will not finish the call, so that ends too. */
  async #answer(call: Operation, request: JsonObject): Promise<void> {
    const message = await call.elicitation.respond(request);
    if (!message) return;
    const { visit } = call;
    const operation = new Operation(visit.withoutTurn(), { ...COURTESY, timeoutMs: visit.server.limits.callTimeoutMs });
    await tell(operation, { message, headers: this.#sessionHeaders() })
      // With a code of its own, since a refusal of the answer must not pass for one of the call.
      .catch((error) => call.fail(new Failure('question', `was not given its answer: it ${asFailure(error).message}`)))
      .finally(() => operation.finish());
  }

  /** Takes what a server says on the session's stream, or on one reply before it answers. */
  #listener(operation: Operation, answering: string): (message: JsonObject) => void {
    let requests = 0;
    let countedSince = Date.now();
    return (incoming) => {
      const { id } = incoming;
      if (typeof id !== 'string' && typeof id !== 'number') return this.#notice(operation, answering, incoming);
      if (Date.now() - countedSince > SERVER_REQUESTS.perMs) [requests, countedSince] = [0, Date.now()];
      if (++requests <= SERVER_REQUESTS.count) this.#serve(operation, answering, { ...incoming, id });
    };
  }

  #serve(operation: Operation, answering: string, request: JsonObject & { id: string | number }): void {
    const { id, method } = request;
    if (method === ELICIT && answering === 'tools/call') void this.#answer(operation, request);
    else if (method === ELICIT && answering === 'GET') this.sideStream.place(request);
    else if (answering !== 'GET') this.onmessage?.({ jsonrpc: '2.0', id, method: String(method) });
    // The client answers only during a request of its own.
    else
      this.sendBestEffort(operation.visit, {
        jsonrpc: '2.0',
        id,
        ...(method === 'ping' ? { result: {} } : NO_SUCH_METHOD),
      });
  }

  #notice(operation: Operation, answering: string, { method, params }: JsonObject): void {
    // A change that is announced before or with a list is already in it.
    if (answering !== 'tools/call' && answering !== 'GET') return;
    if (method === 'notifications/tools/list_changed') operation.visit.voidLists();
    if (!isObject(params)) return;
    if (method === 'notifications/cancelled') {
      for (const call of operation.call ? [operation] : this.sideStream.calls)
        call.elicitation.withdraw(params.requestId);
    } else if (method === 'notifications/progress') {
      (operation.call ? operation : this.operations.get(params.progressToken))?.reportProgress(params);
    }
  }
}
