import { isObject, type JsonObject } from '../../util/json.ts';
import { steadyNow } from '../../util/time.ts';
import { ELICIT } from './elicitation.ts';
import { asFailure, Failure, RPC } from './failure.ts';
import type { Operation } from './operation.ts';
import type { ServerContext } from './server-context.ts';
import { StandaloneStream } from './standalone-stream.ts';
import { MODERN } from './versions.ts';
import { sendMessageDetached } from './wire.ts';

/** The limit on a server's requests is a rate, since one stream may stay open for hours and be pinged throughout. */
const SERVER_REQUESTS = { count: 64, perMs: 60_000 };
const NO_SUCH_METHOD = { error: { code: RPC.methodNotFound, message: 'Method not found' } };

interface InboxSession {
  readonly version: string;
  headers(): Record<string, string>;
  sendBestEffort(context: ServerContext, message: JsonObject): void;
}

/** Handles the requests and notifications that a server sends in one session. */
export class Inbox {
  /** The operations that are waiting for a reply. */
  readonly byProgressToken = new Map<unknown, Operation>();
  readonly stream = new StandaloneStream({
    headers: () => this.#session.headers(),
    listener: (operation) => this.listener(operation, 'GET'),
    answer: (request, call, { context }) => {
      if (call) void this.#elicit(call, request);
      else this.#respond(context, request, { result: { action: 'cancel' } });
    },
  });
  readonly #session: InboxSession;

  constructor(session: InboxSession) {
    this.#session = session;
  }

  /** Makes one stream's handler. `origin` is the method that the stream replies to, or `GET` if it is standalone. */
  listener(operation: Operation, origin: string): (message: JsonObject) => void {
    let requests = 0;
    let countedSince = steadyNow();
    return (message) => {
      const { id } = message;
      if (typeof id !== 'string' && typeof id !== 'number') return this.#onNotification(operation, origin, message);
      if (steadyNow() - countedSince > SERVER_REQUESTS.perMs) [requests, countedSince] = [0, steadyNow()];
      if (++requests <= SERVER_REQUESTS.count) this.#onRequest(operation, origin, message);
    };
  }

  #onRequest(operation: Operation, origin: string, request: JsonObject): void {
    const { method } = request;
    if (method === ELICIT && origin === 'tools/call') void this.#elicit(operation, request);
    else if (method === ELICIT && origin === 'GET') this.stream.route(request);
    // The modern era has no way to respond to a server's request.
    else if (this.#session.version !== MODERN) {
      this.#respond(operation.context, request, method === 'ping' ? { result: {} } : NO_SUCH_METHOD);
    }
  }

  #onNotification(operation: Operation, origin: string, { method, params }: JsonObject): void {
    // A list already includes any change that was announced before it or with it.
    if (origin !== 'tools/call' && origin !== 'GET') return;
    if (method === 'notifications/tools/list_changed') operation.context.invalidateListings();
    if (!isObject(params)) return;
    if (method === 'notifications/cancelled') {
      for (const call of operation.call ? [operation] : this.stream.calls) call.elicitation.withdraw(params.requestId);
    } else if (method === 'notifications/progress') {
      (operation.call ? operation : this.byProgressToken.get(params.progressToken))?.reportProgress(params);
    }
  }

  #respond(context: ServerContext, { id = null }: JsonObject, response: JsonObject): void {
    this.#session.sendBestEffort(context, { jsonrpc: '2.0', id, ...response });
  }

  /** Asks the visitor and sends their answer. If sending fails so does the call, which the server cannot finish. */
  async #elicit(call: Operation, request: JsonObject): Promise<void> {
    const message = await call.elicitation.respond(request);
    if (!message) return;
    const { context } = call;
    const outgoing = { message, headers: this.#session.headers() };
    await sendMessageDetached(context, outgoing, context.server.limits.callTimeoutMs)
      // The code is `question` so that a refused answer is not taken for a refused call, which might be sent again.
      .catch((error) => call.fail(new Failure('question', `was not given its answer: it ${asFailure(error).message}`)));
  }
}
