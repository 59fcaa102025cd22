import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { readVariable } from '../../infra/env.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { noteUnreadEnvFile } from '../env-file.ts';
import { closeOnSignal } from '../signals.ts';
import { Screen } from '../terminal/screen.ts';
import type { HostServer } from './case-run.ts';
import { failuresOf } from './checks.ts';
import { type Configuration, type ConfigurationOptions, readConfigurations } from './configurations.ts';
import { Harness } from './harness.ts';
import { junitReport } from './junit.ts';
import { dollars, type Outcome, passesIn, type Run, sumOfCosts } from './outcome.ts';
import { type FiledCase, readCases } from './read-cases.ts';
import { describedSources } from './recorded-tools.ts';
import { printFailure, printTable, showProgress } from './table.ts';

export interface EvalOptions extends Omit<ConfigurationOptions, 'demo'> {
  demo?: boolean;
  repeat: number;
  passRate: number;
  concurrency: number;
  judge?: string | false;
  junit?: string;
  mcpUrl?: string;
}

interface Judging {
  judge?: Harness;
  costs: (number | null)[];
}

/** Runs every case under every configuration, and reports. Resolves to the exit code. */
export async function evaluate(paths: string[], options: EvalOptions): Promise<number> {
  const { env } = process;
  await noteUnreadEnvFile();
  const demo = options.demo ? await import('../../../demo/settings.ts') : undefined;
  const cases = readCases(paths.length > 0 ? paths : [demo?.CASES ?? 'evals']);
  const chosen = { ...options, demo: demo?.assistantSettings(env) };
  const configurations = await readConfigurations(chosen, env);
  checkTools(cases, configurations);
  const hostServer = hostServerOf(options.mcpUrl);
  const hasRubrics = cases.some(({ expect }) => expect.rubric);
  // The demo's stand-in follows fixed rules, and cannot judge.
  const judgeId = options.judge ?? (chosen.demo?.models ? false : undefined);
  if (options.junit) writeReport(options.junit, []);

  const folder = mkdtempSync(join(tmpdir(), 'turnpike-eval-'));
  const opened: Harness[] = [];
  async function open({ settings }: Configuration): Promise<Harness> {
    opened.push(await Harness.open(settings, folder, env));
    return opened.at(-1) as Harness;
  }
  const removeFolder = () => rmSync(folder, { recursive: true, force: true });
  closeOnSignal(async () => {
    process.exitCode = 130;
    removeFolder();
  });
  try {
    const columns: { label: string; harness: Harness }[] = [];
    for (const configuration of configurations) columns.push({ ...configuration, harness: await open(configuration) });
    const judging: Judging = { costs: [] };
    if (hasRubrics && judgeId !== false) {
      const [named] = judgeId ? await readConfigurations({ ...chosen, model: [judgeId] }, env) : [];
      judging.judge = named ? await open(named) : opened[0];
    }

    const rows = cases.map((testCase) =>
      columns.map(({ label, harness }) => ({ case: testCase, label, harness, runs: [] as Run[], passed: false })),
    );
    const outcomes = rows.flat();
    const queue = outcomes.flatMap((outcome) => Array.from({ length: options.repeat }, () => outcome));
    const waiting = queue.values();
    let [done, failed] = [0, 0];
    showProgress(done, queue.length, failed);
    const lanes = Array.from({ length: options.concurrency }, async () => {
      for (const outcome of waiting) {
        const run = await runOnce(outcome.harness, outcome.case, judging, hostServer);
        outcome.runs.push(run);
        outcome.passed = passesIn(outcome.runs) * 100 >= options.passRate * options.repeat;
        failed += Number(run.failures.length > 0);
        showProgress(++done, queue.length, failed);
      }
    });
    await Promise.all(lanes);

    const screen = new Screen();
    for (const outcome of outcomes) if (!outcome.passed) printFailure(screen, outcome);
    printTable(rows);
    if (judging.costs.length > 0) screen.line(`The judge's cost, besides: ${dollars(sumOfCosts(judging.costs))}`);
    if (hasRubrics && !judging.judge) screen.line('Rubrics were not checked. Name a model with --judge.', 'yellow');
    if (options.junit) writeReport(options.junit, outcomes);
    return outcomes.every(({ passed }) => passed) ? 0 : 1;
  } finally {
    await Promise.all(opened.map((harness) => harness.close()));
    removeFolder();
  }
}

async function runOnce(harness: Harness, testCase: FiledCase, judging: Judging, hostServer?: HostServer): Promise<Run> {
  const startedAt = performance.now();
  const { answer, costUsd } = await harness.run(testCase, hostServer);
  const ms = performance.now() - startedAt;
  const failures = [...answer.faults, ...failuresOf(testCase.expect, answer, costUsd)];
  // A run that has failed already is not worth the judge's tokens.
  if (testCase.expect.rubric && judging.judge && failures.length === 0) {
    const verdict = await judging.judge.judge(testCase, answer);
    judging.costs.push(verdict.costUsd);
    if (verdict.failure) failures.push(verdict.failure);
  }
  return { failures, text: answer.text, costUsd, ms };
}

function checkTools(cases: readonly FiledCase[], configurations: readonly Configuration[]): void {
  for (const testCase of cases) {
    try {
      for (const { settings } of configurations) describedSources(testCase, settings);
    } catch (error) {
      throw new TurnpikeError('invalid_setting', `${testCase.file}: ${(error as Error).message}`);
    }
  }
}

function hostServerOf(url: string | undefined): HostServer | undefined {
  if (url === undefined) return undefined;
  const token = readVariable(process.env, 'TURNPIKE_MCP_TOKEN');
  if (!token) throw new TurnpikeError('invalid_setting', '--mcp-url needs a token in TURNPIKE_MCP_TOKEN.');
  return { host_mcp_url: url, host_mcp_token: token };
}

/** Also called before the runs, so that a wrong path costs no tokens and no stale report is left. */
function writeReport(file: string, outcomes: readonly Outcome[]): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, junitReport(outcomes));
  } catch (error) {
    throw new TurnpikeError('invalid_setting', `--junit: ${(error as Error).message}`);
  }
}
