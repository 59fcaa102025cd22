import { LRUCache } from 'lru-cache';
import { type Json, type JsonObject, MAX_JSON_DEPTH } from '../util/json.ts';
import { Budget } from './schema/budget.ts';
import { describePath, explain } from './schema/explain.ts';
import { withoutPlaceholderNulls } from './schema/nulls.ts';
import { compileValidator, type Validator } from './schema/validator.ts';
import type { Tool } from './source.ts';

const CACHED_VALIDATORS = 512;
const CACHED_TOOL_BYTES = 2 * 1024 * 1024;
const LONE_SURROGATE = /\p{Cs}/u;
/** A double keeps any number of up to this many digits. */
const EXACT_DIGITS = 15;

const validators = new LRUCache<JsonObject, Validator>({ max: CACHED_VALIDATORS, maxSize: CACHED_TOOL_BYTES });

/**
 * Checks a call's arguments against its tool's schema. Returns the input to show on the card and send to the source, or
 * an error for the model. Never throws, and does not change `input`.
 */
export function checkArguments(tool: Tool, input: JsonObject): { input: JsonObject } | { error: string } {
  const problem = findUnsendable(input, []);
  if (problem) return { error: `Invalid arguments: ${problem}.` };
  try {
    const validate = validatorFor(tool);
    const budget = new Budget(JSON.stringify(input).length);
    if (validate(input, budget).length === 0) return { input };

    const withoutNulls = withoutPlaceholderNulls(input, tool.inputSchema, budget);
    const errors = validate(withoutNulls, budget);
    return errors.length === 0 ? { input: withoutNulls } : { error: `Invalid arguments: ${explain(errors)}.` };
  } catch {
    return {
      error: "The arguments take too much work to check against this tool's schema. Send smaller or flatter ones.",
    };
  }
}

function validatorFor({ inputSchema, bytes }: Tool): Validator {
  const known = validators.get(inputSchema);
  if (known) return known;
  const validator = compileValidator(inputSchema);
  validators.set(inputSchema, validator, { size: Math.min(bytes + 1, CACHED_TOOL_BYTES) });
  return validator;
}

/** Finds what could not be hashed as RFC 8785 JSON, or would not reach the source as the model wrote it. */
function findUnsendable(value: Json, path: string[]): string | undefined {
  if (typeof value === 'string' && LONE_SURROGATE.test(value)) return `${describePath(path)} holds half of a character`;
  if (typeof value === 'number' && !Number.isFinite(value)) return `${describePath(path)} must be a finite number`;
  if (typeof value === 'number' && mayBeRounded(value)) {
    return `${describePath(path)} has too many digits to be sent exactly as a number; send it as a string if the tool allows`;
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
