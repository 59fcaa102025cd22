import { isObject, type Json, type JsonObject, parseJson } from '../../util/json.ts';

const TEXT_FIELD = /"(content|reasoning_content|reasoning)": ?("(?:[^"\\]|\\.)+")/;
/** OpenAI and Azure end each chunk with random characters, so that its size gives nothing away. */
const PADDING_KEY = ',"obfuscation":"';
const LONGEST_CHUNK_CHARS = 2_000;
/** Its backslash is valid JSON only inside a string, so a chunk that parses with it has it as one whole value. */
const PROBE = { json: '"\\u0000"', text: '\0' };

interface Shape {
  before: string;
  /** Up to the padding, if there is any. */
  after: string;
  isPadded: boolean;
  chunk: JsonObject;
  delta: JsonObject;
  field: string;
}

/**
 * Most servers wrap each few characters of text in the same 200 bytes, and parsing those is most of a stream's cost.
 * This parses only the text of a chunk that is otherwise the same as an earlier one, and any other chunk whole.
 */
export class Envelope {
  #shape: Shape | undefined;
  /** Learning a shape costs one and using it earns one, so a server whose chunks all differ is soon left alone. */
  #credit = 3;

  /** What `parseJson` would return, padding aside, but valid only until the next call, and not to be changed. */
  parse(data: string): Json | undefined {
    const refilled = this.#shape && refill(this.#shape, data);
    if (refilled) {
      this.#credit++;
      return refilled;
    }
    const match = this.#credit > 0 && data.length <= LONGEST_CHUNK_CHARS && TEXT_FIELD.exec(data);
    if (match) {
      this.#credit--;
      this.#shape = shapeOf(match);
    }
    return parseJson(data);
  }
}

function refill({ before, after, isPadded, chunk, delta, field }: Shape, data: string): JsonObject | undefined {
  const paddingAt = isPadded ? startOfPadding(data) : data.length;
  const end = paddingAt - after.length;
  // V8 compares slices several times faster than it runs `startsWith`.
  if (end <= before.length || data.slice(0, before.length) !== before || data.slice(end, paddingAt) !== after)
    return undefined;
  const text = parseJson(data.slice(before.length, end));
  if (typeof text !== 'string') return undefined;
  delta[field] = text;
  return chunk;
}

/** Negative unless the chunk ends in a string; otherwise where that string's last letters and digits begin. */
function startOfPadding(data: string): number {
  let start = data.length - 2;
  if (data[start] !== '"' || data[start + 1] !== '}') return -1;
  while (isLetterOrDigit(data.charCodeAt(start - 1))) start--;
  return start;
}

const isLetterOrDigit = (code: number) => (code >= 48 && code <= 57) || ((code | 32) >= 97 && (code | 32) <= 122);

/** The pattern only suggests where the text is. A parse with the probe in that place proves it. */
function shapeOf({ 0: found, 1: field = '', 2: text = '', index, input }: RegExpExecArray): Shape | undefined {
  if (input.includes(PROBE.json)) return undefined;
  const before = input.slice(0, index + found.length - text.length);
  const rest = input.slice(index + found.length);
  const unpadded = rest.slice(0, Math.max(0, startOfPadding(rest)));
  const isPadded = unpadded.endsWith(PADDING_KEY);
  const after = isPadded ? unpadded : rest;
  const chunk = parseJson(before + PROBE.json + rest);
  const choice = isObject(chunk) && Array.isArray(chunk.choices) ? chunk.choices[0] : undefined;
  if (!isObject(chunk) || !isObject(choice) || !isObject(choice.delta)) return undefined;
  return choice.delta[field] === PROBE.text
    ? { before, after, isPadded, chunk, delta: choice.delta, field }
    : undefined;
}
