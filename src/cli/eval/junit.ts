import { escapeHtml } from '../../server/http/html.ts';
import { printableProse } from '../terminal/printable.ts';
import { explain, type Outcome, passesIn } from './outcome.ts';

/** XML has no way to write most control characters. */
const xml = (text: string) => escapeHtml(printableProse(text).replace(/[\ufffe\uffff]/g, '\ufffd'));

function testCase(outcome: Outcome): string {
  const { runs, label, passed } = outcome;
  const { name, file } = outcome.case;
  const seconds = runs.reduce((sum, { ms }) => sum + ms, 0) / 1000;
  const { reasons, answer } = explain(outcome);
  const message = `${passesIn(runs)} of ${runs.length} runs passed`;
  const failure = passed ? '' : `<failure message="${message}">${xml([...reasons, '', answer].join('\n'))}</failure>`;
  const attributes = `name="${xml(name)}" classname="${xml(label)}" file="${xml(file)}" time="${seconds.toFixed(3)}"`;
  return `    <testcase ${attributes}>${failure}</testcase>`;
}

const counts = (outcomes: readonly Outcome[]) =>
  `tests="${outcomes.length}" failures="${outcomes.filter(({ passed }) => !passed).length}"`;

/** A suite for each configuration, and a test for each case. */
export function junitReport(outcomes: readonly Outcome[]): string {
  const suites = [...new Set(outcomes.map(({ label }) => label))].flatMap((label) => {
    const own = outcomes.filter((outcome) => outcome.label === label);
    return [`  <testsuite name="${xml(label)}" ${counts(own)}>`, ...own.map(testCase), '  </testsuite>'];
  });
  const head = ['<?xml version="1.0" encoding="UTF-8"?>', `<testsuites name="turnpike eval" ${counts(outcomes)}>`];
  return [...head, ...suites, '</testsuites>', ''].join('\n');
}
