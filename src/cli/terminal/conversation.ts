import { BATCH_SIZE } from '../../sdk/client/batches.ts';
import { type Chat, type Client, ClientError, isWaiting, type ToolPart, toolsOf } from '../../sdk/client/index.ts';
import { BatchCard } from './batch.ts';
import { choicesOf, readChoice, showCard } from './card.ts';
import { Input } from './input.ts';
import { Printer } from './printer.ts';
import { Questions } from './questions.ts';
import type { Screen } from './screen.ts';

const EXIT = { done: 0, failed: 1, cardWaits: 2, interrupted: 130 };

const HELP = [
  '/retry        continue an answer that was cut short, or make the last one again',
  '/new          start a new chat',
  '/grants       list the tools that are allowed without asking',
  '/revoke <id>  make one of them ask again',
  '/quit         leave, as Ctrl-D does; Ctrl-C stops an answer',
];

/** The prompt loop. It runs until the visitor's input ends. */
export class Conversation {
  readonly #client: Client;
  readonly #chat: Chat;
  readonly #screen: Screen;
  readonly #input: Input;
  readonly #questions: Questions;
  #exitCode = EXIT.done;
  #stopping = false;
  /** The calls of a batch card that the visitor chose to decide one by one. */
  #oneByOne = new Set<string>();

  constructor(client: Client, chat: Chat, screen: Screen) {
    this.#client = client;
    this.#chat = chat;
    this.#screen = screen;
    this.#input = new Input(screen, () => this.#interrupt());
    const printer = new Printer(screen);
    this.#questions = new Questions(chat, screen, this.#input);
    chat.subscribe((state) => {
      this.#questions.update();
      printer.print(state);
    });
    process.on('SIGINT', () => this.#interrupt());
    // The reader has closed stdout, as `head` does, so nobody would see a card.
    process.stdout.on('error', () => this.#abort(EXIT.failed));
  }

  /** Resolves to the exit code. */
  async run(chatId?: string): Promise<number> {
    await this.#chat.open(chatId);
    for (let more = true; more; ) {
      await this.#questions.settled;
      this.#stopping = false;
      const { error, messages } = this.#chat.state;
      // Stop a script at its first error, because its later lines depend on the earlier ones.
      if (error && !this.#input.interactive) this.#abort(EXIT.failed);
      const waiting = toolsOf(messages.at(-1)).filter(isWaiting);
      const [card] = waiting;
      if (!card) more = await this.#readAndRun();
      else if (waiting.length < BATCH_SIZE || this.#oneByOne.has(card.toolCallId)) more = await this.#decide(card);
      else more = await this.#decideBatch(waiting);
    }
    this.#input.close();
    return this.#exitCode;
  }

  async #readAndRun(): Promise<boolean> {
    const entry = await this.#input.read('> ');
    if (entry === undefined || entry === '/quit') return false;
    try {
      await this.#runEntry(entry);
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
      this.#screen.line(`Error: ${error.message}`, 'red');
      if (!this.#input.interactive) this.#abort(EXIT.failed);
    }
    return true;
  }

  async #runEntry(entry: string): Promise<void> {
    const [, command, id] = /^\/([a-z]+)(?: +(\S+))?$/.exec(entry) ?? [];
    if (!command) return this.#chat.send(entry);
    if (command === 'retry') return this.#chat.retry();
    if (command === 'new') {
      await this.#chat.open();
      return this.#screen.line('New chat.', 'dim');
    }
    if (command === 'revoke' && id) {
      await this.#client.grants.revoke(id);
      return this.#screen.line('Revoked.', 'dim');
    }
    for (const line of command === 'grants' ? await this.#grantLines() : HELP) this.#screen.line(line);
  }

  async #grantLines(): Promise<string[]> {
    const grants = await this.#client.grants.list();
    if (grants.length === 0) return ['No tool has been given a standing permission.'];
    return grants.map(({ id, title, source, chat_id }) => `${id}  ${title} (${source.name}), ${chat_id ?? 'always'}`);
  }

  async #decide(card: ToolPart): Promise<boolean> {
    showCard(this.#screen, card);
    for (;;) {
      const answer = await this.#input.readAnswer('Your choice: ');
      const decision = answer && readChoice(card, answer);
      if (decision) {
        await this.#chat.decide(card.toolCallId, decision);
        return true;
      }
      if (answer === undefined || answer === '/quit') break;
      this.#screen.line(`That is not on offer. Type one of: ${choicesOf(card)}`, 'yellow');
      // Stop a script here. Its next line could be a "y" that was meant for another card.
      if (!this.#input.interactive) break;
    }
    return this.#leaveWaiting();
  }

  async #decideBatch(calls: ToolPart[]): Promise<boolean> {
    const answer = await new BatchCard(this.#screen, this.#input, calls).ask();
    if (!answer) return this.#leaveWaiting();
    if (answer === 'each') this.#oneByOne = new Set(calls.map((call) => call.toolCallId));
    else await this.#chat.decide(answer);
    return true;
  }

  #leaveWaiting(): false {
    this.#screen.line('The card is still waiting.', 'yellow');
    this.#exitCode ||= EXIT.cardWaits;
    return false;
  }

  #interrupt(): void {
    const { status } = this.#chat.state;
    const busy = status !== 'idle' && status !== 'waiting';
    if (this.#stopping) process.exit(EXIT.interrupted);
    this.#stopping = busy;
    if (!this.#input.interactive) this.#abort(EXIT.interrupted);
    else if (busy) {
      this.#screen.line('Stopping… Ctrl-C again leaves without waiting.', 'dim');
      void this.#chat.stop();
    } else if (!this.#input.clearLine()) this.#input.close();
  }

  #abort(exitCode: number): void {
    this.#exitCode ||= exitCode;
    this.#input.close();
    void this.#chat.stop();
  }
}
