import { wasRun } from '../../agent/calls/call.ts';
import type { Unattended } from '../../agent/calls/scope.ts';
import { waitingCards } from '../../agent/chats/histories.ts';
import { callsOf, type Transcript } from '../../agent/chats/transcript.ts';
import type { LiveTurn } from '../../agent/turn/live-turn.ts';
import type { TurnRequest } from '../../agent/turn/request.ts';
import { durably } from '../../infra/store/store.ts';
import type { Problem } from '../../protocol/tasks.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { DAY_MS } from '../../util/time.ts';
import type { Visitor } from '../identity/visitor.ts';
import type { Authority } from './authority.ts';
import type { Dependencies } from './dependencies.ts';
import { finishRun, type RunOutcome, TEMPORARY_FAILURES } from './finish.ts';
import { updateLeasedRun } from './queue.ts';
import { EMPTY_REPORT, reportOf } from './report.ts';
import { bodyOf, ownerOf, type RunRow } from './run.ts';
import { type Definition, definitionOf } from './task.ts';
import { amendTask, findTask } from './tasks.ts';

type RunnerDependencies = Dependencies & { authority: Authority };

const interrupted = (why: string) => new TurnpikeError('run_interrupted', `The run was interrupted${why}`);

/** Another attempt starts the chat over. A model might then make a write again, and the owner's words would be lost. */
function refuseToStartOver({ entries }: Transcript): void {
  if (entries.filter(({ kind }) => kind === 'user').length > 1) {
    throw interrupted(', and its owner has gone on in its chat, so it was not started again.');
  }
  if (!entries.flatMap(callsOf).some((call) => !call.readOnly && wasRun(call))) return;
  throw interrupted(' after it had begun to make changes, so it was not started again. Its transcript shows them.');
}

/** Carries out the runs that this process has leased. */
export class Runner {
  readonly #deps: RunnerDependencies;

  constructor(deps: RunnerDependencies) {
    this.#deps = deps;
  }

  /** Never rejects. */
  run(taken: RunRow): Promise<void> {
    const run = { ...taken };
    return this.#withLease(run, (lease) => this.#attempt(run, lease));
  }

  /** Goes on with a parked run, as its owner asks. Rejects, with nothing recorded, if the request is refused. */
  async resume(
    run: RunRow,
    visitor: Visitor,
    { chatId, decisions }: TurnRequest,
  ): Promise<{ live: LiveTurn; done: Promise<void> }> {
    const unattended = this.#unattended(run);
    const live = await this.#deps.turns.start(visitor, { chatId, decisions, channel: 'scheduled', unattended });
    const done = this.#withLease(run, async (lease) => ({
      ...(await this.#follow(run, { live, visitor, unattended, lease })),
      watched: true,
    }));
    return { live, done };
  }

  fail(run: RunRow, error: Problem, watched = false): Promise<void> {
    return finishRun(this.#deps, run, { ...failure(run, error), watched });
  }

  /** Keeps the lease while `work` runs, and records how it ends. `lease` aborts if the run has to stop. */
  async #withLease(run: RunRow, work: (lease: AbortSignal) => Promise<RunOutcome>): Promise<void> {
    const { store, settings, log } = this.#deps;
    const { leaseMs, tasks: limits } = settings.limits;
    const lease = new AbortController();
    const tooLong = () => new TurnpikeError('run_timeout', `The run took over ${limits.runTimeoutMs / 1000} s.`);
    const deadline = setTimeout(() => lease.abort(tooLong()), limits.runTimeoutMs);
    const heartbeat = setInterval(() => {
      updateLeasedRun(store.db, run, { held_until: Date.now() + leaseMs }).then(
        (held) => held || lease.abort(interrupted('.')),
        (error) => lease.abort(error),
      );
    }, leaseMs / 3);

    const outcome = await work(lease.signal).catch((err): RunOutcome => {
      if (err instanceof TurnpikeError) return failure(run, { code: err.code, message: err.message });
      log.error({ err, run: run.id }, 'a run failed');
      return failure(run, { code: 'internal_error', message: 'Something went wrong.' });
    });
    clearTimeout(deadline);
    clearInterval(heartbeat);
    const code = outcome.report.error?.code ?? '';
    const waitMs = code === 'shutting_down' ? 0 : limits.retryMs * run.attempts;
    const recorded =
      TEMPORARY_FAILURES.includes(code) && run.attempts < limits.attempts
        ? updateLeasedRun(store.db, run, { held_until: Date.now() + waitMs })
        : finishRun(this.#deps, run, outcome);
    // If recording fails, the lease expires and the run is tried again.
    await recorded.catch((err) => log.error({ err, run: run.id }, 'the end of a run could not be recorded'));
  }

  async #attempt(run: RunRow, lease: AbortSignal): Promise<RunOutcome> {
    const { store, settings, authority, turns } = this.#deps;
    const { attempts, mintLifetimeDays } = settings.limits.tasks;
    if (run.attempts > attempts) throw interrupted(` ${attempts} times.`);
    const task = await findTask(store.db, { tenant_id: run.tenant_id }, run.task_id);
    const definition = definitionOf(task);
    run.body = JSON.stringify({ definition, afterRestore: bodyOf(run).afterRestore });

    const purpose = { channel: 'scheduled', task_id: task.id, run_id: run.id } as const;
    const { visitor, confirmed, mintedAt } = await authority(ownerOf(run), purpose);
    if (!confirmed && Date.now() - (mintedAt ?? task.created_at) > mintLifetimeDays * DAY_MS) {
      const message = `Its owner has not opened the assistant for ${mintLifetimeDays} days, so their access is not known.`;
      throw new TurnpikeError('no_recent_mint', message);
    }
    lease.throwIfAborted();
    const unattended = { ...this.#unattended(run), check: refuseToStartOver };
    const live = await turns.start(visitor, {
      chatId: run.id,
      channel: 'scheduled',
      timezone: definition.timezone,
      unattended,
      // The message's id is fixed, so a later attempt replaces the first in the transcript.
      message: { id: run.id, text: definition.prompt },
    });
    return this.#follow(run, { live, visitor, unattended, lease });
  }

  #unattended(run: RunRow): Unattended {
    const { definition, afterRestore } = bodyOf(run);
    const namedTools = definition?.tools ?? [];
    const allowForTask = async (tool: string) => {
      if (!definition || namedTools.includes(tool)) return;
      const add = ({ tools, approved = [] }: Definition) =>
        tools.includes(tool) ? {} : { tools: [...tools, tool], approved: [...approved, tool] };
      await durably(this.#deps.store, (db) => amendTask(db, run.task_id, definition.prompt, add));
      // The rest of this run has it too, even if it is parked again.
      namedTools.push(tool);
      run.body = JSON.stringify({ ...bodyOf(run), definition });
    };
    return {
      namedTools,
      allowForTask,
      expectedTools: [
        ...new Set([
          ...(definition?.used ?? []),
          ...namedTools.filter((tool) => !definition?.approved?.includes(tool)),
        ]),
      ],
      mayRepeat: afterRestore,
      missing: [],
      withheld: [],
      titles: new Map(),
    };
  }

  async #follow(
    run: RunRow,
    turn: { live: LiveTurn; visitor: Visitor; unattended: Unattended; lease: AbortSignal },
  ): Promise<RunOutcome> {
    const { live, visitor, unattended, lease } = turn;
    const stop = () => live.stop(lease.reason);
    if (lease.aborted) stop();
    else lease.addEventListener('abort', stop);
    await live.finished;
    const { report, parked, used } = reportOf(live.events, unattended, bodyOf(run).report);
    return { report, used, cards: parked ? await waitingCards(this.#deps.store, visitor, run.id) : [] };
  }
}

function failure(run: RunRow, error: Problem): RunOutcome {
  return { report: { ...(bodyOf(run).report ?? EMPTY_REPORT), whole: false, error } };
}
