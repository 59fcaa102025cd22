import type { Answer, Question } from '../../protocol/questions.ts';
import type { AskVisitor, Reply } from '../../tools/elicitation/question.ts';
import { newId } from '../../util/ids.ts';
import { clearanceOf, type Job } from './clear-calls.ts';
import type { Turn } from './turn.ts';

/** How often a wait looks for an uninstall, a pause or another brake. */
const RECHECK_MS = 1_000;

/** Puts a source's questions to the visitor, for one call. Neither question nor answer is stored or shown to the model. */
export class Elicitor {
  /** For all of the call's questions. */
  waitedMs = 0;
  readonly #turn: Turn;
  readonly #job: Job;
  #noticed = false;

  constructor(turn: Turn, job: Job) {
    this.#turn = turn;
    this.#job = job;
  }

  readonly ask: AskVisitor = async (question, withdrawn) => {
    const { awaited, signal } = this.#turn;
    if (signal.aborted) return undefined;
    const answer = awaited ? await this.#wait(question, awaited, withdrawn) : this.#decline();
    // An answer sets the call going again, so it is cleared again.
    const mayGoOn = answer && !(await this.#isRefused().catch(() => true)) && !signal.aborted;
    return mayGoOn ? answer : undefined;
  };

  #decline(): Answer {
    const message = `${this.#job.source.name} asked a question that cannot be shown here, so it was declined.`;
    if (!this.#noticed) this.#turn.emit({ type: 'notice', code: 'question_declined', message });
    this.#noticed = true;
    return { action: 'decline' };
  }

  #wait(question: Question, awaited: Required<Turn>['awaited'], withdrawn: AbortSignal): Promise<Answer | undefined> {
    const { emit, signal, limits } = this.#turn;
    const leftMs = limits.questionWaitMs - this.waitedMs;
    if (leftMs <= 0) return Promise.resolve({ action: 'cancel' });
    const openedAt = Date.now();
    const questionId = newId('question');
    const ids = { questionId, toolCallId: this.#job.call.id };

    return new Promise((resolve) => {
      const close = (how: Reply | 'expired' | 'withdrawn') => {
        if (!awaited.delete(questionId)) return;
        clearTimeout(expiry);
        clearInterval(recheck);
        for (const ending of [signal, withdrawn]) ending.removeEventListener('abort', withdraw);
        this.waitedMs += Math.max(Date.now() - openedAt, how === 'expired' ? leftMs : 0);
        const outcome =
          typeof how === 'string' ? { outcome: how } : { outcome: how.answer.action, replyId: how.replyId };
        emit({ type: 'question.closed', ...ids, ...outcome });
        resolve(how === 'expired' ? { action: 'cancel' } : how === 'withdrawn' ? undefined : how.answer);
      };
      const withdraw = () => close('withdrawn');
      const expiry = setTimeout(close, leftMs, 'expired');
      const recheck = setInterval(async () => (await this.#isRefused().catch(() => false)) && withdraw(), RECHECK_MS);
      for (const ending of [signal, withdrawn]) ending.addEventListener('abort', withdraw);
      awaited.set(questionId, close);
      const { traits, name } = this.#job.source;
      const expiresAt = new Date(openedAt + leftMs).toISOString();
      emit({ type: 'question.open', ...ids, source: { kind: traits.kind, name }, ...question, expiresAt });
    });
  }

  async #isRefused(): Promise<boolean> {
    const standing = await this.#turn.readAccessState([this.#job.source]);
    return clearanceOf(this.#turn, this.#job, standing).kind === 'refuse';
  }
}
