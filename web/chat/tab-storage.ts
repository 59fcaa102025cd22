import { withStorage } from '../../src/sdk/client/storage.ts';

export interface TabState {
  /** Whose chat and draft these are. */
  visitor?: string;
  chatId?: string;
  draft?: string;
  /** A message that the server may not have yet. */
  sending?: string;
  model?: string;
  open?: boolean;
}

/** The state that survives a reload, in `sessionStorage`. It never holds a token or a transcript. */
export class TabStorage {
  readonly #key: string;

  constructor(elementId: string) {
    this.#key = `turnpike:chat:${elementId}`;
  }

  read(): TabState {
    return withStorage(({ sessionStorage }) => JSON.parse(sessionStorage.getItem(this.#key) ?? '{}')) ?? {};
  }

  write(changes: TabState): void {
    withStorage(({ sessionStorage }) =>
      sessionStorage.setItem(this.#key, JSON.stringify({ ...this.read(), ...changes })),
    );
  }

  forgetVisitor(): void {
    this.write({ visitor: undefined, chatId: undefined, draft: undefined, sending: undefined, model: undefined });
  }
}
