import type { Decision } from '../../protocol/approvals.ts';
import type { CallView } from '../../protocol/calls.ts';
import type { ViewContent } from '../../protocol/views.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import { type ClientError, messageOf } from './errors.ts';
import type { Views } from './views.ts';

const PROTOCOL_VERSION = '2026-01-26';
const TEARDOWN_ID = 'teardown';
/** The requests that may wait behind a card or an answer. A view that polls goes on asking meanwhile. */
const MAX_WAITING = 32;
const MESSAGE_CHARS = 4_000;
const REFUSED = -32000;
const UNKNOWN_METHOD = -32601;

/** The page around a view's frame. Whatever it is given here, the view wrote. */
export interface ViewHost {
  /** Posts to the frame's window, with `'*'` as the origin. */
  post(message: JsonObject): void;
  /** Shows the call's card outside the frame, and resolves with the visitor's choice. */
  approve(call: CallView): Promise<Decision>;
  /** The `hostContext` of MCP Apps, such as `theme`. */
  context?(): JsonObject;
  /** Puts the text where the visitor can read and send it. Throw to refuse. */
  suggestMessage?(text: string): void;
  /** Shows an http or https link for the visitor to click. */
  offerLink?(url: string): void;
  /** Returns the mode that is now in force. */
  setDisplayMode?(mode: string): string;
  setHeight?(pixels: number): void;
  /** The sandbox has loaded and has been given the view. */
  onLoad?(): void;
  /** The view tried to leave its page, and has been ended. */
  onNavigated?(): void;
}

/** `util/json.ts` has the same, but loads Node's modules. */
const isObject = (value: unknown): value is JsonObject => Object(value) === value && !Array.isArray(value);

/** The MCP Apps SDK sends a list of blocks where the specification shows one. Only text is taken. */
const textsIn = (content: Json | undefined): string[] =>
  [content].flat().flatMap((block) => (isObject(block) && typeof block.text === 'string' ? block.text : []));

/** Not `instanceof`: the element loads this apart from its client, with a class of its own. */
const hasCode = (error: unknown, code: ClientError['code']) => Object(error).code === code;

/** A request may have arrived although its reply did not, so a view must not take that for a call that failed. */
function warnIfLost(error: unknown): never {
  if (!hasCode(error, 'connection_lost')) throw error;
  throw new Error(`${messageOf(error)} The call may or may not have run.`);
}

/** Speaks MCP Apps to one view. Give `receive` the data of each message whose `source` is the frame's window. */
export class ViewBridge {
  readonly #views: Views;
  readonly #view: ViewContent;
  readonly #host: ViewHost;
  #state: 'loading' | 'starting' | 'ready' | 'closed' = 'loading';
  #queue: Promise<unknown> = Promise.resolve();
  #waiting = 0;
  #unsentContext: string | undefined;
  #sentContext: Promise<unknown> | undefined;
  #onTornDown?: () => void;

  constructor({ views }: { views: Views }, view: ViewContent, host: ViewHost) {
    this.#views = views;
    this.#view = view;
    this.#host = host;
  }

  receive(message: unknown): void {
    if (!isObject(message) || message.jsonrpc !== '2.0') return;
    const { id, method } = message;
    const params = isObject(message.params) ? message.params : {};
    if (method === undefined && id === TEARDOWN_ID) this.#onTornDown?.();
    if (typeof method !== 'string' || this.#state === 'closed') return;
    if (id === undefined) this.#onNotification(method, params);
    else void this.#reply(id, method, params);
  }

  /** Tells the view which fields of the host's context have changed. */
  updateContext(changes: JsonObject): void {
    if (this.#state === 'ready') this.#notify('host-context-changed', changes);
  }

  /** Takes no more requests. Resolves once the view has agreed to its removal, which it may never do. */
  close(): Promise<void> {
    const wasReady = this.#state === 'ready';
    this.#state = 'closed';
    return new Promise((resolve) => {
      this.#onTornDown = resolve;
      if (wasReady) this.#post({ id: TEARDOWN_ID, method: 'ui/resource-teardown', params: {} });
      else resolve();
    });
  }

  #post(message: JsonObject): void {
    this.#host.post({ jsonrpc: '2.0', ...message });
  }

  #notify(name: string, params: JsonObject): void {
    this.#post({ method: `ui/notifications/${name}`, params });
  }

  #onNotification(method: string, { height }: JsonObject): void {
    const { html, input, toolResult } = this.#view;
    switch (method) {
      case 'ui/notifications/sandbox-proxy-ready':
        this.#state = 'starting';
        this.#notify('sandbox-resource-ready', { html });
        this.#host.onLoad?.();
        break;
      case 'ui/notifications/sandbox-navigated':
        this.#state = 'closed';
        this.#host.onNavigated?.();
        break;
      case 'ui/notifications/initialized':
        if (this.#state !== 'starting') break;
        this.#state = 'ready';
        this.#notify('tool-input', { arguments: input });
        this.#notify('tool-result', toolResult);
        break;
      case 'ui/notifications/size-changed':
        if (typeof height === 'number' && height >= 0) this.#host.setHeight?.(height);
    }
  }

  async #reply(id: Json, method: string, params: JsonObject): Promise<void> {
    try {
      const result = await this.#answer(method, params);
      this.#post(result ? { id, result } : { id, error: { code: UNKNOWN_METHOD, message: 'Method not found' } });
    } catch (error) {
      this.#post({ id, error: { code: REFUSED, message: messageOf(error) } });
    }
  }

  /** Undefined for a method that this host lacks. */
  async #answer(method: string, params: JsonObject): Promise<JsonObject | undefined> {
    const host = this.#host;
    switch (method) {
      case 'ui/initialize':
        return this.#greeting();
      case 'ping':
        return {};
      case 'tools/call':
        return this.#enqueue(() => this.#call(params).catch(warnIfLost));
      case 'resources/read':
        return this.#enqueue(() => this.#views.readResource(this.#view.id, String(params.uri)));
      case 'ui/update-model-context':
        await this.#setContext(params);
        return {};
      case 'ui/request-display-mode':
        return { mode: host.setDisplayMode?.(String(params.mode)) ?? 'inline' };
      case 'ui/message': {
        const text = textsIn(params.content).join('\n').trim();
        if (!text || text.length > MESSAGE_CHARS)
          throw new Error(`A message is 1 to ${MESSAGE_CHARS} characters of text.`);
        host.suggestMessage?.(text);
        return host.suggestMessage && {};
      }
      case 'ui/open-link': {
        const url = new URL(String(params.url));
        if (!/^https?:$/.test(url.protocol) || url.username || url.password)
          throw new Error('Only a web link can be opened.');
        host.offerLink?.(url.href);
        return host.offerLink && {};
      }
      default:
        return undefined;
    }
  }

  #greeting(): JsonObject {
    const { suggestMessage, offerLink } = this.#host;
    return {
      protocolVersion: PROTOCOL_VERSION,
      hostInfo: { name: 'turnpike', version: '1.0' },
      hostCapabilities: {
        serverTools: {},
        serverResources: {},
        updateModelContext: { text: {}, structuredContent: {} },
        sandbox: { csp: this.#view.csp },
        ...(suggestMessage && { message: { text: {} } }),
        ...(offerLink && { openLinks: {} }),
      },
      hostContext: this.#host.context?.() ?? {},
    };
  }

  /** A view's requests go one after another, so it has one card at a time. */
  #enqueue<Result>(request: () => Promise<Result>): Promise<Result> {
    if (this.#waiting >= MAX_WAITING) throw new Error(`${MAX_WAITING} requests of this view are waiting already.`);
    this.#waiting++;
    const result = this.#queue.then(() => {
      if (this.#state === 'closed') throw new Error('The view has been closed.');
      return request();
    });
    this.#queue = result.catch(() => {}).then(() => this.#waiting--);
    return result;
  }

  async #call({ name, arguments: given }: JsonObject): Promise<JsonObject> {
    const { id } = this.#view;
    const send = () => this.#views.call(id, { name: String(name), arguments: (given ?? {}) as JsonObject });
    // A message of the visitor's stops a call that has changed nothing yet.
    let made = await send().catch((error) => {
      if (hasCode(error, 'chat_busy')) return send();
      throw error;
    });
    while (!made.toolResult) {
      const decision = this.#state === 'closed' ? 'deny' : await this.#host.approve(made.call);
      made = await this.#views.decide(id, made.call.toolCallId, decision);
    }
    return made.toolResult;
  }

  /** Each update replaces the one before, so of those that wait only the latest is sent. */
  #setContext({ content, structuredContent }: JsonObject): Promise<unknown> | undefined {
    const isQueued = this.#unsentContext !== undefined;
    this.#unsentContext = [...textsIn(content), ...(structuredContent ? [JSON.stringify(structuredContent)] : [])].join(
      '\n',
    );
    if (isQueued) return this.#sentContext;
    const send = () => {
      const text = this.#unsentContext ?? '';
      this.#unsentContext = undefined;
      return this.#views.setContext(this.#view.id, text);
    };
    this.#sentContext = Promise.resolve(this.#sentContext).then(send, send);
    return this.#sentContext;
  }
}
