import { isObject, type Json, type JsonObject, parseJson } from '../../util/json.ts';

const TEXT_FIELD = /"(content|reasoning_content|reasoning)": ?("(?:[^"\\]|\\.)+")/;
/** OpenAI and Azure pad each chunk with random characters, to hide the length of its text. */
const PADDING_KEY = ',"obfuscation":"';
/** Needs no parsing. V8 copies a slice of up to 12 characters, where a longer one would keep the whole chunk alive. */
const SHORT_PLAIN_STRING = /^"[ !#-[\]-\uffff]{1,12}"$/;
const LONGEST_CHUNK_CHARS = 2_000;
/** A marker for the text. A backslash is valid JSON only in a string, so the marker parses only as one whole value. */
const PROBE = { json: '"\\u0000"', text: '\0' };

interface Template {
  before: string;
  /** Up to the padding, if there is any. */
  after: string;
  isPadded: boolean;
  chunk: JsonObject;
  delta: JsonObject;
  field: string;
}

/**
 * Most servers wrap every few characters of text in the same 200 bytes of JSON, and parsing those is most of a stream's
 * cost. This keeps an earlier chunk as a template. If a chunk differs from it only in its text, only that text is
 * parsed.
 */
export class TemplateParser {
  #template: Template | undefined;
  /** Stop making templates after three more misses than hits. */
  #missesLeft = 3;

  /** Like `parseJson`, apart from padding. The result is reused: do not change it or keep it past the next call. */
  parse(data: string): Json | undefined {
    const filled = this.#template && fillTemplate(this.#template, data);
    if (filled) {
      this.#missesLeft++;
      return filled;
    }
    const match = this.#missesLeft > 0 && data.length <= LONGEST_CHUNK_CHARS && TEXT_FIELD.exec(data);
    if (match) {
      this.#missesLeft--;
      this.#template = templateOf(match);
    }
    return parseJson(data);
  }
}

function fillTemplate(
  { before, after, isPadded, chunk, delta, field }: Template,
  data: string,
): JsonObject | undefined {
  const paddingAt = isPadded ? startOfPadding(data) : data.length;
  const end = paddingAt - after.length;
  // V8 compares slices several times faster than it runs `startsWith`.
  if (end <= before.length || data.slice(0, before.length) !== before || data.slice(end, paddingAt) !== after)
    return undefined;
  const json = data.slice(before.length, end);
  const text = SHORT_PLAIN_STRING.test(json) ? json.slice(1, -1) : parseJson(json);
  if (typeof text !== 'string') return undefined;
  delta[field] = text;
  return chunk;
}

/** Where the trailing letters and digits of the chunk's last string begin, or -1 if it does not end in a string. */
function startOfPadding(data: string): number {
  let start = data.length - 2;
  if (data[start] !== '"' || data[start + 1] !== '}') return -1;
  while (isLetterOrDigit(data.charCodeAt(start - 1))) start--;
  return start;
}

const isLetterOrDigit = (code: number) => (code >= 48 && code <= 57) || ((code | 32) >= 97 && (code | 32) <= 122);

/** The regex may match the wrong field. Parsing with the marker in its place confirms that it is the delta's text. */
function templateOf({ 0: found, 1: field = '', 2: text = '', index, input }: RegExpExecArray): Template | undefined {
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
