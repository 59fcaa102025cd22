import type { Client, ClientError, Config } from '../../src/sdk/client/index.ts';
import { emit, mirrorAttribute, watchProperty } from '../ui/custom-element.ts';
import type { AppState, TurnpikeAppElement } from './api.ts';
import { Bridge } from './bridge.ts';
import { findPage, frameFor } from './frame.ts';

const ATTRIBUTES = ['app', 'chat', 'state'];

/** How long a page is given to forget its token. */
const LOGOUT_GRACE_MS = 150;

const STYLE = `:host{display:block;height:24rem}
:host([hidden]),:host([state=minimized]),:host([state=closed]),[hidden]{display:none}
iframe{display:block;width:100%;height:100%;border:0}p{margin:1em}`;

interface Shown {
  frame: HTMLIFrameElement;
  bridge: Bridge;
  visitor: Config['visitor'];
}

/** Hides a frame at once, tells its page of the logout or change of shop, and then removes it. */
async function dismiss({ frame, bridge, visitor }: Shown, next?: Promise<Config>): Promise<void> {
  bridge.end();
  frame.hidden = true;
  const now = (await next?.catch(() => undefined))?.visitor;
  if (now?.id === visitor.id && now.tenant_id !== visitor.tenant_id) {
    bridge.post('store-changed', { shopId: now.tenant_id, previousShopId: visitor.tenant_id });
  } else bridge.post('app-logout');
  setTimeout(() => frame.remove(), LOGOUT_GRACE_MS);
}

export function defineAppElement(): void {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);

  class TurnpikeApp extends HTMLElement implements TurnpikeAppElement {
    static observedAttributes = ATTRIBUTES;
    declare client: TurnpikeAppElement['client'];
    declare permissions: TurnpikeAppElement['permissions'];
    readonly #root = this.attachShadow({ mode: 'open' });
    readonly #problem = Object.assign(document.createElement('p'), { role: 'status', part: 'problem', hidden: true });
    /** The app and the client for which the page is shown or being loaded. */
    #target: { app: string; client: Client; unsubscribe(): void } | undefined;
    #shown: Shown | undefined;
    #loadId = 0;

    constructor() {
      super();
      this.#root.adoptedStyleSheets = [sheet];
      this.#root.append(this.#problem);
      watchProperty(this, 'client', this.#syncSoon);
      for (const name of ATTRIBUTES) mirrorAttribute(this, name);
    }

    get #state(): AppState {
      const state = this.getAttribute('state');
      return state === 'minimized' || state === 'closed' ? state : 'open';
    }

    get #wantedClient(): Client | undefined {
      const id = this.getAttribute('chat');
      const selector = id ? `turnpike-chat#${CSS.escape(id)}` : 'turnpike-chat';
      const chat = (this.getRootNode() as ParentNode).querySelector(selector) ?? document.querySelector(selector);
      return this.client ?? (chat as HTMLElementTagNameMap['turnpike-chat'] | null)?.client;
    }

    reload(): void {
      void this.#load();
    }

    connectedCallback(): void {
      document.addEventListener('turnpike-client-change', this.#syncSoon);
      this.#syncSoon();
    }

    /** A frame loses its page when it leaves the document, even if it is put back at once. */
    disconnectedCallback(): void {
      document.removeEventListener('turnpike-client-change', this.#syncSoon);
      this.#shown?.frame.remove();
      this.#detach();
    }

    attributeChangedCallback(name: string): void {
      if (name === 'state') this.#shown?.bridge.setState(this.#state);
      else this.#syncSoon();
    }

    /** Several changes in a row load the page once. */
    readonly #syncSoon = () => queueMicrotask(() => this.#sync());

    #sync(): void {
      const app = this.getAttribute('app');
      const client = this.isConnected ? this.#wantedClient : undefined;
      if (this.#target?.app === app && this.#target.client === client) return;
      this.#detach();
      if (!app || !client) return;
      const unsubscribe = client.onVisitorChange(() => {
        this.permissions = {};
        // Resetting a chat replaces its client, and the old client must get no more requests.
        this.#shown?.bridge.end();
        this.#loadId++;
        queueMicrotask(() => (this.#wantedClient === client ? this.reload() : this.#sync()));
      });
      this.#target = { app, client, unsubscribe };
      this.reload();
    }

    #detach(): void {
      if (!this.#target) return;
      this.#target.unsubscribe();
      this.#target = undefined;
      this.permissions = {};
      this.#clear();
    }

    #clear(next?: Promise<Config>): number {
      if (this.#shown) void dismiss(this.#shown, next);
      this.#shown = undefined;
      this.#problem.hidden = true;
      return ++this.#loadId;
    }

    async #load(): Promise<void> {
      if (!this.#target) return;
      const { app, client } = this.#target;
      const identifying = client.config();
      const loadId = this.#clear(identifying);
      try {
        const [{ visitor }, page] = await Promise.all([identifying, findPage(client, app)]);
        if (loadId !== this.#loadId) return;
        const frame = frameFor(page);
        const bridge = new Bridge(frame, page, client, {
          permissionStore: this,
          onTools: (names) => emit(this, 'turnpike-app-tools', { names }),
          onGone: (error) => this.#fail(error),
          onLaunch: () => {
            this.setAttribute('state', 'open');
            emit(this, 'turnpike-app-launch');
          },
        });
        bridge.setState(this.#state);
        this.#shown = { frame, bridge, visitor };
        this.#root.append(frame);
      } catch (error) {
        if (loadId === this.#loadId) this.#fail(error as ClientError);
      }
    }

    #fail({ code, message }: ClientError): void {
      this.#clear();
      Object.assign(this.#problem, { hidden: false, textContent: message });
      emit(this, 'turnpike-app-error', { code, message });
    }
  }

  customElements.define('turnpike-app', TurnpikeApp);
}
