import { setTimeout as sleep } from 'node:timers/promises';
import { Poller } from '../../infra/poller.ts';
import { ASK_REASONS } from '../../protocol/approvals.ts';
import type { Run } from '../../protocol/tasks.ts';
import { Slots } from '../../util/slots.ts';
import { steadyNow } from '../../util/time.ts';
import { checkContinuity } from '../lifecycle/continuity.ts';
import type { Dependencies } from './dependencies.ts';
import { firstExpired, firstQueued, leaseRun, queueDue, queueRun } from './queue.ts';
import { bodyOf, type RunRow, toRun } from './run.ts';
import type { Runner } from './runner.ts';
import { findTask, type Scope } from './tasks.ts';

/** Runs may keep the event loop this busy. A higher share clears a backlog sooner, but slows chat turns. */
const BUSY_SHARE = 0.87;
/** If chat alone takes more than that, runs still start at this pace. */
const LONGEST_YIELD_MS = 100;
/** How long runs are started before due tasks are looked for again. */
const ROUND_MS = 1000;

const EXPIRED = { code: 'approval_lapsed', message: 'Its parked call lapsed without a decision, so that was not run.' };
const EXPIRED_AFTER_RESTORE = {
  code: EXPIRED.code,
  message: `Its parked call lapsed without a decision. ${ASK_REASONS.restored}`,
};

/** Waits until the work that was just started has left the event loop time for other things. */
async function yieldToChat(since: ReturnType<typeof performance.eventLoopUtilization>): Promise<void> {
  const deadline = steadyNow() + LONGEST_YIELD_MS;
  do await sleep(1);
  while (performance.eventLoopUtilization(since).utilization > BUSY_SHARE && steadyNow() < deadline);
}

type SchedulerDependencies = Dependencies & { runner: Runner };

/** Queues due tasks and starts queued runs. Any number of processes can do so on one database. */
export class Scheduler {
  readonly #deps: SchedulerDependencies;
  readonly #poller: Poller;
  readonly #slots: Slots;

  constructor(deps: SchedulerDependencies) {
    this.#deps = deps;
    const { runs, runsPerTenant } = deps.settings.limits.tasks;
    this.#slots = new Slots(runs, runsPerTenant);
    this.#poller = new Poller('scheduling tasks', deps.log, () => this.#round());
  }

  async runNow(scope: Scope, taskId: string): Promise<Run> {
    const run = await this.#deps.store.transaction(async (db) => queueRun(db, await findTask(db, scope, taskId), null));
    this.#poller.wake();
    return toRun(run);
  }

  /** Counts a run that was started elsewhere, so that `close` waits for its record. */
  track(run: RunRow, done: Promise<void>): void {
    this.#slots.occupy(run.tenant_id, done, this.#poller.wake);
  }

  /** Starts no more runs, and waits for those under way. */
  async close(): Promise<void> {
    await this.#poller.close();
    await this.#slots.drained();
  }

  async #round(): Promise<void> {
    const { store } = this.#deps;
    await checkContinuity(this.#deps);
    await this.#paced(() => queueDue(store));
    await this.#paced(() => this.#handleExpired());
    const roundEnds = steadyNow() + ROUND_MS;
    await this.#paced(async () => {
      if (steadyNow() > roundEnds) return void this.#poller.wake();
      return this.#start(this.#slots.free > 0 ? await firstQueued(store.db, this.#slots.atCapacity) : undefined);
    });
  }

  /** Repeats a step for as long as it finds work. */
  async #paced(step: () => Promise<boolean | undefined>): Promise<void> {
    while (!this.#poller.closing) {
      const since = performance.eventLoopUtilization();
      if (!(await step())) return;
      await yieldToChat(since);
    }
  }

  async #handleExpired(): Promise<boolean> {
    const run = await firstExpired(this.#deps.store.db);
    if (run?.status !== 'needs_approval') return this.#slots.free > 0 && this.#start(run);
    await this.#deps.runner.fail(run, bodyOf(run).afterRestore ? EXPIRED_AFTER_RESTORE : EXPIRED);
    return true;
  }

  async #start(candidate: RunRow | undefined): Promise<boolean> {
    if (!candidate) return false;
    const { store, runner, settings } = this.#deps;
    const run = await leaseRun(store.db, candidate, settings.limits.leaseMs);
    if (run) this.track(run, runner.run(run));
    return true;
  }
}
