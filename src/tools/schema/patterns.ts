import { createRequire } from 'node:module';
import { LRUCache } from 'lru-cache';
import { isObject, type JsonObject } from '../../util/json.ts';

const MAX_PATTERN_CHARS = 2_000;
/** RE2's own limit on the product of nested repeat counts. */
const MAX_REPEATS = 1_000;
/** For all the patterns of one schema. A unit is about one RE2 instruction, or a few microseconds of compiling. */
const MAX_WEIGHT = 20_000;
const CACHED_WEIGHT = 200_000;
const WEIGHTS = { pattern: 50, unicodeClass: 20, caselessRange: 500 };

const TOKENS = /\\[pPux]\{[^{}]*\}|\\.|\[(?:\[:\^?\w+:\]|\\.|[^\\\]])*\]?|\(\?[imsU-]*\)|\{\d+(?:,\d*)?\}|./gsu;
const UNICODE_CLASSES = /\\[pP](?:\{[^{}]*\}|\w)/g;
const INLINE_FLAGS = /\(\?[msU-]*i[msU-]*(?=[:)])/g;
/** RE2's `\s` is ASCII only. */
const SPACES = String.raw`\s\v\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff`;
const RE2_EQUIVALENTS = new Map([
  ['\\A', '^'],
  ['\\Z', '$'],
  ['\\z', '$'],
  ['\\s', `[${SPACES}]`],
  ['\\S', `[^${SPACES}]`],
]);

interface Pattern {
  /** The worst-case number of steps for each character of a text. */
  size: number;
  test(text: string): boolean;
}

const require = createRequire(import.meta.url);
const parses = new LRUCache<string, boolean>({ max: 2_000, memoMethod: tryToParse });
const patterns = new LRUCache<string, Pattern>({
  maxSize: CACHED_WEIGHT,
  sizeCalculation: (_pattern, source) => weigh(tokensOf(source)),
  memoMethod: compilePattern,
});

/** The patterns of a schema that will not be checked, each with the reason. No pattern is run or expanded here. */
export function uncheckedPatterns(subschemas: readonly JsonObject[]): Map<string, string> {
  const unchecked = new Map<string, string>();
  let allowance = MAX_WEIGHT;
  for (const source of new Set(subschemas.flatMap(patternsOf))) {
    const tokens = source.length <= MAX_PATTERN_CHARS && allowance > 0 ? tokensOf(source) : undefined;
    const weight = tokens ? weigh(tokens) : Number.POSITIVE_INFINITY;
    if (!tokens || weight > allowance) {
      unchecked.set(source, 'is too large, alone or with the others. Shorten it, and use maxLength for long repeats');
      continue;
    }
    allowance -= weight;
    if (!isRunnable(tokens))
      unchecked.set(source, 'is not valid in RE2. Write it without lookaround or backreferences');
  }
  return unchecked;
}

export function patternsOf({ pattern, patternProperties }: JsonObject): string[] {
  const sources = isObject(patternProperties) ? Object.keys(patternProperties) : [];
  return typeof pattern === 'string' ? [pattern, ...sources] : sources;
}

/** A matcher that takes linear time. Never call it with a pattern that `uncheckedPatterns` reported. */
export function patternFor(source: string): Pattern {
  return patterns.memo(source);
}

function compilePattern(source: string): Pattern {
  const program = compile(tokensOf(source).join(''));
  // `program.test` would grow a cache of up to 8 MB for each pattern.
  return { size: program.programSize(), test: (text) => program.matcher(text).find() };
}

function compile(expression: string) {
  const { RE2JS }: typeof import('re2js') = require('re2js');
  return RE2JS.compile(RE2JS.translateRegExp(expression));
}

function tryToParse(expression: string): boolean {
  try {
    compile(expression);
    return true;
  } catch {
    return false;
  }
}

/** Checks a pattern's syntax on a copy that is cheap to compile: no repeat counts, Unicode tables or case folding. */
function isRunnable(tokens: readonly string[]): boolean {
  const expression = tokens.map((token) => (repeatsOf(token) === undefined ? token : '{1}')).join('');
  const simplified = expression.replace(UNICODE_CLASSES, '\\d').replace(INLINE_FLAGS, '(?s');
  return (
    !tokens.some((token) => token === '\\k' || token === '\\Q' || isBackwardRange(token)) &&
    parses.memo(simplified) &&
    (expression.match(UNICODE_CLASSES) ?? []).every((name) => parses.memo(name))
  );
}

/** Splits a pattern into escapes, classes, counts and single characters, and respells what RE2 would misread. */
function tokensOf(source: string): string[] {
  const [, delimited, flags] = /^\/(\^.*)\/([imsu]*)$/s.exec(source) ?? [];
  const inline = flags?.replaceAll('u', '');
  const bare = `${inline ? `(?${inline})` : ''}${delimited ?? source}`;
  return (bare.replace(/(?<=\\[pP]\{)(?:Script|sc|General_Category|gc)=/g, '').match(TOKENS) ?? []).map((token) =>
    token.startsWith('[')
      ? token.replace(/\\./gs, (escaped) => (escaped === '\\s' ? `${SPACES}\\s` : escaped))
      : (RE2_EQUIVALENTS.get(token) ?? token),
  );
}

function countsOf(token: string): number[] {
  return /^\{\d/.test(token) ? (token.match(/\d+/g) ?? []).map(Number) : [];
}

function repeatsOf(token: string): number | undefined {
  return countsOf(token).at(-1);
}

function isBackwardRange(token: string): boolean {
  const [least = 0, most = least] = countsOf(token);
  return most < least;
}

/** Estimates the cost of compiling a pattern, with counted repeats expanded. */
function weigh(tokens: readonly string[]): number {
  const outer: { weight: number; repeats: number }[] = [];
  let group = { weight: 0, repeats: 1 };
  let last = { weight: 0, repeats: 1 };
  for (const token of tokens) {
    if (token === '(') {
      outer.push(group);
      group = { weight: 1, repeats: 1 };
      continue;
    }
    // A count after flags such as `(?i)` repeats what stands before them.
    if (token.startsWith('(?')) continue;
    const count = repeatsOf(token);
    if (count !== undefined) {
      group.weight -= last.weight;
      last = { weight: (last.weight + 1) * Math.max(count, 1), repeats: last.repeats * Math.max(count, 1) };
      if (last.repeats > MAX_REPEATS) return Number.POSITIVE_INFINITY;
    } else if (token === ')' && outer.length > 0) {
      last = group;
      group = outer.pop() ?? group;
    } else {
      last = { weight: 1 + (token.match(UNICODE_CLASSES)?.length ?? 0) * WEIGHTS.unicodeClass, repeats: 1 };
    }
    group.weight += last.weight;
    group.repeats = Math.max(group.repeats, last.repeats);
  }

  const expression = tokens.join('');
  const caselessRanges = expression.match(INLINE_FLAGS) ? (expression.match(/-[^ -[\]-~]/g)?.length ?? 0) : 0;
  return WEIGHTS.pattern + expression.length + group.weight + caselessRanges * WEIGHTS.caselessRange;
}
