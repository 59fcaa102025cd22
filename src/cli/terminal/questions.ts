import { askingIn, type Chat, ClientError, type QuestionView, type ToolPart } from '../../sdk/client/index.ts';
import type { Input } from './input.ts';
import { askQuestion } from './question-form.ts';
import type { Screen } from './screen.ts';

/** Asks the visitor the questions that servers raise during a turn, one at a time. */
export class Questions {
  /** Resolves once no question is reading input. */
  settled = Promise.resolve();
  readonly #chat: Chat;
  readonly #screen: Screen;
  readonly #input: Input;
  /** By question id. Each aborts when its question closes. */
  readonly #open = new Map<string, AbortController>();

  constructor(chat: Chat, screen: Screen, input: Input) {
    this.#chat = chat;
    this.#screen = screen;
    this.#input = input;
  }

  update(): void {
    const { messages, status } = this.#chat.state;
    const calls = status === 'idle' || status === 'waiting' ? [] : askingIn(messages);
    for (const [id, closing] of this.#open) {
      if (calls.some(({ question }) => question?.questionId === id)) continue;
      closing.abort();
      this.#open.delete(id);
    }
    for (const call of calls) {
      const { question } = call;
      if (!question || this.#open.has(question.questionId)) continue;
      const closing = new AbortController();
      this.#open.set(question.questionId, closing);
      this.settled = this.settled.then(() => this.#ask(call, question, closing.signal));
    }
  }

  async #ask(call: ToolPart, question: QuestionView, signal: AbortSignal): Promise<void> {
    const read = (prompt: string, mayBeBlank?: boolean) => this.#input.readAnswer(prompt, { signal, mayBeBlank });
    while (!signal.aborted) {
      // A script can still meet a question, by resuming a turn that was started at a keyboard.
      const answer = this.#input.interactive ? await askQuestion(this.#screen, call, question, read) : undefined;
      if (signal.aborted) return this.#screen.line('The question is no longer open.', 'yellow');
      try {
        return await this.#chat.answer(question.questionId, answer ?? { action: 'cancel' });
      } catch (error) {
        if (!(error instanceof ClientError)) throw error;
        this.#screen.line(`Error: ${error.message}`, 'red');
        if (!answer || error.code === 'unknown_question') return;
      }
    }
  }
}
