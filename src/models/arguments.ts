import { isObject, type JsonObject, MAX_JSON_DEPTH, nestsDeeperThan, parseJson } from '../util/json.ts';
import { quoteLongIntegers } from '../util/numbers.ts';
import { repeatsKey } from '../util/repeated-keys.ts';
import type { CallPart } from './model.ts';
import type { OfferedTool } from './offer.ts';

type Arguments = Pick<CallPart, 'input' | 'malformed'>;

const FENCE = '```';

const CUT_OFF = 'The arguments were cut off before their end.';

/** A call as it came over the wire, with its arguments still text. */
interface RawCall {
  name: string;
  text: string;
  providerData: JsonObject;
}

/** `mayBeCutOff` marks a call that the output limit may have interrupted. Empty arguments then count as cut off. */
export function readCall(raw: RawCall, tools: OfferedTool<unknown>[], mayBeCutOff: boolean): CallPart {
  const name = readName(raw.name.trim(), tools);
  const read = readArguments(raw.text, mayBeCutOff);
  const input = tools.find((tool) => tool.name === name)?.toTool(read.input) ?? read.input;
  return { type: 'call', name, ...read, input, providerData: raw.providerData };
}

/** Servers leave pieces of the model's template on a name: `functions.stock:0`, `stock<|channel|>commentary`. */
export function readName(name: string, tools: readonly { name: string }[]): string {
  const bare = /^(?:<[^<>]*>|to=|(?:functions?|tools?|default_api)[.:/])*([\w-]+)(?:$|:\d+$|\(\)$|\s*[<[\n])/.exec(
    name,
  )?.[1];
  return tools.find((tool) => tool.name === bare)?.name ?? name;
}

/** Accepts a code fence or doubly encoded JSON, but never completes JSON that is cut off. */
function readArguments(text: string, mayBeCutOff: boolean): Arguments {
  let value = decode(text);
  if (typeof value === 'string') value = decode(value);
  if (Array.isArray(value) && value.length === 0) value = null;

  const isEmpty = value === null || (isObject(value) && Object.keys(value).length === 0);
  if (mayBeCutOff && (isEmpty || value === undefined)) return malformed(CUT_OFF);
  if (value === null) return { input: {} };
  if (value === undefined) return malformed('The arguments are not valid JSON, or repeat a key.');
  if (!isObject(value)) return malformed('The arguments must be a JSON object.');
  if (nestsDeeperThan(value)) return malformed(`The arguments are nested more than ${MAX_JSON_DEPTH} levels deep.`);
  return { input: value };
}

function decode(text: string) {
  let json = text.trim();
  if (json.startsWith(FENCE) && json.endsWith(FENCE)) {
    json = json.slice(FENCE.length, -FENCE.length).replace(/^json/i, '').trim();
  }
  return json === '' ? null : parseModelJson(json);
}

/**
 * Parsing would round a 64-bit id to that of another record, so its digits are kept as a string. Undefined if the text
 * is not JSON, or has two readings because it repeats a key.
 */
export function parseModelJson(json: string) {
  const value = parseJson(json);
  if (value === undefined || (!nestsDeeperThan(value) && repeatsKey(json, value))) return undefined;
  return parseJson(quoteLongIntegers(json));
}

function malformed(reason: string): Arguments {
  return { input: {}, malformed: reason };
}
