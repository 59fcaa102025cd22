import { render } from 'preact';
import { connectionLost } from '../../src/sdk/client/errors.ts';
import { createClient, type Token } from '../../src/sdk/client/index.ts';
import { styleSheet } from '../ui/styles.ts';
import type { TurnpikeChatElement } from './api.ts';
import { Assistant } from './assistant.ts';
import calls from './calls.css?inline';
import conversation from './conversation.css?inline';
import frame from './frame.css?inline';
import { Frame } from './frame.tsx';
import { Memory } from './memory.ts';

/** Properties that change what is drawn, or whether there is a way to get a token. */
const WATCHED = ['getToken', 'strings', 'suggestions'] as const;

/** Turnpike is wherever this script came from, unless the page says otherwise. */
function defaultOrigin(): string {
  const script = document.querySelector<HTMLScriptElement>('script[src$="/turnpike-chat.js"]');
  return script ? new URL('.', script.src).href : location.origin;
}

async function askSession(url: string): Promise<Token> {
  // Where Rails, Laravel and others put the token that guards a POST.
  const csrf = document.querySelector<HTMLMetaElement>('meta[name="csrf-token"]')?.content;
  const isOwn = new URL(url, document.baseURI).origin === location.origin;
  const headers = { accept: 'application/json', ...(csrf && isOwn && { 'x-csrf-token': csrf }) };
  const response = await fetch(url, { method: 'POST', credentials: 'include', headers }).catch((cause) => {
    throw connectionLost(cause);
  });
  if (response.status >= 500 || response.status === 429) throw connectionLost();
  if (!response.ok) throw new Error(`${url} answered with status ${response.status}.`);
  return response.json();
}

export function defineChatElement(): void {
  const sheet = styleSheet(frame, conversation, calls);

  class TurnpikeChat extends HTMLElement implements TurnpikeChatElement {
    static observedAttributes = ['origin', 'token', 'session', 'mode', 'theme', 'heading', 'open'];
    declare getToken: TurnpikeChatElement['getToken'];
    declare context: TurnpikeChatElement['context'];
    declare tools: TurnpikeChatElement['tools'];
    declare strings: TurnpikeChatElement['strings'];
    declare suggestions: TurnpikeChatElement['suggestions'];
    readonly #root = this.attachShadow({ mode: 'open' });
    #assistant: Assistant | undefined;
    #drawPending = false;

    constructor() {
      super();
      this.#root.adoptedStyleSheets = [sheet];
      // A page may have set properties before this script ran.
      for (const name of WATCHED) this.#watch(name, this[name]);
      const { open } = this;
      if (Object.hasOwn(this, 'open') && Reflect.deleteProperty(this, 'open')) this.open = open;
    }

    get open(): boolean {
      return this.hasAttribute('open');
    }

    set open(open: boolean) {
      this.toggleAttribute('open', Boolean(open));
    }

    get #memory(): Memory {
      return new Memory(this.id);
    }

    /** Whether a token can be asked for. */
    get #canAsk(): boolean {
      return Boolean(this.getToken || this.getAttribute('session'));
    }

    async send(text: string): Promise<void> {
      this.open = true;
      const assistant = this.#assistant;
      // The page may have just given another visitor's token, and the message is then theirs.
      await assistant?.connect();
      await assistant?.send(text);
    }

    reset(): void {
      this.#assistant?.client.signOut();
      this.#restart();
    }

    connectedCallback(): void {
      if (this.#memory.read().open) this.open = true;
      document.addEventListener('visibilitychange', this.#checkVisitor);
      this.#restart();
    }

    disconnectedCallback(): void {
      document.removeEventListener('visibilitychange', this.#checkVisitor);
      this.#restart();
    }

    attributeChangedCallback(name: string, former: string | null, value: string | null): void {
      const assistant = this.#assistant;
      if (!assistant || former === value) return;
      if (name === 'open') this.#memory.write({ open: this.open });
      if (name === 'origin') this.#restart();
      if (name === 'token' || name === 'session') {
        if (!value) this.reset();
        else if (!assistant.config) this.#restart();
        else void assistant.renew(name === 'token' ? value : undefined);
      }
      this.#drawSoon();
    }

    /** Someone else may have signed in, in another tab. */
    readonly #checkVisitor = () => {
      if (!document.hidden && this.#canAsk && this.#assistant?.config) void this.#assistant.renew();
    };

    #watch(name: (typeof WATCHED)[number], value: unknown): void {
      const set = (next: unknown) => {
        value = next;
        this.#drawSoon();
      };
      Object.defineProperty(this, name, { get: () => value, set, configurable: true });
    }

    #restart(): void {
      const draft = this.#assistant?.config ? '' : this.#assistant?.draft;
      this.#assistant?.close();
      render(null, this.#root);
      this.#assistant = this.isConnected ? this.#newAssistant() : undefined;
      this.#assistant?.setDraft(draft ?? '');
    }

    #newAssistant(): Assistant {
      const client = createClient({
        origin: this.getAttribute('origin') || defaultOrigin(),
        token: this.getAttribute('token') || undefined,
        getToken: () => {
          const session = this.getAttribute('session');
          return this.getToken?.() ?? (session ? askSession(session) : '');
        },
      });
      const element = this;
      const options = {
        get context() {
          return element.context;
        },
        get tools() {
          return element.tools;
        },
      };
      const assistant = new Assistant(client, options, this.#memory, {
        onChange: () => this.#drawSoon(),
        onTurnEnd: (detail) => this.#tell('turnpike-turn-end', detail),
      });
      assistant.chat.onEvent((event) => {
        if (event.type !== 'tool.result') return;
        const { toolCallId, toolName, status, output } = event;
        this.#tell('turnpike-tool-result', {
          chatId: assistant.chat.state.chatId,
          toolCallId,
          toolName,
          status,
          output,
        });
      });
      return assistant;
    }

    #tell(type: string, detail: object): void {
      this.dispatchEvent(new CustomEvent(type, { detail, bubbles: true, composed: true }));
    }

    #drawSoon(): void {
      if (this.#drawPending) return;
      this.#drawPending = true;
      requestAnimationFrame(() => {
        this.#drawPending = false;
        const assistant = this.#assistant;
        if (!assistant) return;
        const inline = this.getAttribute('mode') === 'inline';
        // A launcher that nobody opens costs the host no token.
        if ((inline || this.open) && (this.#canAsk || this.getAttribute('token'))) void assistant.connect();
        render(<Frame key={assistant.visit} element={this} assistant={assistant} inline={inline} />, this.#root);
      });
    }
  }

  customElements.define('turnpike-chat', TurnpikeChat);
}
