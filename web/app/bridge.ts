import type { Client, ClientError } from '../../src/sdk/client/index.ts';
import type { FramedPage } from '../../src/sdk/client/page-tools.ts';
import type { JsonObject } from '../../src/util/json.ts';
import type { AppPage, AppState } from './api.ts';
import { Calls } from './calls.ts';
import type { Fields, Post } from './messages.ts';
import { heldPermissions, type Keeper, permissionDesk, spendLaunch } from './permissions.ts';
import { readSnapshot } from './snapshot.ts';

export interface Holder {
  keeper: Keeper;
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
  readonly #holder: Holder;
  readonly #calls: Calls;
  readonly #ending = new AbortController();
  readonly #askPermission: (request: Fields) => Promise<Fields>;
  #registered: JsonObject[] = [];
  #state: AppState = 'open';
  #loaded = false;
  #tokenTimes: number[] = [];

  /** Make it before the frame is in the document: a page announces its tools once, and awaits no reply. */
  constructor(frame: HTMLIFrameElement, page: AppPage, client: Client, holder: Holder) {
    const { signal } = this.#ending;
    this.installationId = page.installation_id;
    this.url = page.url;
    this.#frame = frame;
    this.#page = page;
    this.#client = client;
    this.#holder = holder;
    this.#calls = new Calls(this.post, page.limits);
    this.#askPermission = permissionDesk(holder.keeper, page, signal);
    addEventListener('message', (event) => this.#receive(event), { signal });
    frame.addEventListener('load', () => this.#greet(), { signal });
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
    if (state === 'closed') this.#calls.loseAll("The app's page was closed before it gave a result.");
    if (this.#loaded) this.post(STATE_MESSAGES[state]);
  }

  /** From here on the page is not heard, and is given no token and no call. */
  end(): void {
    this.setState('closed');
    this.#ending.abort();
  }

  /** The tools stay, since a new document may well have announced its own before it has finished loading. */
  #greet(): void {
    if (this.#loaded) this.#calls.loseAll("The app's page was reloaded before it gave a result.");
    this.#loaded = true;
    this.post('app-wake');
    if (this.#state === 'open') this.post(STATE_MESSAGES.open);
  }

  #receive({ source, origin, data }: MessageEvent): void {
    if (!source || source !== this.#frame.contentWindow || origin !== this.#page.origin) return;
    switch (data?.type) {
      case `${PREFIX}mcp-register-tools`:
        this.#registered = readSnapshot(Array.isArray(data.tools) ? data.tools : [], this.#page.limits.tools_chars);
        this.#holder.onTools(this.#registered.flatMap(({ name }) => (typeof name === 'string' ? name : [])));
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
        this.post('permissions-state', { permissions: heldPermissions(this.#holder.keeper) });
        break;
      case `${PREFIX}launch`:
        if (spendLaunch(this.#holder.keeper)) this.#holder.onLaunch();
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
      // The page is told first.
      if (isGone) setTimeout(() => this.#ending.signal.aborted || this.#holder.onGone(error));
      return { requestId, error: error.code };
    }
  }
}
