import { type ChatState, type FilePart, filesOf, type Message, textOf } from '../../src/sdk/client/index.ts';
import type { Attachments } from './attachments.ts';
import type { TabStorage, Unsent } from './tab-storage.ts';

const keptFile = (part: FilePart) => ({ name: part.name, part });

const unsentOf = (message: Message): Unsent => ({
  id: message.id,
  text: textOf(message),
  files: filesOf(message).map(keptFile),
});

/** What the visitor has written and the server has not taken. All of it is stored, and ends up in the chat or the field. */
export class Draft {
  /** The text in the field. */
  text = '';
  readonly #attachments: Attachments;
  readonly #storage: TabStorage;
  /** From before a reload or a sign-out. It stays out of sight until the same visitor is known to be back. */
  #setAside: readonly Unsent[];
  #sending: readonly Message[] = [];

  constructor(attachments: Attachments, storage: TabStorage) {
    this.#attachments = attachments;
    this.#storage = storage;
    this.#setAside = storage.readUnsent();
  }

  get #all(): Unsent[] {
    const inField = { text: this.text, files: this.#attachments.items };
    return [...this.#setAside, ...this.#sending.map(unsentOf), inField].filter(({ text, files }) => text || files[0]);
  }

  save(): void {
    this.#storage.writeUnsent(this.#all);
  }

  /** Puts a message that was not sent before whatever is in the field. */
  putBack(text: string, files: readonly FilePart[] = []): void {
    this.#putBack([{ text, files: files.map(keptFile) }]);
  }

  /** Follows the chat on screen. Call it only while the visitor is known. */
  follow(state: ChatState, previous: ChatState): void {
    // Leaving a chat cancels its requests.
    if (state.chatId !== previous.chatId) this.#putBack(this.#sending.map(unsentOf));
    if (state.unsentFiles && !previous.unsentFiles) this.putBack(state.unsent ?? '', state.unsentFiles);
    this.#sending = state.sending;
    // Only the stored messages can tell whether one that was on its way has arrived.
    const undecided = this.#setAside.filter(({ id }) => id && state.status === 'loading');
    const hasArrived = ({ id }: Unsent) => state.messages.some((message) => message.id === id);
    this.#putBack(this.#setAside.filter((message) => !undecided.includes(message) && !hasArrived(message)));
    this.#setAside = undecided;
  }

  /** Empties the field, and keeps everything for the visitor's return. */
  hide(): void {
    this.#setAside = this.#all;
    this.#sending = [];
    this.text = '';
    this.#attachments.take();
  }

  forgetHidden(): void {
    this.#setAside = [];
  }

  #putBack(messages: readonly Unsent[]): void {
    if (messages.length === 0) return;
    this.#attachments.restore(messages.flatMap(({ files }) => files));
    const texts = messages.map(({ text }) => text).filter((text) => text !== this.text);
    this.text = [...texts, this.text].filter(Boolean).join('\n');
  }
}
