import { type Json, nestsDeeperThan, parseJson } from '../../util/json.ts';
import { isLongInteger, quoteInexactNumbers, quoteLongIntegers } from '../../util/numbers.ts';
import { repeatsKey } from '../../util/repeated-keys.ts';
import { type Place, typeOf } from './rewrite.ts';

const DECIMAL = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;
/** In much of the world "1.500" is fifteen hundred. */
const MAYBE_THOUSANDS = /^-?[1-9]\d{0,2}\.\d{3}$/;

/** The one reading that a value of the wrong type has in its place. A value with none, or several, stays as it is. */
export function repair(value: Json, { types, optional }: Place, isRead: boolean): Json | undefined {
  // Models write null for "not given". For a required member, leaving it out might mean something else.
  if (value === null) return optional ? undefined : null;
  // The number 7 may have been written as 7.0, or stand for "007", so this is tried only where a miss does no harm.
  if (isRead && Number.isSafeInteger(value) && types.includes('string')) return String(value);
  const reading = typeof value === 'string' ? readText(value) : undefined;
  return reading !== undefined && types.includes(typeOf(reading)) ? reading : value;
}

function readText(text: string): Json | undefined {
  if (/^(?:true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  if (DECIMAL.test(text)) {
    const isSafe = !MAYBE_THOUSANDS.test(text) && !isLongInteger(text) && quoteInexactNumbers(text) === text;
    return isSafe ? Number(text) : undefined;
  }
  const parsed = /^\s*[[{]/.test(text) ? parseJson(text) : undefined;
  if (parsed === undefined || nestsDeeperThan(parsed) || repeatsKey(text, parsed)) return undefined;
  return parseJson(quoteLongIntegers(text));
}
