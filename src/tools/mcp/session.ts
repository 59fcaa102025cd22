import { Client, type ClientCapabilities, type PriorDiscovery } from '@modelcontextprotocol/client';
import { z } from 'zod';
import type { JsonObject } from '../../util/json.ts';
import { VERSION } from '../../util/version.ts';
import { Failure } from './failure.ts';
import { NO_TIMEOUT, type Operation } from './operation.ts';
import type { ServerContext } from './server-context.ts';
import { HttpTransport } from './transport.ts';
import { HANDSHAKE_VERSIONS, MODERN } from './versions.ts';

type Method = 'server/discover' | 'tools/list' | 'tools/call';

const CLIENT_INFO = { name: 'turnpike', version: VERSION };
const METHODS: Method[] = ['server/discover', 'tools/list', 'tools/call'];
/** The failures in which we gave up, and the server may still be at work. */
const ABANDONED: Failure['code'][] = ['stopped', 'timeout', 'too_large', 'question'];
const ENVELOPE = z.object({ reply: z.custom<JsonObject>() });
const MODERN_SERVER: PriorDiscovery = { kind: 'modern', discover: { supportedVersions: [MODERN], capabilities: {} } };
/**
 * Declared even with no screen, since a session outlives the turn that opened it. The modes came with 2025-11-25, and
 * the Java SDK from before it refuses a handshake that names them.
 */
const capabilitiesIn = (version: string): ClientCapabilities => ({
  elicitation: version < '2025-11-25' ? {} : { form: {}, url: {} },
});
/** Takes the place of the client's stock Ajv, which must never compile a server's schema. */
const NO_VALIDATOR = {
  getValidator(): never {
    throw new Error('Schemas from servers are not compiled by the MCP client');
  },
};

/** Never zero, which some servers take for no id, and never reused, so that a cancellation cannot hit another call. */
let lastRequestId = 0;

/** The official client, speaking one protocol version to one server for one scope. */
export class Session {
  instructions?: string;
  /** When the server last introduced itself. Zero if it was not asked to. */
  greetedAt = 0;

  readonly #client: Client;
  readonly #transport: HttpTransport;
  /** Its credentials end the session. Held only where there is one to end. */
  #lastVisit?: ServerContext;
  #users = 0;
  #onIdle?: () => void;
  #retired?: Promise<void>;

  constructor(version: string) {
    this.#transport = new HttpTransport(version);
    this.#client = new Client(CLIENT_INFO, {
      capabilities: capabilitiesIn(version),
      supportedProtocolVersions: [version, ...HANDSHAKE_VERSIONS],
      jsonSchemaValidator: NO_VALIDATOR,
    });
    for (const method of METHODS) this.#client.acceptResultType(method, 'complete');
  }

  get version(): string {
    return this.#transport.version;
  }

  /** Whether the server gave the session an id. */
  get stateful(): boolean {
    return this.#transport.sessionId !== undefined;
  }

  /** Without `greet`, a server of the modern era is sent nothing yet. */
  async open(operation: Operation, greet: boolean): Promise<void> {
    if (this.version !== MODERN) {
      await this.#track(operation, (relatedRequestId) =>
        this.#client.connect(this.#transport, { prior: { kind: 'legacy' }, relatedRequestId, timeout: NO_TIMEOUT }),
      );
      this.instructions = this.#client.getInstructions();
    } else {
      await this.#client.connect(this.#transport, { prior: MODERN_SERVER });
      if (!greet) return;
      const { supportedVersions, instructions } = await this.request(operation, 'server/discover', {});
      if (!Array.isArray(supportedVersions) || !supportedVersions.includes(MODERN)) {
        throw new Failure('refused', `does not speak MCP ${MODERN}`);
      }
      if (typeof instructions === 'string') this.instructions = instructions;
    }
    this.greetedAt = Date.now();
  }

  call(operation: Operation, params: JsonObject): Promise<JsonObject> {
    const send = () => this.request(operation, 'tools/call', params);
    return this.stateful ? this.#transport.sideStream.during(operation, send) : send();
  }

  /** The result, unchecked. Rejects with a `Failure`. */
  request(operation: Operation, method: Method, params: JsonObject): Promise<JsonObject> {
    const traceparent = operation.call?.traceparent;
    return this.#track(operation, async (id) => {
      const request = {
        method,
        params:
          method === 'tools/call'
            ? { ...params, _meta: { progressToken: id, ...(traceparent && { traceparent }) } }
            : params,
      };
      try {
        return (await this.#client.request(request, ENVELOPE, { relatedRequestId: id, timeout: NO_TIMEOUT })).reply;
      } catch (error) {
        // Servers name the session in their errors.
        if (this.#transport.sessionId) operation.secrets.add(this.#transport.sessionId);
        // In the modern era, closing the reply has already cancelled the request.
        const abandoned = error instanceof Failure && ABANDONED.includes(error.code);
        const underWay = operation.call ? operation.unrefusedSends > 0 : this.stateful;
        if (abandoned && underWay && this.version !== MODERN) {
          const params = { requestId: id, reason: error.code };
          this.#transport.sendBestEffort(operation.visit, {
            jsonrpc: '2.0',
            method: 'notifications/cancelled',
            params,
          });
        }
        throw error;
      }
    });
  }

  /** Keeps the session from ending while `work` runs. */
  async use<T>(work: () => Promise<T>): Promise<T> {
    this.#users++;
    try {
      return await work();
    } finally {
      if (--this.#users === 0) this.#onIdle?.();
    }
  }

  /** Ends the session once nobody uses it. Never rejects. */
  retire(): Promise<void> {
    this.#retired ??= this.#end();
    return this.#retired;
  }

  /** The server no longer knows the session, so there is nothing to end. */
  markLost(): void {
    this.#lastVisit = undefined;
  }

  async #end(): Promise<void> {
    if (this.#users > 0) {
      await new Promise<void>((resolve) => {
        this.#onIdle = resolve;
      });
    }
    this.#transport.sideStream.close();
    await this.#transport.courtesies;
    if (this.#lastVisit) this.#transport.sendBestEffort(this.#lastVisit);
    await this.#transport.courtesies;
  }

  async #track<T>(operation: Operation, send: (id: number) => Promise<T>): Promise<T> {
    // Some servers read ids as 32-bit integers.
    lastRequestId = (lastRequestId % (2 ** 31 - 1)) + 1;
    const id = lastRequestId;
    this.#transport.operations.set(id, operation);
    try {
      return await send(id);
    } finally {
      this.#transport.operations.delete(id);
      if (this.stateful) this.#lastVisit = operation.visit.withoutTurn();
    }
  }
}
