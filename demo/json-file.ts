import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { TurnpikeError } from 'turnpike';

/** The demo's database: one JSON value in a file. */
export class JsonFile<T> {
  readonly #path: string;

  constructor(path: string, initial: T) {
    this.#path = path;
    this.#write(existsSync(path) ? this.read() : initial);
  }

  read(): T {
    try {
      // Some editors start a file with a byte order mark, which `trim` removes.
      return JSON.parse(readFileSync(this.#path, 'utf8').trim());
    } catch (cause) {
      const message = `${this.#path} cannot be read as JSON. Mend it, or delete its folder to start afresh.`;
      throw new TurnpikeError('invalid_setting', message, { cause });
    }
  }

  /** The change is on disk when this returns. If `change` throws, nothing has changed. */
  update<Result>(change: (draft: T) => Result): Result {
    const draft = this.read();
    const result = change(draft);
    this.#write(draft);
    return result;
  }

  #write(value: T): void {
    writeFileSync(`${this.#path}.draft`, JSON.stringify(value, null, 2), { mode: 0o600, flush: true });
    renameSync(`${this.#path}.draft`, this.#path);
  }
}
