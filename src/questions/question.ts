import type { SourceKind } from '../tools/source.ts';

export type FieldValue = string | number | boolean | string[];

/** One input of a form. `min` and `max` bound a number, the length of a text, or how many options are chosen. */
export interface Field {
  name: string;
  title: string;
  description?: string;
  type: 'string' | 'number' | 'integer' | 'boolean' | 'array';
  required: boolean;
  format?: 'email' | 'uri' | 'date' | 'date-time';
  /** A `string` is one of these, and an `array` any of them. */
  options?: { value: string; title: string }[];
  min?: number;
  max?: number;
  default?: FieldValue;
}

/** What a server asks of the visitor during a call: to fill in a form, or to visit a page. The model never sees it. */
export type Question =
  { mode: 'form'; message: string; fields: Field[] } | { mode: 'url'; message: string; url: string; host: string };

export type Answer = { action: 'accept'; content?: Record<string, FieldValue> } | { action: 'decline' | 'cancel' };

/**
 * Puts a question to the visitor, until `withdrawn` aborts. Resolves with nothing if the call is not to go on, as
 * after a stop. Never rejects.
 */
export type AskVisitor = (question: Question, withdrawn: AbortSignal) => Promise<Answer | undefined>;

/** An open question, as events show it. */
export type QuestionView = Question & {
  questionId: string;
  toolCallId: string;
  source: { kind: SourceKind; name: string };
  expiresAt: string;
};

/** `withdrawn` is by the server, a stop or a brake. */
export type QuestionOutcome = Answer['action'] | 'expired' | 'withdrawn';

/** An answer on its way to the turn that waits for it. `replyId` tells the sender whether theirs came first. */
export interface Reply {
  questionId: string;
  replyId: string;
  answer: Answer;
}
