import { z } from 'zod';
import type { Field } from '../../protocol/questions.ts';

const ANSWER_CHARS = 10_000;

const FORMATS = {
  email: [z.email({ pattern: z.regexes.unicodeEmail }), 'an email address'],
  uri: [z.url(), 'a whole address, such as https://example.com'],
  date: [z.iso.date(), 'a date, such as 2027-01-31'],
  'date-time': [z.iso.datetime({ offset: true }), 'a date and time, such as 2027-01-31T09:30:00Z'],
} as const;

function rangeFlaw(size: number, { min, max }: Partial<Field>, verb: string, unit = ''): string | undefined {
  if (min !== undefined && size < min) return `must ${verb} at least ${min}${unit}`;
  return max !== undefined && size > max ? `must ${verb} at most ${max}${unit}` : undefined;
}

/** What is wrong with a value, as words that follow the field's title. */
export function validationError(field: Field, value: unknown): string | undefined {
  const { type, format, options, min, max } = field;
  const isOption = (chosen: unknown) => options?.some((option) => option.value === chosen);
  if (type === 'boolean') return typeof value === 'boolean' ? undefined : 'must be true or false';
  if (type === 'array') {
    const valid = Array.isArray(value) && new Set(value).size === value.length && value.every(isOption);
    return valid
      ? rangeFlaw(value.length, field, 'have', ' chosen')
      : 'must be a list of its options, each at most once';
  }
  if (type === 'integer' && !Number.isSafeInteger(value)) return 'must be a whole number';
  if (type !== 'string') return Number.isFinite(value) ? rangeFlaw(value as number, field, 'be') : 'must be a number';
  if (options) return isOption(value) ? undefined : 'must be one of its options';
  if (typeof value !== 'string') return 'must be text';
  // JSON Schema counts code points. Each is at most two UTF-16 units, so this slice is enough to find an excess.
  const { length } = [...value.slice(0, 2 * ANSWER_CHARS + 1)];
  const flaw = rangeFlaw(length, { min, max: Math.min(max ?? ANSWER_CHARS, ANSWER_CHARS) }, 'have', ' characters');
  return flaw ?? (format && !FORMATS[format][0].safeParse(value).success ? `must be ${FORMATS[format][1]}` : undefined);
}
