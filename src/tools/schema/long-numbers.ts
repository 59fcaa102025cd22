// A number that a double would round, such as a 64-bit id, is held as a string of its digits: in the stored call, on
// its card and in a result. The schema says where such a string stands for a number.
import { randomUUID } from 'node:crypto';
import canonicalize from 'canonicalize';
import { type Json, type JsonObject, sha256 } from '../../util/json.ts';
import { isLongInteger } from '../../util/numbers.ts';
import { Budget } from './budget.ts';
import { rewriteMistyped } from './rewrite.ts';

/** Node 20 has no `JSON.rawJSON`. The mark is random and never leaves the process, so no text can imitate it. */
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, 'g');

type IsLong = (text: string) => boolean;

function replaceLong<T extends Json>(
  whole: T,
  schema: JsonObject,
  budget: Budget,
  isLong: IsLong,
  to: (digits: string) => Json,
): T {
  return rewriteMistyped(whole, schema, budget, (value, { types }) =>
    typeof value === 'string' && types.includes('number') && isLong(value) ? to(value) : value,
  );
}

/** A copy for the validator. Ids that would round to the same double get neighbouring ones, for `uniqueItems`. */
export function withNearestNumbers<T extends Json>(whole: T, schema: JsonObject, budget: Budget, isLong: IsLong): T {
  const owners = new Map<number, string>();
  return replaceLong(whole, schema, budget, isLong, (digits) => {
    let number = Number(digits);
    while ((owners.get(number) ?? digits) !== digits) {
      budget.spend(1);
      number -= number * Number.EPSILON;
    }
    owners.set(number, digits);
    return number;
  });
}

/** Marks the long integers in arguments that have been checked, so that `unquoteMarked` writes them as numbers. */
export function markLongIntegers(input: JsonObject, schema: JsonObject): JsonObject {
  if (!/"-?\d{16}/.test(JSON.stringify(input))) return input;
  return replaceLong(input, schema, new Budget(Number.POSITIVE_INFINITY), isLongInteger, (digits) => MARK + digits);
}

export const unquoteMarked = (json: string): string => json.replace(MARKED, '$1');

/** SHA-256 over RFC 8785 JSON, except that a marked integer keeps all its digits. */
export const argumentsDigest = (marked: JsonObject): string => sha256(unquoteMarked(canonicalize(marked) ?? ''));
