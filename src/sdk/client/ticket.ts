import { browser, withStorage } from './storage.ts';

/** `randomUUID` is missing from pages served over plain http. */
export function randomId(prefix: string): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return `${prefix}_${Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('')}`;
}

/**
 * A single-use right to run one turn's frontend calls, held by the tab that started the turn.
 * It is kept in `sessionStorage` to survive a reload. A duplicated tab copies that storage, so a ticket is valid only
 * while its key is also in `localStorage`, which all tabs share.
 */
export class Ticket {
  readonly #key: string;
  /** Holds the ticket when storage is unavailable. */
  #inMemory: string | undefined;

  constructor(chatId: string) {
    this.#key = `turnpike:turn:${chatId}`;
  }

  /** `after` is the id of the message that the turn's answer will follow. */
  issue(after: string): void {
    this.spend();
    const stored = withStorage(({ localStorage, sessionStorage }) => {
      const sharedKey = randomId('turnpike:ticket');
      sessionStorage.setItem(this.#key, sharedKey);
      localStorage.setItem(sharedKey, after);
      return true;
    });
    if (!stored) this.#inMemory = after;
  }

  /** Uses up the ticket and returns the id given to `issue`. Undefined if it was already spent. */
  spend(): string | undefined {
    const inMemory = this.#inMemory;
    this.#inMemory = undefined;
    const stored = withStorage(({ localStorage, sessionStorage }) => {
      const sharedKey = sessionStorage.getItem(this.#key) ?? this.#key;
      const after = localStorage.getItem(sharedKey);
      localStorage.removeItem(sharedKey);
      sessionStorage.removeItem(this.#key);
      return after;
    });
    return stored ?? inMemory;
  }

  /** Runs `work` under a lock that all tabs share. */
  withLock<Value>(signal: AbortSignal, work: () => Promise<Value>): Promise<Value> {
    return browser?.navigator.locks?.request(this.#key, { signal }, work) ?? work();
  }
}
