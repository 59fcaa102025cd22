import { asClientError } from '../../src/sdk/client/errors.ts';
import type { Chat, ChatOptions, ChatState, Client, ClientError, Config } from '../../src/sdk/client/index.ts';
import { askingIn, type FilePart, filesOf, type ToolPart, textOf } from '../../src/sdk/client/index.ts';
import { visitorKeyOf } from '../../src/sdk/client/session.ts';
import type { TurnEndDetail } from './api.ts';
import { Attachments } from './attachments.ts';
import { Draft } from './draft.ts';
import { syncWithOtherTabs } from './other-tabs.ts';
import { keepPendingStop } from './pending-stop.ts';
import type { TabState, TabStorage } from './tab-storage.ts';

interface Listeners {
  onChange(): void;
  onTurnEnd(detail: TurnEndDetail): void;
}

export const needsVisitor = ({ status, messages }: ChatState): boolean =>
  status === 'waiting' || askingIn(messages).length > 0;

export const isBusy = ({ status }: ChatState): boolean => status === 'running' || status === 'reconnecting';

function nextState(chat: Chat): Promise<void> {
  return new Promise((resolve) => {
    const unsubscribe = chat.subscribe(() => resolve(unsubscribe()));
  });
}

/** The element's state, apart from rendering: the visitor, their chat and their draft. */
export class Assistant {
  readonly client: Client;
  readonly chat: Chat;
  readonly attachments: Attachments;
  /** Set once the server has said who the visitor is. */
  config: Config | undefined;
  /** A message was kept in the field, because its chat came back with something that the visitor has not seen. */
  draftHeld = false;
  /** The latest turn to have ended in the chat on screen. */
  ended: ChatState | undefined;
  /** Incremented when the visitor changes, so that views discard their state. */
  visitorGeneration = 0;
  /** The files of the messages sent in this chat, by message id. The history has only their names. */
  readonly sentFiles = new Map<string, FilePart[]>();
  /** The calls whose rows are unticked. A reload or a failed request must not tick them again. */
  unticked = new Set<string>();
  /** How the sign-in to a connector ended, if this page was loaded to finish one. */
  signIn: { connector?: Awaited<ReturnType<Client['connectors']['resume']>>; error?: ClientError } | undefined;
  readonly #draft: Draft;
  readonly #storage: TabStorage;
  readonly #listeners: Listeners;
  #failure: ClientError | undefined;
  #connecting: Promise<void> | undefined;
  #state: ChatState;
  #edit: TabState['edit'];
  readonly #closing = new AbortController();
  readonly #tellOtherTabs: () => void;

  constructor(client: Client, options: ChatOptions, storage: TabStorage, listeners: Listeners) {
    this.client = client;
    this.#storage = storage;
    this.#listeners = listeners;
    this.attachments = new Attachments(client, () => this.#onChange());
    this.#draft = new Draft(this.attachments, storage);
    client.onVisitorChange(() => this.#dropVisitor());
    this.chat = client.chat(options);
    this.#state = this.chat.state;
    this.#tellOtherTabs = syncWithOtherTabs(this.chat, this.#closing.signal);
    this.chat.subscribe((state) => this.#onChatState(state));
    keepPendingStop(this.chat, storage);
  }

  get draft(): string {
    return this.#draft.text;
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
    this.#draft.text = draft;
    this.#onChange();
  }

  /** What was typed into a sent message's editor before a reload, or before another chat was shown. */
  editOf(messageId: string): string | undefined {
    const edit = this.#edit;
    return edit?.messageId === messageId && edit.chatId === this.chat.state.chatId ? edit.text : undefined;
  }

  setEdit(messageId: string, text?: string): void {
    if (text === undefined && this.editOf(messageId) === undefined) return;
    this.#edit = text === undefined ? undefined : { chatId: this.chat.state.chatId, messageId, text };
    this.#storage.write({ edit: this.#edit });
  }

  setModel(model: string | undefined): void {
    this.chat.options.model = model;
    this.#storage.write({ model });
    this.#listeners.onChange();
  }

  tick(calls: ToolPart[], ticked: boolean): void {
    for (const { toolCallId } of calls) this.unticked[ticked ? 'delete' : 'add'](toolCallId);
    this.#storage.write({ unticked: [...this.unticked] });
  }

  /** Shows a stored chat, or a new one. If it turns out to have no messages, `prompt` goes into an empty field. */
  async open(chatId?: string, prompt?: string): Promise<void> {
    await this.chat.open(chatId);
    const { state } = this.chat;
    if (prompt && state.chatId === chatId && state.loaded && !state.messages[0] && !this.draft) this.setDraft(prompt);
  }

  /** Sends a message that was not typed into the field, such as a suggestion. */
  async send(text: string): Promise<void> {
    if (!text.trim()) return;
    const { visitorGeneration } = this;
    if (this.#isReady || (await this.#bringChatBack())) return this.#sendToChat(text);
    // What one visitor wrote never passes to another.
    if (visitorGeneration === this.visitorGeneration) this.#draft.putBack(text);
    this.#onChange();
  }

  get hasDraft(): boolean {
    return this.draft.trim() !== '' || this.attachments.count > 0;
  }

  /** While reconnecting, a sent message would be queued out of sight, so it stays in the composer. */
  get canSendDraft(): boolean {
    return this.hasDraft && this.chat.state.status !== 'reconnecting';
  }

  /** The message stays in the field, where a reload finds it, until the chat can take it. */
  async sendDraft(): Promise<void> {
    if (!this.canSendDraft || (!this.#isReady && !(await this.#bringChatBack()))) return;
    const { chatId } = this.chat.state;
    const ready = this.attachments.reading.length === 0 || (await this.attachments.finish());
    if (!ready || !this.canSendDraft || chatId !== this.chat.state.chatId || this.attachments.holdMessage()) return;
    const { draft } = this;
    this.#draft.text = '';
    return this.#sendToChat(draft, this.attachments.take());
  }

  async rate(...feedback: Parameters<Chat['rate']>): Promise<void> {
    await this.chat.rate(...feedback);
    this.#tellOtherTabs();
  }

  retry(): Promise<void> {
    if (this.#failure) return this.#connectAgain();
    return this.chat.state.unsentFiles && this.hasDraft ? this.sendDraft() : this.chat.retry();
  }

  /** Disconnects, but keeps the tab's storage for the next instance. */
  close(): void {
    this.#closing.abort();
    this.chat.close();
  }

  get #closed(): boolean {
    return this.#closing.signal.aborted;
  }

  #onChange(): void {
    if (!this.#closed) this.#draft.save();
    this.#listeners.onChange();
  }

  #sendToChat(...message: Parameters<Chat['send']>): Promise<void> {
    this.draftHeld = false;
    return this.chat.send(...message);
  }

  get #isChatShown(): boolean {
    return Boolean(this.config) && this.chat.state.loaded;
  }

  get #isReady(): boolean {
    return this.#isChatShown && !this.#failure;
  }

  /** Connects, and shows the visitor's chat. False if that fails, or if they should read it before a message goes in. */
  async #bringChatBack(): Promise<boolean> {
    const { chat, visitorGeneration, error } = this;
    const wasShown = this.#isChatShown;
    await this.#connectAgain();
    if (this.#failure || this.#closed) return false;
    const { chatId, loaded, status } = chat.state;
    if (!loaded && status === 'idle') void chat.open(chatId);
    while (chat.state.status === 'loading' && !this.#closed) await nextState(chat);
    const { state } = chat;
    if (visitorGeneration !== this.visitorGeneration || state.chatId !== chatId || !state.loaded) return false;
    this.draftHeld = !wasShown && (error ? state.messages.length > 0 : needsVisitor(state));
    this.#onChange();
    return !this.draftHeld;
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
      this.attachments.maxFiles = config.max_files ?? this.attachments.maxFiles;
      this.#failure = undefined;
      if (isNew) this.#restore(config);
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

  #restore(config: Config): void {
    const visitor = visitorKeyOf(config);
    if ((this.#storage.read().visitor ?? visitor) !== visitor) this.#forgetVisitor();
    const { chatId, model, unticked, edit } = this.#storage.read();
    this.#edit = edit;
    this.unticked = new Set(unticked);
    this.#storage.write({ visitor });
    this.setModel(config.models.find(({ id }) => id === model)?.id);
    void this.chat.open(chatId);
    void this.#finishSignIn();
  }

  async #finishSignIn(): Promise<void> {
    this.signIn = await this.client.connectors.resume().then(
      (connector) => connector && { connector },
      (cause) => ({ error: asClientError(cause) }),
    );
    if (this.signIn) this.#listeners.onChange();
  }

  #onChatState(state: ChatState): void {
    const previous = this.#state;
    this.#state = state;
    const sameChat = state.chatId === previous.chatId;
    const last = state.messages.at(-1);
    if (!sameChat) {
      this.ended = undefined;
      this.draftHeld = false;
      this.sentFiles.clear();
    }
    for (const message of state.sending) this.sentFiles.set(message.id, filesOf(message));
    if (this.config && (!sameChat || state.status !== previous.status || last?.id !== previous.messages.at(-1)?.id)) {
      const chatId = last || state.status !== 'idle' || state.error ? state.chatId : undefined;
      this.#storage.write({ chatId });
    }
    if (isBusy(state)) this.signIn = undefined;
    if (this.config) this.#draft.follow(state, previous);
    if (sameChat && isBusy(previous) && !isBusy(state) && !state.unsentFiles) {
      this.ended = state;
      this.#tellOtherTabs();
      const text = last?.role === 'assistant' ? textOf(last) : '';
      this.#listeners.onTurnEnd({
        chatId: state.chatId,
        text,
        waiting: state.status === 'waiting',
        error: state.error,
      });
    }
    this.#onChange();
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
    this.#forgetVisitor();
    this.#listeners.onChange();
  }

  #forgetVisitor(): void {
    this.#draft.forgetHidden();
    this.#storage.forgetVisitor();
  }

  #clearScreen(): void {
    this.config = this.chat.options.model = this.signIn = undefined;
    this.#draft.hide();
    this.visitorGeneration++;
  }
}
