import { distance } from 'fastest-levenshtein';
import { z } from 'zod';

const letters = (name: string) => name.toLowerCase().replace(/[^a-z0-9]/g, '');
const sorted = (text: string) => [...text].sort().join('');

/** The known name that `written` is probably a typo of: in case, separators, letter order, or a letter or two. */
export function closestName(written: string, known: readonly string[]): string | undefined {
  const plain = letters(written);
  const typosTo = (name: string) =>
    Math.min(distance(plain, letters(name)), sorted(plain) === sorted(letters(name)) ? 1 : Number.POSITIVE_INFINITY);
  const [nearest] = known.toSorted((a, b) => typosTo(a) - typosTo(b));
  return nearest && typosTo(nearest) <= (plain.length < 8 ? 1 : 2) ? nearest : undefined;
}

/** Error messages for common mistakes in settings. A value is quoted only where it cannot be a secret. */
export const explainSetting: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject) {
    const known = Object.keys(issue.inst.shape);
    const explain = (key: string) => {
      const likely = closestName(key, known);
      const advice = likely ? `Did you mean "${likely}"?` : `The settings here are ${known.join(', ')}.`;
      return `There is no setting ${JSON.stringify(key)}. ${advice}`;
    };
    return issue.keys.map(explain).join(' ');
  }
  if (issue.code !== 'invalid_type') return undefined;
  const { expected, input } = issue;
  if (typeof input === 'string') {
    if (expected === 'number') return `found ${JSON.stringify(input)}; write a number, without a unit`;
    if (expected === 'boolean') return `found ${JSON.stringify(input)}; write true or false`;
  }
  if (expected === 'string' && (typeof input === 'number' || typeof input === 'boolean')) {
    return `found a ${typeof input} where text belongs; put it in quotes`;
  }
  return undefined;
};
