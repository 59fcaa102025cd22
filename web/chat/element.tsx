import { render } from 'preact';
import { createClient } from '../../src/sdk/client/index.ts';
import { noticeSignInReply } from '../../src/sdk/client/sign-in-window.ts';
import { emit, mirrorAttribute, watchProperty } from '../ui/custom-element.ts';
import { styleSheet } from '../ui/styles.ts';
import type { TurnpikeChatElement } from './api.ts';
import { Assistant } from './assistant.ts';
import calls from './calls.css?inline';
import conversation from './conversation.css?inline';
import feedback from './feedback.css?inline';
import files from './files.css?inline';
import frame from './frame.css?inline';
import { Frame } from './frame.tsx';
import { defaultOrigin, fetchSessionToken } from './host-page.ts';
import { TabStorage } from './tab-storage.ts';

const ATTRIBUTES = ['origin', 'token', 'session', 'mode', 'theme', 'heading'] as const;
const PROPERTIES = ['getToken', 'context', 'tools', 'webMcp', 'strings', 'suggestions'] as const;

/** `<turnpike-app>` listens for this. */
const announceClient = () => document.dispatchEvent(new Event('turnpike-client-change'));

export function defineChatElement(): void {
  const sheet = styleSheet(frame, conversation, calls, files, feedback);

  class TurnpikeChat extends HTMLElement implements TurnpikeChatElement {
    static observedAttributes = [...ATTRIBUTES, 'open'];
    declare getToken: TurnpikeChatElement['getToken'];
    declare context: TurnpikeChatElement['context'];
    declare tools: TurnpikeChatElement['tools'];
    declare webMcp: TurnpikeChatElement['webMcp'];
    declare strings: TurnpikeChatElement['strings'];
    declare suggestions: TurnpikeChatElement['suggestions'];
    readonly #root = this.attachShadow({ mode: 'open' });
    #assistant: Assistant | undefined;
    #renderPending = false;
    #focusPending = false;

    constructor() {
      super();
      this.#root.adoptedStyleSheets = [sheet];
      for (const name of PROPERTIES) {
        watchProperty(this, name, () => {
          if (name === 'getToken') announceClient();
          this.#renderSoon();
        });
      }
      for (const name of ATTRIBUTES) mirrorAttribute(this, name);
      // A page may have set it before this script ran.
      const { open } = this;
      if (Object.hasOwn(this, 'open') && Reflect.deleteProperty(this, 'open')) this.open = open;
    }

    get open(): boolean {
      return this.hasAttribute('open');
    }

    set open(open: boolean) {
      this.toggleAttribute('open', Boolean(open));
    }

    get client(): TurnpikeChatElement['client'] {
      return this.#canFetchToken || this.getAttribute('token') ? this.#assistant?.client : undefined;
    }

    get #storage(): TabStorage {
      return new TabStorage(this.id);
    }

    /** Whether a token can be asked for. */
    get #canFetchToken(): boolean {
      return Boolean(this.getToken || this.getAttribute('session'));
    }

    async send(text: string): Promise<void> {
      this.open = true;
      const assistant = this.#assistant;
      // The page may have just given another visitor's token, and the message is then theirs.
      await assistant?.connect();
      await assistant?.send(text);
    }

    override focus(): void {
      this.open = this.#focusPending = true;
      this.#renderSoon();
    }

    readonly #takesFocus = () => {
      const pending = this.#focusPending;
      this.#focusPending = false;
      return pending;
    };

    reset(): void {
      this.#assistant?.client.signOut();
      this.#restart();
    }

    connectedCallback(): void {
      if (noticeSignInReply() || this.#storage.read().open) this.open = true;
      document.addEventListener('visibilitychange', this.#checkVisitor);
      this.#restart();
    }

    disconnectedCallback(): void {
      document.removeEventListener('visibilitychange', this.#checkVisitor);
      this.#restart();
    }

    attributeChangedCallback(name: string, previous: string | null, value: string | null): void {
      const assistant = this.#assistant;
      if (!assistant || previous === value) return;
      if (name === 'open') this.#storage.write({ open: this.open });
      if (name === 'origin') this.#restart();
      if (name === 'token' || name === 'session') {
        if (!value) this.reset();
        else if (!assistant.config) this.#restart();
        else void assistant.renew(name === 'token' ? value : undefined);
      }
      this.#renderSoon();
    }

    /** Someone else may have signed in, in another tab. */
    readonly #checkVisitor = () => {
      const assistant = this.#assistant;
      if (!document.hidden && this.#canFetchToken && (assistant?.config || assistant?.error)) void assistant.renew();
    };

    #restart(): void {
      const draft = this.#assistant?.config ? '' : this.#assistant?.draft;
      // The next instance gets this draft by hand, and must not find it in the storage as well.
      if (draft) this.#assistant?.setDraft('');
      this.#assistant?.close();
      render(null, this.#root);
      this.#assistant = this.isConnected ? this.#newAssistant() : undefined;
      if (draft) this.#assistant?.setDraft(draft);
      this.#renderSoon();
      announceClient();
    }

    #newAssistant(): Assistant {
      const client = createClient({
        origin: this.getAttribute('origin') || defaultOrigin(),
        token: this.getAttribute('token') || undefined,
        getToken: () => {
          const session = this.getAttribute('session');
          return this.getToken?.() ?? (session ? fetchSessionToken(session) : '');
        },
      });
      const element = this;
      const options = {
        questions: true,
        get context() {
          return element.context;
        },
        get tools() {
          return element.tools;
        },
        get webMcp() {
          return element.webMcp;
        },
      };
      const assistant = new Assistant(client, options, this.#storage, {
        onChange: () => this.#renderSoon(),
        onTurnEnd: (detail) => emit(this, 'turnpike-turn-end', detail),
      });
      assistant.chat.onEvent((event) => {
        if (event.type !== 'tool.result') return;
        const { toolCallId, toolName, status, output } = event;
        emit(this, 'turnpike-tool-result', {
          chatId: assistant.chat.state.chatId,
          toolCallId,
          toolName,
          status,
          output,
        });
      });
      return assistant;
    }

    #renderSoon(): void {
      if (this.#renderPending) return;
      this.#renderPending = true;
      requestAnimationFrame(() => {
        this.#renderPending = false;
        const assistant = this.#assistant;
        if (!assistant) return;
        const inline = this.getAttribute('mode') === 'inline';
        // Connect only once the panel is visible, so that a closed launcher mints no token.
        if ((inline || this.open) && this.client) void assistant.connect();
        render(
          <Frame
            key={assistant.visitorGeneration}
            element={this}
            assistant={assistant}
            inline={inline}
            takesFocus={this.#takesFocus}
          />,
          this.#root,
        );
      });
    }
  }

  customElements.define('turnpike-chat', TurnpikeChat);
}
