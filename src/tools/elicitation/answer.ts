import type { Answer, FieldValue, Question } from '../../protocol/questions.ts';
import { TurnpikeError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';
import { cut } from '../../util/text.ts';
import { validationError } from './fields.ts';

/**
 * Validates a visitor's answer and returns what to send to the server. A field that is left out takes its default, and
 * one that is null stays empty.
 */
export function checkAnswer(question: Question, action: Answer['action'], content: JsonObject = {}): Answer {
  if (action !== 'accept' || question.mode === 'url') return { action };
  const { fields } = question;
  const unknownField = Object.keys(content).find((key) => !fields.some(({ name }) => name === key));
  if (unknownField !== undefined) {
    throw new TurnpikeError('invalid_request', `The form has no field ${JSON.stringify(cut(unknownField, 80))}.`);
  }
  const values = fields.flatMap((field): [string, FieldValue][] => {
    const value = (Object.hasOwn(content, field.name) ? content[field.name] : field.default) ?? undefined;
    const flaw = value === undefined ? field.required && 'is required' : validationError(field, value);
    if (flaw) throw new TurnpikeError('invalid_request', `“${field.title}” ${flaw}.`);
    return value === undefined ? [] : [[field.name, value as FieldValue]];
  });
  return { action, content: Object.fromEntries(values) };
}
