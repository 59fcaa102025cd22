import { createParser } from 'eventsource-parser';
import type { Decision } from '../../protocol/approvals.ts';
import type { ChatDetail } from '../../protocol/histories.ts';
import { asClientError, ClientError, connectionLost, isTransient } from './errors.ts';
import type { Reply } from './exchange.ts';
import { applyEvent, type ChatEvent, fromHistory, withCall } from './messages.ts';
import type { Session } from './session.ts';
import { type ChatState, emptyChat } from './state.ts';
import { nextTask, sleep } from './waiting.ts';

const RECONNECT_DELAYS_MS = [250, 500, 1000, 2000, 4000, 8000, 15_000, 15_000, 15_000];
const POLL_MS = 1000;
const SLICE_CHARS = 32_768;

export interface Observer {
  onState(state: ChatState): void;
  onEvent(event: ChatEvent): void;
}

export const historyPath = (chatId: string): string => `/sveda/chat-histories/${encodeURIComponent(chatId)}`;

export const streamPath = (chatId: string): string => `/sveda/stream/${encodeURIComponent(chatId)}`;

/** Mirrors the server's state of one chat, from its history and event streams. It never starts a turn. */
export class Feed {
  state: ChatState;
  /** Decisions that the server has not confirmed yet. They are applied again after the history is reloaded. */
  readonly deciding = new Map<string, Decision>();
  readonly #session: Session;
  readonly #signal: AbortSignal;
  readonly #observer: Observer;
  /** Set while a stream is unfinished. */
  #lastEventId: string | undefined;
  #failures = 0;

  constructor(session: Session, chatId: string, signal: AbortSignal, observer: Observer) {
    this.state = emptyChat(chatId);
    this.#session = session;
    this.#signal = signal;
    this.#observer = observer;
  }

  update(changes: Partial<ChatState> = {}): void {
    this.state = { ...this.state, ...changes };
    if (!this.#signal.aborted) this.#observer.onState(this.state);
  }

  /** Applies an event to the state. Subscribers see the result at the next `update`. */
  take(event: ChatEvent): void {
    const state = { ...this.state, messages: applyEvent(this.state.messages, event) };
    if (event.type === 'chat.title') state.title = event.title;
    if (event.type === 'error') state.error = new ClientError(event.code, event.message);
    if (event.type === 'notice' && !state.notices.some(({ message }) => message === event.message)) {
      state.notices = [...state.notices, { code: event.code, message: event.message }];
    }
    this.state = state;
    if (!this.#signal.aborted) this.#observer.onEvent(event);
  }

  markDeciding(decisions: Iterable<[string, Decision | undefined]>): void {
    let { messages } = this.state;
    for (const [id, deciding] of decisions) {
      if (deciding) this.deciding.set(id, deciding);
      else this.deciding.delete(id);
      messages = withCall(messages, id, (call) => ({ ...call, deciding }));
    }
    this.update({ messages });
  }

  /** Undefined if the chat is not stored. */
  readHistory(): Promise<ChatDetail | undefined> {
    return this.#session.json<{ history: ChatDetail }>(historyPath(this.state.chatId), { signal: this.#signal }).then(
      ({ history }) => history,
      (error) => (error instanceof ClientError && error.code === 'not_found' ? undefined : Promise.reject(error)),
    );
  }

  /** Asks the server to stop the turn. If it cannot be reached, the request stays pending. */
  async sendStop(): Promise<void> {
    try {
      await this.#session.json(`${streamPath(this.state.chatId)}/stop`, { method: 'POST', signal: this.#signal });
    } catch (error) {
      if (isTransient(error)) this.update({ stopPending: true });
      // A chat that is not stored yet is stopped again once its first request has been taken.
      if (asClientError(error).code !== 'not_found') throw error;
    }
    if (this.state.stopPending) this.update({ stopPending: undefined, error: undefined });
  }

  show(history: ChatDetail | undefined): void {
    const messages = fromHistory(history?.messages ?? [], this.state.messages);
    this.state = { ...this.state, title: history?.title ?? '', messages, loaded: true };
    this.markDeciding([...this.deciding]);
  }

  /** Reads a turn to its end. `reload` loads the history first, for a request that has changed the stored chat. */
  async follow(reply: Reply, { reload = false, onEvent = (_event: ChatEvent) => {} } = {}): Promise<void> {
    this.#lastEventId = undefined;
    this.#failures = 0;
    try {
      if (reload) await this.#load();
      await this.#read(reply, onEvent);
    } catch (error) {
      await this.reconnect(error);
    }
  }

  /** Catches up after a transient failure. Throws any other. */
  async reconnect(failure: unknown): Promise<void> {
    await this.#backOff(failure);
    await this.catchUp();
  }

  /** Rejoins any running turn, then loads the stored chat. */
  async catchUp(): Promise<void> {
    for (;;) {
      try {
        if (this.state.stopPending) await this.sendStop();
        // Open the stream before loading the history, so that the history is never older than the streamed turn.
        const resumes = this.#lastEventId;
        const reply = await this.#session.request(streamPath(this.state.chatId), {
          headers: resumes ? { 'last-event-id': resumes } : {},
          signal: this.#signal,
        });
        if (reply.status !== 204) {
          if (!resumes) await this.#load();
          this.update({ status: 'running' });
          await this.#read(reply);
          continue;
        }
        this.#lastEventId = undefined;
        const running = await this.#load();
        this.#failures = 0;
        if (this.state.status === 'reconnecting' || running) this.update({ status: 'running' });
        if (!running) return;
        // Another replica is running the turn, or died while running it.
        await sleep(POLL_MS, this.#signal);
      } catch (error) {
        await this.#backOff(error);
      }
    }
  }

  async #backOff(error: unknown): Promise<void> {
    const delayMs = (this.#session.options.reconnectDelaysMs ?? RECONNECT_DELAYS_MS)[this.#failures++];
    if (!isTransient(error) || delayMs === undefined) {
      this.#failures = 0;
      throw error;
    }
    this.update({ status: 'reconnecting' });
    // Jitter keeps visitors from all reconnecting at the same instant after a restart.
    await sleep(Math.max(delayMs * (0.75 + Math.random() / 2), (error.retryAfterSeconds ?? 0) * 1000), this.#signal);
  }

  /** Loads the history into the state. Returns whether a turn is running. */
  async #load(): Promise<boolean> {
    const history = await this.readHistory();
    this.show(history);
    return history?.running ?? false;
  }

  async #read({ chunks }: Reply, onEvent?: (event: ChatEvent) => void): Promise<void> {
    let ended = false;
    const parser = createParser({
      onEvent: ({ id, data }) => {
        ended = data === '[DONE]';
        this.#lastEventId = id;
        if (ended) return;
        const event = JSON.parse(data);
        onEvent?.(event);
        this.take(event);
      },
    });
    let sincePause = 0;
    for await (const chunk of chunks) {
      this.#failures = 0;
      const before = this.state;
      for (let at = 0; at < chunk.length; at += SLICE_CHARS) {
        const slice = chunk.slice(at, at + SLICE_CHARS);
        parser.feed(slice);
        // A rejoined turn arrives all at once, so yield between slices to keep the page responsive.
        sincePause += slice.length;
        if (sincePause >= SLICE_CHARS) {
          sincePause = 0;
          await nextTask();
        }
        this.#signal.throwIfAborted();
      }
      // Showing each slice would draw a rejoined answer over and over as it grows.
      if (this.state !== before) this.update();
    }
    if (!ended) throw connectionLost();
    this.#lastEventId = undefined;
  }
}
