import { asClientError } from '../../src/sdk/client/errors.ts';
import type {
  Chat,
  ChatOptions,
  ChatState,
  Client,
  ClientError,
  Config,
  FilePart,
} from '../../src/sdk/client/index.ts';
import { askingIn, textOf } from '../../src/sdk/client/index.ts';
import { visitorKeyOf } from '../../src/sdk/client/session.ts';
import type { TurnEndDetail } from './api.ts';
import { Attachments } from './attachments.ts';
import type { TabStorage } from './tab-storage.ts';

interface Listeners {
  onChange(): void;
  onTurnEnd(detail: TurnEndDetail): void;
}

export const needsVisitor = ({ status, messages }: ChatState): boolean =>
  status === 'waiting' || askingIn(messages).length > 0;

export const isBusy = ({ status }: ChatState): boolean => status === 'running' || status === 'reconnecting';

/** The element's state, apart from rendering: the visitor, their chat and their draft. */
export class Assistant {
  readonly client: Client;
  readonly chat: Chat;
  readonly attachments: Attachments;
  /** Set once the server has said who the visitor is. */
  config: Config | undefined;
  draft = '';
  /** The latest turn to have ended in the chat on screen. */
  ended: ChatState | undefined;
  /** Incremented when the visitor changes, so that views discard their state. */
  visitorGeneration = 0;
  readonly #storage: TabStorage;
  readonly #listeners: Listeners;
  #failure: ClientError | undefined;
  #connecting: Promise<void> | undefined;
  #state: ChatState;
  #closed = false;

  constructor(client: Client, options: ChatOptions, storage: TabStorage, listeners: Listeners) {
    this.client = client;
    this.#storage = storage;
    this.#listeners = listeners;
    this.attachments = new Attachments(client, listeners.onChange);
    client.onVisitorChange(() => this.#dropVisitor());
    this.chat = client.chat(options);
    this.#state = this.chat.state;
    this.chat.subscribe((state) => this.#onChatState(state));
  }

  get error(): ClientError | undefined {
    return this.#failure ?? this.chat.state.error;
  }

  /** Finds out who the visitor is and brings back their chat, unless that has been done or has failed. */
  connect(): Promise<void> {
    this.#connecting ??= this.#identify(this.client.config());
    return this.#connecting;
  }

  /** Switches to another token, or a fresh one from the host. */
  renew(token?: string): Promise<void> {
    this.#connecting = this.#identify(this.client.renew(token));
    return this.#connecting;
  }

  setDraft(draft: string): void {
    this.draft = draft;
    if (this.config) this.#storage.write({ draft });
    this.#listeners.onChange();
  }

  setModel(model: string | undefined): void {
    this.chat.options.model = model;
    this.#storage.write({ model });
    this.#listeners.onChange();
  }

  async send(text: string, files: readonly FilePart[] = []): Promise<void> {
    if (!text.trim() && files.length === 0) return;
    const { visitorGeneration } = this;
    await this.#connectAgain();
    // What one visitor wrote is never sent as another.
    if (visitorGeneration !== this.visitorGeneration) return;
    if (this.#failure) return this.#restoreDraft(text, files);
    this.#storage.write({ sending: text.trim() });
    await this.chat.send(text, files);
  }

  get hasDraft(): boolean {
    return this.draft.trim() !== '' || this.attachments.hasFiles;
  }

  /** While reconnecting, a sent message would be queued out of sight, so it stays in the composer. */
  get canSendDraft(): boolean {
    return this.hasDraft && this.chat.state.status !== 'reconnecting';
  }

  async sendDraft(): Promise<void> {
    const { chatId } = this.chat.state;
    const ready = this.attachments.reading.length === 0 || (await this.attachments.finish());
    if (!ready || !this.canSendDraft || chatId !== this.chat.state.chatId) return;
    const { draft } = this;
    const files = this.attachments.take();
    this.setDraft('');
    return this.send(draft, files);
  }

  retry(): Promise<void> {
    if (this.#failure) return this.#connectAgain();
    return this.chat.state.unsentFiles && this.hasDraft ? this.sendDraft() : this.chat.retry();
  }

  /** Disconnects, but keeps the tab's storage for the next instance. */
  close(): void {
    this.#closed = true;
    this.chat.close();
  }

  #connectAgain(): Promise<void> {
    if (this.#failure) this.#connecting = this.#failure = undefined;
    this.#listeners.onChange();
    return this.connect();
  }

  async #identify(asking: Promise<Config>): Promise<void> {
    try {
      const config = await asking;
      if (this.#closed) return;
      const isNew = !this.config;
      this.config = config;
      this.#failure = undefined;
      if (isNew) void this.#restore(config);
      else if (this.chat.state.error?.code === 'unauthorized') void this.chat.open(this.chat.state.chatId);
    } catch (cause) {
      const error = asClientError(cause);
      // A renewal that failed for lack of a network is retried by the next request.
      if (error.code === 'visitor_changed' || (this.config && error.code === 'connection_lost')) return;
      console.warn(`<turnpike-chat>: ${error.message}`);
      if (this.config && error.code === 'unauthorized') this.#hideVisitor();
      this.#failure = error;
    }
    this.#listeners.onChange();
  }

  async #restore(config: Config): Promise<void> {
    const visitor = visitorKeyOf(config);
    if (this.#storage.read().visitor !== visitor) this.#storage.forgetVisitor();
    const { chatId, draft, sending, model } = this.#storage.read();
    this.#storage.write({ visitor });
    this.setDraft(this.draft || draft || '');
    this.setModel(config.models.find(({ id }) => id === model)?.id);
    await this.chat.open(chatId);
    const { state } = this.chat;
    const arrived = state.messages.slice(-3).some((message) => textOf(message) === sending);
    if (sending && !this.#closed && state.chatId === chatId && !arrived) this.#restoreDraft(sending);
  }

  #restoreDraft(text: string, files: readonly FilePart[] = []): void {
    this.attachments.restore(files);
    this.setDraft(this.draft.includes(text) ? this.draft : `${text}\n${this.draft}`.trim());
  }

  #onChatState(state: ChatState): void {
    const previous = this.#state;
    this.#state = state;
    const sameChat = state.chatId === previous.chatId;
    const last = state.messages.at(-1);
    if (!sameChat) this.ended = undefined;
    if (this.config && (!sameChat || state.status !== previous.status || last?.id !== previous.messages.at(-1)?.id)) {
      const settled = last?.role === 'assistant' || state.status === 'idle';
      const chatId = last || state.status !== 'idle' || state.error ? state.chatId : undefined;
      this.#storage.write({ chatId, ...(settled && { sending: undefined }) });
    }
    if (state.unsentFiles && !previous.unsentFiles) this.#restoreDraft(state.unsent ?? '', state.unsentFiles);
    if (sameChat && isBusy(previous) && !isBusy(state) && !state.unsentFiles) {
      this.ended = state;
      const text = last?.role === 'assistant' ? textOf(last) : '';
      this.#listeners.onTurnEnd({
        chatId: state.chatId,
        text,
        waiting: state.status === 'waiting',
        error: state.error,
      });
    }
    this.#listeners.onChange();
  }

  /** The visitor may have signed out in another tab. Storage is kept, to restore the chat if the same one returns. */
  #hideVisitor(): void {
    this.#clearScreen();
    void this.chat.open();
  }

  #dropVisitor(): void {
    if (this.#closed) return;
    this.#clearScreen();
    this.#failure = this.#connecting = undefined;
    this.#storage.forgetVisitor();
    this.#listeners.onChange();
  }

  #clearScreen(): void {
    this.config = this.chat.options.model = undefined;
    this.draft = '';
    this.attachments.take();
    this.visitorGeneration++;
  }
}
