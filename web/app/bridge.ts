import type { Client, ClientError } from '../../src/sdk/client/index.ts';
import type { FramedPage } from '../../src/sdk/client/page-tools.ts';
import type { JsonObject } from '../../src/util/json.ts';
import type { AppPage, AppState } from './api.ts';
import { PendingCalls } from './calls.ts';
import type { Fields, Post } from './messages.ts';
import {
  activePermissions,
  consumeLaunchPermission,
  type PermissionStore,
  permissionRequestHandler,
} from './permissions.ts';
import { sanitizeTools } from './tools.ts';

export interface BridgeOwner {
  permissionStore: PermissionStore;
  onTools(names: string[]): void;
  onLaunch(): void;
  /** The app has been uninstalled or suspended. */
  onGone(error: ClientError): void;
}

const PREFIX = 'salesive:';
const STATE_MESSAGES = { open: 'app-opened', minimized: 'app-minimized', closed: 'app-closed' };

/** Each token is a request in the visitor's name, so a page could otherwise use up their rate limit. */
const TOKENS_PER_MINUTE = 20;

/** The host's side of the messages with one frame, for one visitor. */
export class Bridge implements FramedPage {
  readonly installationId: string;
  readonly url: string;
  readonly #frame: HTMLIFrameElement;
  readonly #page: AppPage;
  readonly #client: Client;
  readonly #owner: BridgeOwner;
  readonly #calls: PendingCalls;
  readonly #ending = new AbortController();
  readonly #askPermission: (request: Fields) => Promise<Fields>;
  #registered: JsonObject[] = [];
  #state: AppState = 'open';
  #loaded = false;
  #tokenTimes: number[] = [];

  /** Construct the bridge before attaching the frame, because a page announces its tools only once. */
  constructor(frame: HTMLIFrameElement, page: AppPage, client: Client, owner: BridgeOwner) {
    const { signal } = this.#ending;
    this.installationId = page.installation_id;
    this.url = page.url;
    this.#frame = frame;
    this.#page = page;
    this.#client = client;
    this.#owner = owner;
    this.#calls = new PendingCalls(this.post, page.limits);
    this.#askPermission = permissionRequestHandler(owner.permissionStore, page, signal);
    addEventListener('message', (event) => this.#receive(event), { signal });
    frame.addEventListener('load', () => this.#onFrameLoad(), { signal });
    signal.addEventListener('abort', client.apps.offer(this));
  }

  get tools(): JsonObject[] {
    return this.#state === 'closed' ? [] : this.#registered;
  }

  /** The browser drops the message if the frame has gone to another origin. */
  readonly post: Post = (type, fields) =>
    this.#frame.contentWindow?.postMessage({ type: PREFIX + type, ...fields }, this.#page.origin);

  readonly run: FramedPage['run'] = async (tool, input, { toolCallId, signal }) => {
    if (!this.tools.some(({ name }) => name === tool)) throw new Error("The app's page no longer has this tool.");
    return this.#calls.send(toolCallId, tool, input, signal);
  };

  setState(state: AppState): void {
    if (state === this.#state) return;
    this.#state = state;
    if (state === 'closed') this.#calls.failAll("The app's page was closed before it gave a result.");
    if (this.#loaded) this.post(STATE_MESSAGES[state]);
  }

  /** Stops listening to the page, and sends it no more tokens or calls. */
  end(): void {
    this.setState('closed');
    this.#ending.abort();
  }

  /** Keeps the registered tools, because a new document may announce its own before its `load` event. */
  #onFrameLoad(): void {
    if (this.#loaded) this.#calls.failAll("The app's page was reloaded before it gave a result.");
    this.#loaded = true;
    this.post('app-wake');
    if (this.#state === 'open') this.post(STATE_MESSAGES.open);
  }

  #receive({ source, origin, data }: MessageEvent): void {
    if (!source || source !== this.#frame.contentWindow || origin !== this.#page.origin) return;
    switch (data?.type) {
      case `${PREFIX}mcp-register-tools`:
        this.#registered = sanitizeTools(Array.isArray(data.tools) ? data.tools : [], this.#page.limits.tools_chars);
        this.#owner.onTools(this.#registered.flatMap(({ name }) => (typeof name === 'string' ? name : [])));
        break;
      case `${PREFIX}mcp-tool-result`:
        this.#calls.answer(data);
        break;
      case `${PREFIX}get-session-token`:
        void this.#reply('session-token', this.#newToken(data.requestId));
        break;
      case `${PREFIX}request-permission`:
        void this.#reply('permission-response', this.#askPermission(data));
        break;
      case `${PREFIX}get-permissions`:
        this.post('permissions-state', { permissions: activePermissions(this.#owner.permissionStore) });
        break;
      case `${PREFIX}launch`:
        if (consumeLaunchPermission(this.#owner.permissionStore)) this.#owner.onLaunch();
    }
  }

  async #reply(type: string, preparing: Promise<Fields>): Promise<void> {
    const fields = await preparing;
    if (!this.#ending.signal.aborted) this.post(type, fields);
  }

  async #newToken(requestId: unknown): Promise<Fields> {
    this.#tokenTimes = this.#tokenTimes.filter((time) => time > Date.now() - 60_000);
    if (this.#tokenTimes.length >= TOKENS_PER_MINUTE) return { requestId, error: 'rate_limited' };
    this.#tokenTimes.push(Date.now());
    try {
      const { token, expires_at } = await this.#client.apps.pageToken(this.#page.client_id);
      return { requestId, token, expiresAt: expires_at };
    } catch (cause) {
      const error = cause as ClientError;
      const isGone = error.code === 'not_installed' || error.code === 'app_unavailable';
      // Deferred, so that the page gets this reply before its frame is closed.
      if (isGone) setTimeout(() => this.#ending.signal.aborted || this.#owner.onGone(error));
      return { requestId, error: error.code };
    }
  }
}
