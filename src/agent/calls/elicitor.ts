import type { Answer, Question } from '../../protocol/questions.ts';
import type { AskVisitor, Reply } from '../../tools/elicitation/question.ts';
import { newId } from '../../util/ids.ts';
import { authorizationOf } from './authorize-calls.ts';
import type { CallScope, ResolvedCall } from './scope.ts';

/** How often a wait looks for an uninstall, a pause or a revocation. */
const RECHECK_MS = 1_000;

/** Puts a source's questions to the visitor, for one call. Neither question nor answer is stored or shown to the model. */
export class Elicitor {
  /** For all of the call's questions. */
  waitedMs = 0;
  readonly #scope: CallScope;
  readonly #resolved: ResolvedCall;
  #noticed = false;

  constructor(scope: CallScope, resolved: ResolvedCall) {
    this.#scope = scope;
    this.#resolved = resolved;
  }

  readonly ask: AskVisitor = async (question, withdrawn) => {
    const { openQuestions, signal } = this.#scope;
    if (signal.aborted) return undefined;
    const answer = openQuestions ? await this.#wait(question, openQuestions, withdrawn) : this.#decline();
    // An answer sets the call going again, so it is authorized again.
    const mayGoOn = answer && !(await this.#isRefused().catch(() => true)) && !signal.aborted;
    return mayGoOn ? answer : undefined;
  };

  #decline(): Answer {
    const message = `${this.#resolved.source.name} asked a question that cannot be shown here, so it was declined.`;
    if (!this.#noticed) this.#scope.emit({ type: 'notice', code: 'question_declined', message });
    this.#noticed = true;
    return { action: 'decline' };
  }

  #wait(
    question: Question,
    openQuestions: Required<CallScope>['openQuestions'],
    withdrawn: AbortSignal,
  ): Promise<Answer | undefined> {
    const { emit, signal, limits } = this.#scope;
    const leftMs = limits.questionWaitMs - this.waitedMs;
    if (leftMs <= 0) return Promise.resolve({ action: 'cancel' });
    const openedAt = Date.now();
    const questionId = newId('question');
    const ids = { questionId, toolCallId: this.#resolved.call.current.id };

    return new Promise((resolve) => {
      const close = (how: Reply | 'expired' | 'withdrawn') => {
        if (!openQuestions.delete(questionId)) return;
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
      openQuestions.set(questionId, close);
      const { traits, name } = this.#resolved.source;
      const expiresAt = new Date(openedAt + leftMs).toISOString();
      emit({ type: 'question.open', ...ids, source: { kind: traits.kind, name }, ...question, expiresAt });
    });
  }

  async #isRefused(): Promise<boolean> {
    const access = await this.#scope.readAccessState([this.#resolved.source]);
    return authorizationOf(this.#scope, this.#resolved, access).kind === 'refuse';
  }
}
