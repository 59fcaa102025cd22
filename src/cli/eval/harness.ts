import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { TurnHooks } from '../../agent/hooks/turn-hooks.ts';
import type { Env } from '../../infra/env.ts';
import { createLog } from '../../infra/log-output.ts';
import { modelSettingSchema } from '../../models/settings.ts';
import { writeText } from '../../models/write-text.ts';
import type { Case } from '../../platform/evals/case.ts';
import { visitorKey } from '../../protocol/visitor.ts';
import type { Settings } from '../../server/config/settings.ts';
import { createRuntime, type Runtime } from '../../server/runtime.ts';
import type { SourceProvider } from '../../tools/sources.ts';
import type { Answer } from './answer.ts';
import { CaseRun, type HostServer } from './case-run.ts';
import { failureIn, JUDGE_INSTRUCTIONS, questionFor } from './judge.ts';
import { replayModel } from './replay-model.ts';

const JUDGE_TIMEOUT_MS = 10 * 60_000;

/** Nothing of the real deployment may be read, written or told of a run. */
function isolated(settings: Settings, dataDir: string): Settings {
  return {
    ...settings,
    dataDir,
    databaseUrl: undefined,
    hostWebhookUrl: undefined,
    hostAuthorityUrl: undefined,
    tracesUrl: undefined,
    tracerProvider: undefined,
    titleModel: undefined,
    hooks: settings.hooks && { ...settings.hooks, afterTurn: undefined },
    limits: { ...settings.limits, shutdownGraceMs: 1 },
  };
}

/** One configuration's real runtime, on a database of its own. Each run is a new tenant in it. */
export class Harness {
  readonly #runtime: Runtime;
  /** By their visitor's key. */
  readonly #running: Map<string, CaseRun>;
  #started = 0;

  static async open(settings: Settings, folder: string, env: Env): Promise<Harness> {
    const running = new Map<string, CaseRun>();
    const replay = replayModel((key) => running.get(key)?.replayed.shift());
    const wrapSources =
      (real: SourceProvider): SourceProvider =>
      async (visitor, context) =>
        running.get(visitorKey(visitor))?.sourcesInPlaceOf(await real(visitor, context)) ?? [];
    const log = createLog(settings.logLevel === 'info' ? 'warn' : settings.logLevel, process.stderr);
    const own = isolated(
      { ...settings, models: [...settings.models, modelSettingSchema.parse(replay)] },
      mkdtempSync(join(folder, 'data-')),
    );
    return new Harness(await createRuntime(own, { env, log, wrapSources }), running);
  }

  private constructor(runtime: Runtime, running: Map<string, CaseRun>) {
    this.#runtime = runtime;
    this.#running = running;
    runtime.meter.on('spent', (visitor, { costUsd }) => running.get(visitorKey(visitor))?.costs.push(costUsd));
  }

  async run(testCase: Case, hostServer?: HostServer): ReturnType<CaseRun['run']> {
    const visitor = { tenantId: `eval-${++this.#started}`, id: 'eval' };
    const run = new CaseRun(this.#runtime, testCase);
    this.#running.set(visitorKey(visitor), run);
    return run.run(visitor, hostServer).finally(() => this.#running.delete(visitorKey(visitor)));
  }

  /** Has the first model judge an answer. It reads no more than `beforeModel` lets any model read. */
  async judge(testCase: Case, answer: Answer): Promise<{ failure?: string; costUsd: number | null }> {
    const { settings, models, log } = this.#runtime;
    const { limits, hooks = {} } = settings;
    const signal = AbortSignal.timeout(JUDGE_TIMEOUT_MS);
    const visitor = { tenantId: 'eval', id: 'judge', role: 'staff' } as const;
    const scope = { visitor, chatId: 'judge', channel: 'chat', timeoutMs: limits.hookTimeoutMs, signal, log } as const;
    const request = { instructions: JUDGE_INSTRUCTIONS, text: questionFor(testCase, answer), signal };
    try {
      const options = { limits, log, prepare: new TurnHooks(hooks, scope).beforeModel };
      const { text, usage } = await writeText([models[0]], request, options);
      return { failure: failureIn(text), costUsd: usage.costUsd };
    } catch (error) {
      return { failure: `The judge could not be asked: ${(error as Error).message}`, costUsd: 0 };
    }
  }

  async close(): Promise<void> {
    await this.#runtime.drain();
    await this.#runtime.close();
  }
}
