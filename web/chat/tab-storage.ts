import type { FilePart } from '../../src/sdk/client/index.ts';
import { withStorage } from '../../src/sdk/client/storage.ts';

/** A file by its name, with its content if that is at hand. */
export interface KeptFile {
  name: string;
  part?: FilePart;
}

/** What a visitor wrote and the server may not have: a message on its way, which has an `id`, or a draft. */
export interface Unsent {
  id?: string;
  text: string;
  files: readonly KeptFile[];
}

export interface TabState {
  /** Whose chat and unsent messages these are. */
  visitor?: string;
  chatId?: string;
  unsent?: Unsent[];
  /** The field's text in a tab that version 0.1 last wrote to. */
  draft?: string;
  /** The ids of the calls whose rows are unticked on a batch card. */
  unticked?: string[];
  /** The new text of a sent message, while its editor is open. */
  edit?: { chatId: string; messageId: string; text: string };
  /** The id of the message whose answer was stopped while the server could not be reached. */
  stopping?: string;
  model?: string;
  open?: boolean;
}

/** A page has about five million characters of storage, and most of them are left to the host. */
const MAX_FILE_CHARS = 2_000_000;

/** The state that survives a reload, in `sessionStorage`. It never holds a token or a transcript. */
export class TabStorage {
  readonly #key: string;
  /** The files' contents have a key of their own, so that typing does not write them again. */
  readonly #filesKey: string;
  #storedParts: (FilePart | undefined)[] | undefined;

  constructor(elementId: string) {
    this.#key = `turnpike:chat:${elementId}`;
    this.#filesKey = `turnpike:files:${elementId}`;
  }

  read(): TabState {
    return withStorage(({ sessionStorage }) => JSON.parse(sessionStorage.getItem(this.#key) ?? '{}')) ?? {};
  }

  write(changes: TabState): void {
    withStorage(({ sessionStorage }) =>
      sessionStorage.setItem(this.#key, JSON.stringify({ ...this.read(), ...changes })),
    );
  }

  readUnsent(): Unsent[] {
    const parts = withStorage(({ sessionStorage }) => JSON.parse(sessionStorage.getItem(this.#filesKey) ?? '[]')) ?? [];
    const { draft = '', unsent = [{ text: draft, files: [] }] } = this.read();
    return unsent.map((message) => ({
      ...message,
      files: message.files.map(({ name }) => ({ name, part: parts.shift() ?? undefined })),
    }));
  }

  /** A file that does not fit is kept by name alone. */
  writeUnsent(messages: readonly Unsent[]): void {
    const parts = messages.flatMap(({ files }) => files.map(({ part }) => part));
    const stored = this.#storedParts;
    const unsent = messages.map((message) => ({ ...message, files: message.files.map(({ name }) => ({ name })) }));
    this.write({ unsent, draft: undefined });
    if (stored?.length === parts.length && parts.every((part, index) => part === stored[index])) return;
    this.#storedParts = parts;
    let room = MAX_FILE_CHARS;
    const fitting = parts.map((part) => {
      const json = JSON.stringify(part ?? null);
      if (json.length > room) return 'null';
      room -= json.length;
      return json;
    });
    withStorage(({ sessionStorage }) => {
      // If the storage is full, the earlier contents must not stay behind under the new names.
      sessionStorage.removeItem(this.#filesKey);
      if (parts.length > 0) sessionStorage.setItem(this.#filesKey, `[${fitting.join()}]`);
    });
  }

  forgetVisitor(): void {
    this.write({
      visitor: undefined,
      chatId: undefined,
      unticked: undefined,
      edit: undefined,
      stopping: undefined,
      model: undefined,
    });
    this.writeUnsent([]);
  }
}
