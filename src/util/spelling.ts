import { distance } from 'fastest-levenshtein';
import { z } from 'zod';

const letters = (name: string) => name.toLowerCase().replace(/[^a-z0-9]/g, '');
const sorted = (text: string) => [...text].sort().join('');

/** The known name that `written` is a slip for: in case, separators, the order of its letters, or a letter or two. */
export function likelyName(written: string, known: readonly string[]): string | undefined {
  const plain = letters(written);
  const slipsTo = (name: string) =>
    Math.min(distance(plain, letters(name)), sorted(plain) === sorted(letters(name)) ? 1 : Number.POSITIVE_INFINITY);
  const [nearest] = known.toSorted((a, b) => slipsTo(a) - slipsTo(b));
  return nearest && slipsTo(nearest) <= (plain.length < 8 ? 1 : 2) ? nearest : undefined;
}

/** Words for the usual slips in settings. A value is quoted only where no secret belongs. */
export const explainSetting: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject) {
    const known = Object.keys(issue.inst.shape);
    const explain = (key: string) => {
      const likely = likelyName(key, known);
      const advice = likely ? `Did you mean "${likely}"?` : `The settings here are ${known.join(', ')}.`;
      return `There is no setting ${JSON.stringify(key)}. ${advice}`;
    };
    return issue.keys.map(explain).join(' ');
  }
  if (issue.code !== 'invalid_type') return undefined;
  const { expected, input } = issue;
  if (typeof input === 'string') {
    if (expected === 'number') return `found ${JSON.stringify(input)}; write a whole number, without a unit`;
    if (expected === 'boolean') return `found ${JSON.stringify(input)}; write true or false`;
  }
  if (expected === 'string' && (typeof input === 'number' || typeof input === 'boolean')) {
    return `found a ${typeof input} where text belongs; put it in quotes`;
  }
  return undefined;
};
