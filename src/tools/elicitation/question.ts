import type { Answer, Question } from '../../protocol/questions.ts';

/**
 * Shows the visitor a question until they answer or `withdrawn` aborts. Resolves with nothing if the call must end, as
 * after a stop. Never rejects.
 */
export type AskVisitor = (question: Question, withdrawn: AbortSignal) => Promise<Answer | undefined>;

/** An answer on its way to the turn that waits for it. `replyId` lets a sender see whether their answer won. */
export interface Reply {
  questionId: string;
  replyId: string;
  answer: Answer;
}
