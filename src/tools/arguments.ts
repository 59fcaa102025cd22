import { type Json, type JsonObject, MAX_JSON_DEPTH } from '../util/json.ts';
import { isLongInteger } from '../util/numbers.ts';
import { Budget } from './schema/budget.ts';
import { describePath, explain } from './schema/explain.ts';
import { withNearestNumbers } from './schema/long-numbers.ts';
import { repair } from './schema/repair.ts';
import { rewriteMistyped } from './schema/rewrite.ts';
import { validatorFor } from './schema/validator.ts';
import type { Tool } from './source.ts';

const LONE_SURROGATE = /\p{Cs}/u;
/** A double keeps any number of up to this many digits. */
const EXACT_DIGITS = 15;

/**
 * Checks a call's arguments against its tool's schema. Returns the input to show on the card and send to the source, or
 * an error for the model. A long integer stays a string of its digits. Never throws, and does not change `input`.
 */
export function checkArguments(tool: Tool, input: JsonObject): { input: JsonObject } | { error: string } {
  const invalid = (problem: string) => ({ error: `Invalid arguments: ${problem}.` });
  const problem = findUnsendable(input, []);
  if (problem) return invalid(problem);
  try {
    const { inputSchema: schema, mode } = tool;
    const validate = validatorFor(schema);
    const budget = new Budget(JSON.stringify(input).length);
    if (validate(input, budget).length === 0) return { input };

    const repaired = rewriteMistyped(input, schema, budget, (value, place) => repair(value, place, mode === 'read'));
    const unpacked = findUnsendable(repaired, []);
    if (unpacked) return invalid(unpacked);
    const errors = validate(withNearestNumbers(repaired, schema, budget, isLongInteger), budget);
    return errors.length === 0 ? { input: repaired } : invalid(explain(errors));
  } catch {
    return {
      error: "The arguments take too much work to check against this tool's schema. Send smaller or flatter ones.",
    };
  }
}

/** Finds what could not be hashed as RFC 8785 JSON, or would not reach the source as the model wrote it. */
function findUnsendable(value: Json, path: string[]): string | undefined {
  if (typeof value === 'string' && LONE_SURROGATE.test(value)) return `${describePath(path)} holds half of a character`;
  if (typeof value === 'number' && !Number.isFinite(value)) return `${describePath(path)} must be a finite number`;
  if (typeof value === 'number' && mayBeRounded(value)) {
    return `${describePath(path)} has too many digits to be sent exactly as a number; write it in quotes`;
  }
  if (typeof value !== 'object' || value === null) return undefined;
  if (path.length === MAX_JSON_DEPTH) return `${describePath(path)} nests more than ${MAX_JSON_DEPTH} levels deep`;

  for (const [key, member] of Object.entries(value)) {
    path.push(key);
    const problem = LONE_SURROGATE.test(key)
      ? `${describePath(path)} has half of a character in its name`
      : findUnsendable(member, path);
    if (problem) return problem;
    path.pop();
  }
  return undefined;
}

/** JSON.parse rounds a 64-bit id to a nearby number, which may be the id of someone else's record. */
function mayBeRounded(value: number): boolean {
  const size = Math.abs(value);
  return size > Number.MAX_SAFE_INTEGER && size <= 2 ** 64 && Number(value.toPrecision(EXACT_DIGITS)) !== value;
}
