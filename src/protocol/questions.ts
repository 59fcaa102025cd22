import type { SourceKind } from './sources.ts';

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

/** An open question, as events show it. */
export type QuestionView = Question & {
  questionId: string;
  toolCallId: string;
  source: { kind: SourceKind; name: string };
  expiresAt: string;
};

/** `withdrawn` is by the server, a stop or a brake. */
export type QuestionOutcome = Answer['action'] | 'expired' | 'withdrawn';
