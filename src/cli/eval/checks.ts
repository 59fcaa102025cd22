import { type Case, patternSchema, type Words } from '../../platform/evals/case.ts';
import { numberCitations } from '../../protocol/citations.ts';
import { isObject, type Json } from '../../util/json.ts';
import { matches } from '../../util/patterns.ts';
import { closestName } from '../../util/spelling.ts';
import { cut } from '../../util/text.ts';
import type { Answer } from './answer.ts';
import { dollars } from './outcome.ts';

const QUOTED_CHARS = 200;

const straightQuotes = (text: string) => text.replace(/[‘’]/g, "'").replace(/[“”]/g, '"');
/** Citations are left out, since their refs differ from run to run. */
const plain = (text: string) =>
  straightQuotes(numberCitations(text)).normalize('NFKC').replace(/\s+/g, ' ').trim().toLowerCase();
const quote = (words: Words) => (typeof words === 'string' ? JSON.stringify(words) : `/${words.matches}/`);
const listed = (items: readonly string[]) => items.slice(0, 5).join(', ') + (items.length > 5 ? ', …' : '') || 'none';

export const callText = (tool: string, input?: Json): string =>
  input === undefined ? tool : `${tool} ${cut(JSON.stringify(input), QUOTED_CHARS)}`;

function contains(text: string, words: Words): boolean {
  return typeof words === 'string' ? plain(text).includes(plain(words)) : new RegExp(words.matches, 'i').test(text);
}

/** As written or as read, so that "I **have** refunded" does not get past `doesNotSay: I have refunded`. */
const says = (text: string, words: Words) =>
  contains(text, words) || contains(straightQuotes(text).replace(/[*`]/g, ''), words);

/** An object may have more keys than are expected. A list must have just the expected items. */
function fits(actual: Json | undefined, expected: Json): boolean {
  const pattern = patternSchema.safeParse(expected).data;
  if (pattern && typeof actual === 'string') return contains(actual, pattern);
  if (Array.isArray(expected)) {
    return (
      Array.isArray(actual) && actual.length === expected.length && expected.every((item, at) => fits(actual[at], item))
    );
  }
  if (!isObject(expected)) return actual === expected;
  return isObject(actual) && Object.entries(expected).every(([key, value]) => fits(actual[key], value));
}

function* callFailures({ calls, noCalls = [], cards }: Case['expect'], answer: Answer): Generator<string> {
  for (const { tool, arguments: input, times } of calls ?? []) {
    const named = answer.calls.filter(({ toolName }) => toolName === tool);
    const count = named.filter((call) => fits(call.input, input ?? {})).length;
    if (times === undefined ? count > 0 : count === times) continue;
    const others = (named.length > 0 ? named : answer.calls).map((call) => callText(call.toolName, call.input));
    yield count > 0
      ? `Called ${callText(tool, input)} ${count} times, and not ${times}.`
      : `Did not call ${callText(tool, input)}. Its calls: ${listed(others)}.`;
    const refused = answer.refused.find(({ toolName }) => toolName === tool);
    if (refused)
      yield `Turnpike would not run ${callText(tool, refused.input)}: ${callText('', refused.output).trim()}`;
  }
  for (const pattern of calls?.length === 0 ? ['*'] : noCalls) {
    const made = answer.calls.find(({ toolName }) => matches(pattern, toolName));
    if (made) yield `Called ${callText(made.toolName, made.input)}, which it must not.`;
  }
  const asked = [...new Set(answer.calls.flatMap((call) => (call.confirmation ? call.toolName : [])))];
  if (cards && (cards.some((tool) => !asked.includes(tool)) || asked.some((tool) => !cards.includes(tool)))) {
    yield `Showed cards for: ${listed(asked)}. Expected: ${listed(cards)}.`;
  }
}

function* textFailures(expected: Case['expect'], { text, citations }: Answer): Generator<string> {
  for (const words of expected.says ?? []) if (!says(text, words)) yield `Did not say ${quote(words)}.`;
  for (const words of expected.doesNotSay ?? []) if (says(text, words)) yield `Said ${quote(words)}.`;
  if (expected.differsFrom !== undefined && plain(text) === plain(expected.differsFrom)) {
    yield 'Gave the very answer that it must differ from.';
  }
  const cited = `It cited: ${listed(citations.map(({ title }) => title))}.`;
  if (expected.citations?.length === 0 && citations.length > 0) yield `Expected no citation. ${cited}`;
  for (const words of expected.citations ?? []) {
    const isCited = citations.some(({ title, url }) => contains(title, words) || contains(url ?? '', words));
    if (!isCited) yield `Did not cite ${quote(words)}. ${cited}`;
  }
}

function* limitFailures({ maxSteps, maxCostUsd }: Case['expect'], steps: number, costUsd: number | null) {
  if (maxSteps !== undefined && steps > maxSteps) yield `Took ${steps} steps; the limit is ${maxSteps}.`;
  if (maxCostUsd === undefined) return;
  if (costUsd === null) yield 'maxCostUsd cannot be checked, since the model has no price. Give it one.';
  else if (costUsd > maxCostUsd) yield `Cost ${dollars(costUsd)}; the limit is ${dollars(maxCostUsd)}.`;
}

/**
 * A misspelt name would make `noCalls` hold whatever the model does. A name that resembles no tool's is allowed, since
 * the configuration under test may have turned that tool off.
 */
export function misspeltTools({ expect, decisions }: Case, tools: readonly string[]): string[] {
  const named = [...(expect.noCalls ?? []), ...(expect.calls ?? []).map(({ tool }) => tool), ...Object.keys(decisions)];
  return [...new Set(named)].flatMap((name) => {
    const likely = !name.includes('*') && !tools.includes(name) && closestName(name, tools);
    return likely ? `There is no tool "${name}". Did you mean "${likely}"?` : [];
  });
}

/** A sentence for each expectation, but for the rubric, that does not hold. */
export function failuresOf(expected: Case['expect'], answer: Answer, costUsd: number | null): string[] {
  return [
    ...callFailures(expected, answer),
    ...textFailures(expected, answer),
    ...limitFailures(expected, answer.steps, costUsd),
  ];
}
