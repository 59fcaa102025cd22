import type { ResultView } from '../../protocol/calls.ts';
import { groupBy } from '../../util/group.ts';
import { isWaiting, type ToolPart } from './messages.ts';

/** From this many calls on, Turnpike's own interfaces show one card, and then one line. */
export const BATCH_SIZE = 4;

export type Outcome = ResultView['status'] | 'running' | 'waiting';

/** What needs the visitor's attention comes first. */
const OUTCOMES: Outcome[] = ['unknown', 'failed', 'ok', 'not_run', 'denied', 'running', 'waiting'];

export function outcomeOf(call: ToolPart): Outcome {
  if (isWaiting(call)) return 'waiting';
  return call.result?.status ?? ((call.decision ?? call.deciding) === 'deny' ? 'denied' : 'running');
}

/** The calls that have each outcome. An outcome that none has is left out. */
export const byOutcome = (calls: readonly ToolPart[]): [Outcome, ToolPart[]][] =>
  OUTCOMES.map((outcome): [Outcome, ToolPart[]] => [
    outcome,
    calls.filter((call) => outcomeOf(call) === outcome),
  ]).filter(([, found]) => found.length > 0);

export type SimilarCalls = [ToolPart, ...ToolPart[]];

/** Groups the calls whose cards would differ only in their arguments. */
export function groupSimilar(calls: readonly ToolPart[]): SimilarCalls[] {
  const groups = groupBy(calls, ({ toolName, title, source, reason, untrustedText, choices }) =>
    JSON.stringify([toolName, title, source, reason, untrustedText, choices]),
  );
  return [...groups.values()] as SimilarCalls[];
}

/** The name of every argument that any of the calls has. */
export const argumentNames = (calls: readonly ToolPart[]): string[] => [
  ...new Set(calls.flatMap(({ input }) => Object.keys(input))),
];
