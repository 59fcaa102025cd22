import type { Unattended } from '../../agent/calls/scope.ts';
import { SCRIPT_TOOL_NAME } from '../../agent/scripts/source.ts';
import { summarize } from '../../agent/turn/summary.ts';
import type { ArtifactView } from '../../protocol/artifacts.ts';
import { type Citation, numberCitations, refsIn } from '../../protocol/citations.ts';
import type { TurnEvent } from '../../protocol/events.ts';
import type { Report } from '../../protocol/tasks.ts';
import { jsonDigest } from '../../util/json.ts';

/** A host can have thousands of tools. */
const MAX_LISTED = 200;

export const EMPTY_REPORT: Report = {
  text: '',
  whole: false,
  missing: [],
  withheld: [],
  failed_calls: [],
  artifacts: [],
  tokens_used: 0,
  error: null,
};

const ENDED_EARLY: Record<string, string> = {
  max_steps: 'The assistant reached its limit of steps before it had an answer.',
  length: "The answer was cut off at the model's limit.",
  stopped: 'It was stopped before it had finished.',
};

/** An answer with a last paragraph on each source that was missing. */
export function withNotes(answer: string, missing: Report['missing']): string {
  const notes = missing.map(({ source, message }) => `This result may be incomplete without ${source}. ${message}`);
  return [answer.trim(), ...notes].filter(Boolean).join('\n\n');
}

/** A report is read as text, perhaps in a mail, so its citations are written out. */
function withSources(answer: string, all: readonly Citation[] = []): string {
  const refs = refsIn(answer);
  const cited = all.filter(({ ref }) => refs.includes(ref));
  // A tenant may have written the title, which must not become a link of its own.
  const plain = (title: string) => title.replace(/[\\[\]<>]/g, '\\$&');
  const sources = cited.map(({ title, url }, index) => `${index + 1}. ${plain(title)}${url ? `: ${url}` : ''}`);
  return `${numberCitations(answer, cited)}\n\n${sources.join('\n')}`;
}

/** How the model is asked to begin an answer when it could not do all that the prompt asks. */
const NOT_DONE = /^\W*not done\b/i;

/** Whether some call did not succeed, and no later call made up for it. */
function leftUndone(events: readonly TurnEvent[], earlier: Report): boolean {
  const inputs = new Map<string, string>();
  let failures: { tool: string; input?: string }[] = earlier.failed_calls;
  for (const event of events) {
    if (event.type === 'tool.call') inputs.set(event.toolCallId, jsonDigest(event.input));
    if (event.type !== 'tool.result') continue;
    const [tool, input] = [event.toolName, inputs.get(event.toolCallId)];
    // A call whose arguments were refused, or a script, is made up for with other arguments.
    const anyArguments = event.status === 'not_run' || tool === SCRIPT_TOOL_NAME;
    if (event.status !== 'ok') failures = [...failures, { tool, input: anyArguments ? undefined : (input ?? '') }];
    else failures = failures.filter((failure) => failure.tool !== tool || (failure.input ?? input) !== input);
  }
  return failures.length > 0;
}

/** `earlier` is the report of the turn that this one continues. */
export function reportOf(
  events: readonly TurnEvent[],
  { missing, withheld, titles }: Unattended,
  earlier: Report = EMPTY_REPORT,
): { report: Report; parked: boolean; used: string[] } {
  const { text, tokens, finishReason, error, citations } = summarize(events);
  // What the model said on the way to its answer stays in the transcript.
  const answer = summarize(events.slice(events.findLastIndex(({ type }) => type === 'tool.result') + 1)).text || text;
  const allMissing = [...new Map([...earlier.missing, ...missing].map((item) => [item.source, item])).values()];
  const failed = events.flatMap((event) =>
    event.type === 'tool.result' && event.status !== 'ok' ? { tool: event.toolName, status: event.status } : [],
  );
  const withTitle = <Item extends { tool: string }>(item: Item) => ({ ...item, title: titles.get(item.tool) });
  const shown = events.flatMap(({ type, ...artifact }) => (type === 'artifact' ? (artifact as ArtifactView) : []));
  const endedEarly = ENDED_EARLY[finishReason];
  const report = {
    text: withNotes(withSources(answer, citations), allMissing),
    whole: finishReason === 'stop' && allMissing.length === 0 && !NOT_DONE.test(answer) && !leftUndone(events, earlier),
    missing: allMissing,
    withheld: withheld.length > 0 ? withheld.slice(0, MAX_LISTED).map(withTitle) : earlier.withheld,
    failed_calls: [...earlier.failed_calls, ...failed.map(withTitle)].slice(0, MAX_LISTED),
    artifacts: [...(earlier.artifacts ?? []), ...shown].slice(0, MAX_LISTED),
    tokens_used: earlier.tokens_used + tokens,
    error: error ?? (endedEarly ? { code: finishReason, message: endedEarly } : null),
  };
  const used = events.flatMap((event) => (event.type === 'tool.result' && event.status === 'ok' ? event.toolName : []));
  return { report, parked: finishReason === 'tool_calls', used: [...new Set(used)].sort().slice(0, MAX_LISTED) };
}
