import { VIEW_MIME_TYPE } from '../../protocol/views.ts';
import type { JsonObject } from '../../util/json.ts';
import { steadyNow } from '../../util/time.ts';
import { VERSION } from '../../util/version.ts';
import { Failure } from './failure.ts';
import { encodeHeaderValue, paramHeaders } from './headers.ts';
import { Inbox } from './inbox.ts';
import type { Operation } from './operation.ts';
import type { ServerContext } from './server-context.ts';
import { HANDSHAKE_VERSIONS, MODERN, noCommonVersion } from './versions.ts';
import { sendMessage, sendMessageDetached, sendRequest } from './wire.ts';

const CLIENT_INFO = { name: 'turnpike', version: VERSION };
const BEST_EFFORT_TIMEOUT_MS = 2_000;
/** Failures after which the server may still be working on the request. */
const ABANDONED: Failure['code'][] = ['stopped', 'timeout', 'too_large', 'question'];

/**
 * Elicitation is declared even for a turn with no screen, since a session outlives the turn that opened it. Its modes
 * came with 2025-11-25, and older Java SDKs refuse a handshake that names them, or any extension.
 */
const capabilitiesIn = (version: string): JsonObject =>
  version < '2025-11-25'
    ? { elicitation: {} }
    : {
        elicitation: { form: {}, url: {} },
        extensions: { 'io.modelcontextprotocol/ui': { mimeTypes: [VIEW_MIME_TYPE] } },
      };

/** A modern request carries what the handshake used to say. */
const MODERN_META = {
  'io.modelcontextprotocol/protocolVersion': MODERN,
  'io.modelcontextprotocol/clientInfo': CLIENT_INFO,
  'io.modelcontextprotocol/clientCapabilities': capabilitiesIn(MODERN),
};

let lastRequestId = 0;

/**
 * Ids are unique across sessions, so that a cancellation cannot hit another call. Some servers take zero for no id, and
 * some read ids as 32-bit integers.
 */
function nextRequestId(): number {
  lastRequestId = (lastRequestId % (2 ** 31 - 1)) + 1;
  return lastRequestId;
}

/** Speaks one protocol version to one server for one scope. */
export class Session {
  version: string;
  instructions?: string;
  /** When `instructions` were fetched. Zero if they never were. */
  instructionsFetchedAt = 0;

  readonly #inbox = new Inbox(this);
  /** Set only by a server that keeps sessions. */
  #id?: string;
  /** Holds the credentials for the DELETE that ends the session. Unset if no DELETE is needed. */
  #lastContext?: ServerContext;
  #bestEffortSends: Promise<unknown> = Promise.resolve();
  #users = 0;
  #onIdle?: () => void;
  #closing?: Promise<void>;

  constructor(version: string) {
    this.version = version;
  }

  /** Whether the server gave the session an id. */
  get stateful(): boolean {
    return this.#id !== undefined;
  }

  headers(): Record<string, string> {
    return { 'mcp-protocol-version': this.version, ...(this.#id && { 'mcp-session-id': this.#id }) };
  }

  /** The handshake era always needs its handshake. A modern server is sent nothing unless `discover` is set. */
  async open(operation: Operation, discover: boolean): Promise<void> {
    if (this.version === MODERN && !discover) return;
    const { instructions } = await (this.version === MODERN ? this.#discover(operation) : this.#initialize(operation));
    if (typeof instructions === 'string') this.instructions = instructions;
    this.instructionsFetchedAt = steadyNow();
  }

  call(operation: Operation, params: JsonObject): Promise<JsonObject> {
    const send = () => this.request(operation, 'tools/call', params);
    return this.stateful ? this.#inbox.stream.during(operation, send) : send();
  }

  /** Resolves with the result, unchecked. Rejects with a `Failure`. */
  async request(
    operation: Operation,
    method: 'server/discover' | 'tools/list' | 'tools/call' | 'resources/read',
    params: JsonObject,
  ): Promise<JsonObject> {
    const id = nextRequestId();
    const modern = this.version === MODERN;
    const call = method === 'tools/call' ? operation.call : undefined;
    const _meta = {
      ...(modern && MODERN_META),
      ...(call && { progressToken: id }),
      ...(call?.traceparent && { traceparent: call.traceparent }),
    };
    const message = { jsonrpc: '2.0', id, method, params: modern || call ? { ...params, _meta } : params };
    const headers = this.headers();
    if (modern) headers['mcp-method'] = method;
    if (modern && method === 'resources/read') headers['mcp-name'] = encodeHeaderValue(String(params.uri));
    if (modern && call) {
      headers['mcp-name'] = encodeHeaderValue(call.tool.originalName);
      Object.assign(headers, paramHeaders(call.tool.inputSchema, call.input));
    }
    const onMessage = this.#inbox.listener(operation, method);
    this.#inbox.byProgressToken.set(id, operation);
    try {
      return (await sendRequest(operation, { message, headers, resumable: !modern, onMessage })).result;
    } catch (error) {
      // Servers quote the session id in their errors.
      if (this.#id) operation.secrets.add(this.#id);
      // In the modern era, closing the reply has already cancelled the request.
      if (!modern && error instanceof Failure) this.#cancelIfAbandoned(operation, id, error);
      throw error;
    } finally {
      this.#inbox.byProgressToken.delete(id);
      if (this.stateful) this.#lastContext = operation.context.withoutTurn();
    }
  }

  /** Sends a message, or a DELETE if there is none, and ignores any failure. Only `close` waits for it. */
  sendBestEffort(context: ServerContext, message?: JsonObject): void {
    const outgoing = { message, headers: this.headers() };
    const sent = sendMessageDetached(context, outgoing, BEST_EFFORT_TIMEOUT_MS).catch(() => {});
    this.#bestEffortSends = this.#bestEffortSends.then(() => sent);
  }

  /** Keeps the session from closing while `work` runs. */
  async use<T>(work: () => Promise<T>): Promise<T> {
    this.#users++;
    try {
      return await work();
    } finally {
      if (--this.#users === 0) this.#onIdle?.();
    }
  }

  /** Ends the session once nobody uses it. Never rejects. */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  /** The server no longer knows the session, so closing it needs no DELETE. */
  markLost(): void {
    this.#lastContext = undefined;
  }

  async #discover(operation: Operation): Promise<JsonObject> {
    const result = await this.request(operation, 'server/discover', {});
    if (Array.isArray(result.supportedVersions) && result.supportedVersions.includes(MODERN)) return result;
    throw new Failure('refused', `does not speak MCP ${MODERN}`);
  }

  async #initialize(operation: Operation): Promise<JsonObject> {
    const method = 'initialize';
    const params = {
      protocolVersion: this.version,
      capabilities: capabilitiesIn(this.version),
      clientInfo: CLIENT_INFO,
    };
    const { result, sessionId } = await sendRequest(operation, {
      message: { jsonrpc: '2.0', id: nextRequestId(), method, params },
      headers: {},
      resumable: true,
      onMessage: this.#inbox.listener(operation, method),
    });
    this.#id = sessionId;
    if (this.stateful) this.#lastContext = operation.context.withoutTurn();
    const chosen = HANDSHAKE_VERSIONS.find((version) => version === (result.protocolVersion ?? this.version));
    if (!chosen) throw noCommonVersion();
    this.version = chosen;

    const message = { jsonrpc: '2.0', method: 'notifications/initialized' };
    await sendMessage(operation, { message, headers: this.headers() }).catch((error) => {
      // A server that refuses this notification does not need it, unless the refusal is a rate limit.
      if (!(error instanceof Failure) || error.code !== 'refused' || error.status === 429) throw error;
    });
    return result;
  }

  #cancelIfAbandoned(operation: Operation, requestId: number, { code }: Failure): void {
    const mayBeRunning = operation.call ? operation.unrefusedSends > 0 : this.stateful;
    if (!mayBeRunning || !ABANDONED.includes(code)) return;
    const params = { requestId, reason: code };
    this.sendBestEffort(operation.context, { jsonrpc: '2.0', method: 'notifications/cancelled', params });
  }

  async #close(): Promise<void> {
    if (this.#users > 0) {
      await new Promise<void>((resolve) => {
        this.#onIdle = resolve;
      });
    }
    this.#inbox.stream.close();
    await this.#bestEffortSends;
    if (this.#lastContext) this.sendBestEffort(this.#lastContext);
    await this.#bestEffortSends;
  }
}
