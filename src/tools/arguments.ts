import { LRUCache } from 'lru-cache';
import { type Json, type JsonObject, MAX_JSON_DEPTH } from '../util/json.ts';
import { Budget } from './schema/budget.ts';
import { explain, subject } from './schema/explain.ts';
import { withoutIdleNulls } from './schema/nulls.ts';
import { compileValidator, type Validator } from './schema/validator.ts';
import type { Tool } from './source.ts';

const CACHED_VALIDATORS = 512;
const CACHED_TOOL_BYTES = 2 * 1024 * 1024;
const LONE_SURROGATE = /\p{Cs}/u;
/** A double keeps any number of up to this many digits. */
const EXACT_DIGITS = 15;

const validators = new LRUCache<JsonObject, Validator>({ max: CACHED_VALIDATORS, maxSize: CACHED_TOOL_BYTES });

/**
 * Checks a call's arguments against its tool's schema. Gives what the card shows and the source gets, or an error for
 * the model. Never throws, and leaves `input` as it is.
 */
export function checkArguments(tool: Tool, input: JsonObject): { input: JsonObject } | { error: string } {
  const flaw = findFlaw(input, []);
  if (flaw) return { error: `Invalid arguments: ${flaw}.` };
  try {
    const validate = validatorFor(tool);
    const budget = new Budget(JSON.stringify(input).length);
    if (validate(input, budget).length === 0) return { input };

    const forgiven = withoutIdleNulls(input, tool.inputSchema, budget);
    const errors = validate(forgiven, budget);
    return errors.length === 0 ? { input: forgiven } : { error: `Invalid arguments: ${explain(errors)}.` };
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
function findFlaw(value: Json, path: string[]): string | undefined {
  if (typeof value === 'string' && LONE_SURROGATE.test(value)) return `${subject(path)} holds half of a character`;
  if (typeof value === 'number' && !Number.isFinite(value)) return `${subject(path)} must be a finite number`;
  if (typeof value === 'number' && mayBeRounded(value)) {
    return `${subject(path)} has too many digits to be sent exactly as a number; send it as a string if the tool allows`;
  }
  if (typeof value !== 'object' || value === null) return undefined;
  if (path.length === MAX_JSON_DEPTH) return `${subject(path)} nests more than ${MAX_JSON_DEPTH} levels deep`;

  for (const [key, member] of Object.entries(value)) {
    path.push(key);
    const flaw = LONE_SURROGATE.test(key)
      ? `${subject(path)} has half of a character in its name`
      : findFlaw(member, path);
    if (flaw) return flaw;
    path.pop();
  }
  return undefined;
}

/** Parsing turns a 64-bit id into a neighbouring one, which may be someone else's record. */
function mayBeRounded(value: number): boolean {
  const size = Math.abs(value);
  return size > Number.MAX_SAFE_INTEGER && size <= 2 ** 64 && Number(value.toPrecision(EXACT_DIGITS)) !== value;
}
