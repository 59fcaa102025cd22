import type { z } from 'zod';

const amount = (bound: number | bigint, unit: string) =>
  `${bound.toLocaleString('en')} ${unit}${Number(bound) === 1 ? '' : 's'}`;

const UNITS: Record<string, string | undefined> = { string: 'character', array: 'item' };

const FORMATS: Record<string, string | undefined> = {
  url: 'must be a URL',
  email: 'must be an email address',
  date: 'must be a date, such as 2027-01-31',
  datetime: 'must be a time, such as 2027-01-31T08:00:00Z',
};

function outOfBounds(
  { origin, inclusive }: { origin: string; inclusive?: boolean },
  bound: number | bigint,
  isMax: boolean,
) {
  const [unit, limit] = [UNITS[origin], isMax ? 'at most' : 'at least'];
  if (unit) return !isMax && bound === 1 ? 'must not be empty' : `must have ${limit} ${amount(bound, unit)}`;
  return `must be ${inclusive === false ? (isMax ? 'less than' : 'more than') : limit} ${bound.toLocaleString('en')}`;
}

/** Everyday words for the mistakes that a person can make in a form. Zod words those that only a program makes. */
export const plainIssue: z.core.$ZodErrorMap = (issue) => {
  switch (issue.code) {
    case 'too_big':
      return outOfBounds(issue, issue.maximum, true);
    case 'too_small':
      return outOfBounds(issue, issue.minimum, false);
    case 'invalid_format':
      return FORMATS[issue.format] ?? 'is not in the expected form';
    case 'invalid_value':
      return `must be ${issue.values.length > 1 ? 'one of ' : ''}${issue.values.map(String).join(', ')}`;
    case 'invalid_type':
      if (issue.input === undefined || issue.input === null) return 'is required';
      return issue.expected === 'int' ? 'must be a whole number' : undefined;
    default:
      return undefined;
  }
};
