import type { ResultMark, Source, Tool } from '../../tools/source.ts';
import { oneLine } from '../../util/text.ts';
import { markByRule, type Rule } from './rules.ts';
import type { UntrustedText } from './taint.ts';

const FILE_NAME_CHARS = 80;

type Origin = Pick<Source, 'id' | 'name' | 'ruleName' | 'traits'>;

/** What a tool's result counts as, or null if it is trusted. `resultMark` is that one result's, and replaces the tool's. */
export function untrustedResult(
  rules: readonly Rule[],
  tool: Tool,
  source: Origin,
  resultMark?: ResultMark,
): UntrustedText | null {
  const { results, thirdParty, relaysContent, browserDecides } = source.traits;
  // A third party can mark its results as untrusted, but not as trusted.
  const ownMark = [resultMark, tool.resultMark].find(
    (mark) => mark === 'untrusted' || (mark && results !== 'third_party'),
  );
  const marks = [markByRule(rules, source, tool), ownMark];
  const text = { label: `${tool.title} (${source.name})`, source: source.id, tool: tool.name };
  if (marks.includes('untrusted')) return { ...text, level: 'third_party' };
  if (marks.includes('trusted') || results === 'trusted') return null;
  if (thirdParty) return { ...text, level: results, spares: tool.openWorld || relaysContent ? undefined : 'source' };
  // A browser could send any number of names.
  return { ...text, level: results, unmarked: `${source.ruleName} ${browserDecides ? '*' : tool.originalName}` };
}

/** What the model reads in the definitions of a source's tools, if nobody has reviewed them. */
export function untrustedDefinitions({ id, name, traits }: Origin): UntrustedText[] {
  return traits.unreviewed
    ? [{ level: 'third_party', label: `the descriptions of the tools of ${name}`, source: id }]
    : [];
}

/** Whether a source may learn other sources' data, and give the model instructions. */
export function isFirstParty(rules: readonly Rule[], source: Pick<Source, 'ruleName' | 'traits'>): boolean {
  const { results, thirdParty } = source.traits;
  return results !== 'third_party' || (!thirdParty && markByRule(rules, source) === 'trusted');
}

/** The untrusted text that comes with a visitor's message. */
export function untrustedInMessage(rules: readonly Rule[], fileNames: string[], hasPage: boolean): UntrustedText[] {
  const files = markByRule(rules, { ruleName: 'files' }) === 'trusted' ? [] : fileNames;
  const labels = files.map((name) => `the file ${oneLine(name, FILE_NAME_CHARS)}`);
  if (hasPage && markByRule(rules, { ruleName: 'page' }) === 'untrusted') labels.push('the page that you are on');
  return labels.map((label) => ({ level: 'third_party', label }));
}

/** Answers in a transcript that seeds a new chat may quote results which Turnpike never saw. A greeting quotes none. */
export function untrustedInTranscript(rules: readonly Rule[], messages: readonly { role: string }[]): UntrustedText[] {
  const hasAnswer = messages.some(({ role }, index) => role === 'assistant' && messages[index - 1]?.role === 'user');
  if (!hasAnswer || markByRule(rules, { ruleName: 'host' }) === 'trusted') return [];
  return [{ level: 'unvetted', label: 'earlier answers that your browser sent' }];
}
