import { browser, withStorage } from './storage.ts';

/** `randomUUID` is missing from pages served over plain http. */
export function randomId(prefix: string): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return `${prefix}_${Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('')}`;
}

/**
 * The right to run the frontend calls of one turn, which belongs to the tab that started it and can be spent once.
 * The tab's storage carries it over a reload. A duplicated tab gets a copy of that storage, so the ticket counts only
 * while its stub is in the storage that all tabs share.
 */
export class Ticket {
  readonly #key: string;
  /** Holds the ticket where storage cannot. */
  #unstored: string | undefined;

  constructor(chatId: string) {
    this.#key = `turnpike:turn:${chatId}`;
  }

  /** `after` is the id of the message that the turn's answer will follow. */
  issue(after: string): void {
    this.spend();
    const stored = withStorage(({ localStorage, sessionStorage }) => {
      const stub = randomId('turnpike:ticket');
      sessionStorage.setItem(this.#key, stub);
      localStorage.setItem(stub, after);
      return true;
    });
    if (!stored) this.#unstored = after;
  }

  /** What `issue` was given, the first time only. */
  spend(): string | undefined {
    const unstored = this.#unstored;
    this.#unstored = undefined;
    const stored = withStorage(({ localStorage, sessionStorage }) => {
      const stub = sessionStorage.getItem(this.#key) ?? this.#key;
      const after = localStorage.getItem(stub);
      localStorage.removeItem(stub);
      sessionStorage.removeItem(this.#key);
      return after;
    });
    return stored ?? unstored;
  }

  /** Tabs take turns at `work`. */
  inTurn<Value>(signal: AbortSignal, work: () => Promise<Value>): Promise<Value> {
    return browser?.navigator.locks?.request(this.#key, { signal }, work) ?? work();
  }
}
