import { groupBy } from '../../util/group.ts';
import { cut } from '../../util/text.ts';
import { type Call, wasRun } from '../calls/call.ts';

const MAX_LISTED = 100;
const ARGUMENT_CHARS = 120;

function countsOf(calls: readonly Call[]): string {
  const groups = groupBy(calls, ({ name, result }) => `${name} ${result?.status}`);
  return [...groups].map(([key, { length }]) => `${key}: ${length}`).join('; ');
}

function listOf(calls: readonly Call[]): string {
  const lines = calls
    .slice(0, MAX_LISTED)
    .map(({ name, input, result }) => `\n${name} ${cut(JSON.stringify(input), ARGUMENT_CHARS)}: ${result?.status}`);
  return lines.join('') + (calls.length > MAX_LISTED ? `\nand ${calls.length - MAX_LISTED} more` : '');
}

/** A script can catch and hide any failure, so the model is told what became of its writes. Undefined if it made none. */
export function writesOf(calls: readonly Call[]): string | undefined {
  const writes = calls.filter((call) => call.source && !call.readOnly);
  return writes.length > 0
    ? countsOf(writes) + listOf(writes.filter(({ result }) => result?.status !== 'ok'))
    : undefined;
}

/** For a script that did not finish: which calls ran, so that the model makes no write twice. */
export function unfinished(why: string, calls: readonly Call[]): string {
  if (calls.length === 0) return `${why}\nIt made no call.`;
  const writes = calls.filter((call) => !call.readOnly && wasRun(call));
  const sent =
    writes.length > 0 ? `These writes were sent, so do not repeat them:${listOf(writes)}` : 'No write was sent.';
  return `${why}\nIts calls: ${countsOf(calls)}.\n${sent}`;
}
