import type { Decision } from '../../protocol/approvals.ts';
import type { Rating } from '../../protocol/histories.ts';
import type { Answer } from '../../protocol/questions.ts';
import type { JsonObject } from '../../util/json.ts';
import { streamPath } from './feed.ts';
import type { ChatEvent, FilePart } from './messages.ts';
import type { Session } from './session.ts';
import type { ChatOptions, ChatState } from './state.ts';
import { Thread } from './thread.ts';
import { randomId } from './ticket.ts';

/** In `content`, a field that is left out takes its default, and one that is null stays empty. */
export interface QuestionAnswer {
  action: Answer['action'];
  content?: JsonObject;
}

function listen<Listener>(listeners: Set<Listener>, listener: Listener): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** An error thrown by a listener is reported as uncaught, and does not break the turn. */
function notify<Value>(listeners: Set<(value: Value) => void>, value: Value): void {
  for (const listener of listeners) {
    try {
      listener(value);
    } catch (error) {
      queueMicrotask(() => {
        throw error;
      });
    }
  }
}

/**
 * The chat that is on screen. Its methods resolve when the turn ends or pauses at an approval card.
 * Apart from `answer` and `rate`, they never reject: what went wrong is in `state.error`. When the visitor changes, it starts empty.
 */
export class Chat {
  readonly options: ChatOptions;
  readonly #session: Session;
  readonly #stateListeners = new Set<(state: ChatState) => void>();
  readonly #eventListeners = new Set<(event: ChatEvent) => void>();
  readonly #startOver = () => void this.open();
  #thread: Thread;

  constructor(session: Session, options: ChatOptions) {
    this.options = options;
    this.#session = session;
    this.#thread = this.#newThread();
    session.onVisitorChange.add(this.#startOver);
  }

  get state(): ChatState {
    return this.#thread.feed.state;
  }

  /** Calls `listener` with each new state. Returns a function that unsubscribes. */
  readonly subscribe = (listener: (state: ChatState) => void): (() => void) => listen(this.#stateListeners, listener);

  /** Calls `listener` with each event of a turn, and with a `tool.result` for each frontend call. */
  onEvent(listener: (event: ChatEvent) => void): () => void {
    return listen(this.#eventListeners, listener);
  }

  /** Shows a stored chat and rejoins its turn, if one is running. With no id, starts a new chat. */
  async open(chatId?: string): Promise<void> {
    this.#thread.close();
    this.#thread = this.#newThread(chatId);
    if (chatId) await this.#thread.load();
    else this.#thread.feed.update();
  }

  /** Stops the answer under way, if there is one, and sends a message. Blank text without files is ignored. */
  async send(text: string, files: readonly FilePart[] = []): Promise<void> {
    if (text.trim() || files.length > 0) await this.#thread.send(text.trim(), files);
  }

  /** Decides one card, or several in the same way. During a turn, the decision is sent once the turn has ended. */
  decide(toolCallIds: string | readonly string[], decision: Decision): Promise<void>;
  /** Decides several cards in one request, each in its own way. The keys are the calls' ids. */
  decide(decisions: ReadonlyMap<string, Decision>): Promise<void>;
  decide(cards: string | readonly string[] | ReadonlyMap<string, Decision>, decision?: Decision): Promise<void> {
    if (cards instanceof Map) return this.#thread.decide([...cards]);
    return this.#thread.decide([cards].flat().map((id) => [id, decision] as [string, Decision]));
  }

  /** Answers a call's `question`. Rejects with a `ClientError` if the answer does not fit, or comes too late. */
  async answer(questionId: string, body: QuestionAnswer): Promise<void> {
    const path = `${streamPath(this.state.chatId)}/questions/${encodeURIComponent(questionId)}`;
    await this.#session.json(path, { method: 'POST', body });
  }

  /** Rates an answer, in place of any earlier rating and comment. Null takes them back. Rejects with a `ClientError`. */
  async rate(messageId: string, rating: Rating | null, comment?: string): Promise<void> {
    const { feed } = this.#thread;
    const body = { chatId: feed.state.chatId, messageId, rating, comment };
    await this.#session.json('/sveda/feedback', { method: 'POST', body });
    const feedback = rating ? { rating, comment: comment?.trim() || null } : undefined;
    feed.update({
      messages: feed.state.messages.map((message) => (message.id === messageId ? { ...message, feedback } : message)),
    });
  }

  stop(): Promise<void> {
    return this.#thread.stop();
  }

  /** Resends an unsent message, continues an interrupted answer, or else regenerates the latest answer. */
  retry(): Promise<void> {
    return this.#thread.retry();
  }

  /** Changes the text of one of the visitor's messages, drops what came after it, and has it answered again. */
  async edit(messageId: string, text: string): Promise<void> {
    if (text.trim()) await this.#thread.edit(messageId, text.trim());
  }

  /** Shows what has happened to the chat elsewhere, such as in another tab. It does nothing during a turn. */
  refresh(): Promise<void> {
    return this.#thread.refresh();
  }

  /** Disconnects permanently. A running turn continues on the server. */
  close(): void {
    this.#session.onVisitorChange.delete(this.#startOver);
    this.#thread.close();
  }

  #newThread(chatId = randomId('chat')): Thread {
    return new Thread(this.#session, chatId, this.options, {
      onState: (state) => notify(this.#stateListeners, state),
      onEvent: (event) => notify(this.#eventListeners, event),
    });
  }
}
