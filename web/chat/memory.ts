import { withStorage } from '../../src/sdk/client/storage.ts';

export interface Remembered {
  /** Whose chat and draft these are. */
  visitor?: string;
  chatId?: string;
  draft?: string;
  /** A message that the server may not have yet. */
  sending?: string;
  model?: string;
  open?: boolean;
}

/** What a tab keeps over a reload. Never a token or a transcript. */
export class Memory {
  readonly #key: string;

  constructor(elementId: string) {
    this.#key = `turnpike:chat:${elementId}`;
  }

  read(): Remembered {
    return withStorage(({ sessionStorage }) => JSON.parse(sessionStorage.getItem(this.#key) ?? '{}')) ?? {};
  }

  write(changes: Remembered): void {
    withStorage(({ sessionStorage }) =>
      sessionStorage.setItem(this.#key, JSON.stringify({ ...this.read(), ...changes })),
    );
  }

  forgetVisitor(): void {
    this.write({ visitor: undefined, chatId: undefined, draft: undefined, sending: undefined, model: undefined });
  }
}
