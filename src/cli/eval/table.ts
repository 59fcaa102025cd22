import { styleText } from 'node:util';
import { cut, oneLine } from '../../util/text.ts';
import { printable } from '../terminal/printable.ts';
import type { Screen, Style } from '../terminal/screen.ts';
import { dollars, explain, type Outcome, passesIn, type Run, sumOfCosts } from './outcome.ts';

const NAME_CHARS = 56;
const ANSWER_CHARS = 600;
const MAX_REASONS = 8;

type Cell = [text: string, style?: Style];

const costOf = (runs: readonly Run[]) => sumOfCosts(runs.map(({ costUsd }) => costUsd));

/** Cost and time are for one run, on average. */
function caseCell({ passed, runs }: Outcome): Cell {
  const cost = costOf(runs);
  const seconds = runs.reduce((sum, { ms }) => sum + ms, 0) / runs.length / 1000;
  const figures = `${passesIn(runs)}/${runs.length}  ${dollars(cost && cost / runs.length)}  ${seconds.toFixed(1)} s`;
  return passed ? [`pass ${figures}`, 'green'] : [`FAIL ${figures}`, 'red'];
}

/** Each row is a case, with its outcome under each configuration. */
export function printTable(rows: readonly Outcome[][]): void {
  const labels = rows[0]?.map(({ label }) => label) ?? [];
  const columns = labels.map((_label, at) => rows.flatMap((row) => row[at]?.runs ?? []));
  const lines: Cell[][] = [
    ['Case', ...labels].map((text) => [printable(text), 'bold']),
    ...rows.map((row): Cell[] => [[printable(oneLine(row[0]?.case.name ?? '', NAME_CHARS))], ...row.map(caseCell)]),
    ['Runs that passed', ...columns.map((runs) => `${Math.floor((100 * passesIn(runs)) / runs.length)}%`)].map(
      (text) => [text, 'bold'],
    ),
    ['Cost of all runs', ...columns.map((runs) => dollars(costOf(runs)))].map((text) => [text, 'bold']),
  ];
  const widths = lines[0]?.map((_cell, at) => Math.max(...lines.map((line) => line[at]?.[0].length ?? 0))) ?? [];
  for (const line of lines) {
    const cells = line.map(([text, style], at) => {
      const padded = at === labels.length ? text : text.padEnd(widths[at] ?? 0);
      return style ? styleText(style, padded) : padded;
    });
    console.log(cells.join('    '));
  }
}

export function printFailure(screen: Screen, outcome: Outcome): void {
  const { reasons, answer } = explain(outcome);
  screen.line(`FAIL ${outcome.case.name} (${outcome.case.file}, under ${outcome.label})`, 'red');
  for (const reason of reasons.slice(0, MAX_REASONS)) screen.line(`  ${reason}`);
  if (reasons.length > MAX_REASONS) screen.line(`  And ${reasons.length - MAX_REASONS} more.`);
  screen.prose(answer.length > ANSWER_CHARS ? `${cut(answer, ANSWER_CHARS)} …` : answer);
  screen.line();
}

/** On a terminal the line is rewritten. In a log, each tenth of the runs gets a line. */
export function showProgress(done: number, total: number, failed: number): void {
  const line = `${done} of ${total} runs done, ${failed} failed`;
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${done < total ? line : ''}`);
  else if (done % Math.ceil(total / 10) === 0) console.error(line);
}
