import { createInterface, type Interface } from 'node:readline';
import { Writable } from 'node:stream';
import type { Screen } from './screen.ts';

/** Asks the terminal to mark where a paste starts and ends. */
const BRACKETED_PASTE = { on: '\x1b[?2004h', off: '\x1b[?2004l' };

interface ReadOptions {
  signal?: AbortSignal;
  mayBeBlank?: boolean;
}

/** What the visitor enters, from a keyboard or a pipe. */
export class Input {
  readonly interactive = Boolean(process.stdin.isTTY);
  readonly #editing = this.interactive && Boolean(process.stdout.isTTY);
  readonly #screen: Screen;
  readonly #readline: Interface;
  readonly #entries: string[] = [];
  /** The complete lines of a paste. They form one entry with the line that Enter ends. */
  #pasted: string[] = [];
  #pasting = false;
  #prompting = false;
  #closed = false;
  #wake = () => {};

  constructor(screen: Screen, onInterrupt: () => void) {
    this.#screen = screen;
    this.#readline = createInterface({
      input: process.stdin,
      output: this.#echo(),
      terminal: this.#editing,
      crlfDelay: Number.POSITIVE_INFINITY,
    })
      .on('line', (line) => this.#onLine(line))
      .on('SIGINT', onInterrupt)
      .on('close', () => {
        this.#closed = true;
        this.#wake();
      });
    if (!this.#editing) return;
    process.stdout.write(BRACKETED_PASTE.on);
    process.once('exit', () => process.stdout.write(BRACKETED_PASTE.off));
    process.stdin.on('keypress', (_text, { name }) => {
      if (name === 'paste-start' || name === 'paste-end') this.#pasting = name === 'paste-start';
    });
  }

  /** The next entry that is not blank, or undefined at the end of the input or once `signal` aborts. */
  async read(prompt: string, { signal, mayBeBlank }: ReadOptions = {}): Promise<string | undefined> {
    this.#screen.endLine();
    this.#readline.setPrompt(prompt);
    for (;;) {
      const waits = this.#entries.length === 0 && !this.#closed;
      if (waits) await this.#prompt(signal);
      if (signal?.aborted) return undefined;
      const entry = this.#entries.shift()?.trim();
      if (entry && !(waits && this.interactive)) this.#screen.line(prompt + entry, 'bold');
      if (entry !== '' || mayBeBlank) return entry;
    }
  }

  /** Reads an answer to a card or question. Lines typed before it appeared are kept for the next prompt. */
  async readAnswer(prompt: string, options?: ReadOptions): Promise<string | undefined> {
    if (!this.interactive) return this.read(prompt);
    const typedAhead = this.#entries.splice(0);
    this.clearLine();
    const answer = await this.read(prompt, options);
    this.#entries.unshift(...typedAhead);
    return answer;
  }

  /** False if there was nothing to clear. */
  clearLine(): boolean {
    if (this.#closed || (!this.#readline.line && this.#pasted.length === 0)) return false;
    this.#pasted = [];
    this.#eraseLine();
    return true;
  }

  /** Ends the input and discards any unread entries. */
  close(): void {
    this.#entries.length = 0;
    this.#readline.close();
    // An open pipe would keep the process alive.
    process.stdin.destroy();
  }

  async #prompt(signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return;
    const typedAhead = this.#readline.line;
    if (typedAhead) this.#eraseLine();
    this.#prompting = this.interactive;
    this.#readline.prompt();
    if (typedAhead) this.#readline.write(typedAhead);
    const giveUp = () => {
      // Half of an answer must not become the start of a message.
      this.clearLine();
      this.#prompting = false;
      process.stdout.write('\n');
      this.#wake();
    };
    signal?.addEventListener('abort', giveUp);
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
    });
    signal?.removeEventListener('abort', giveUp);
  }

  /** Echoes keys only at a prompt, since editing a line would otherwise draw over the answer. */
  #echo(): Writable {
    const write: Writable['_write'] = (chunk, _encoding, done) => {
      if (this.#prompting) process.stdout.write(chunk);
      done();
    };
    return Object.defineProperty(new Writable({ write }), 'columns', { get: () => process.stdout.columns });
  }

  #eraseLine(): void {
    for (const name of ['e', 'u']) this.#readline.write(null, { ctrl: true, name });
  }

  #onLine(line: string): void {
    this.#pasted.push(line);
    if (this.#pasting) return;
    this.#entries.push(this.#pasted.splice(0).join('\n'));
    this.#prompting = false;
    this.#wake();
  }
}
