import type { Answer, Question } from '../../protocol/questions.ts';

/**
 * Puts a question to the visitor, until `withdrawn` aborts. Resolves with nothing if the call is not to go on, as
 * after a stop. Never rejects.
 */
export type AskVisitor = (question: Question, withdrawn: AbortSignal) => Promise<Answer | undefined>;

/** An answer on its way to the turn that waits for it. `replyId` tells the sender whether theirs came first. */
export interface Reply {
  questionId: string;
  replyId: string;
  answer: Answer;
}
