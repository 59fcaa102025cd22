import { setTimeout as sleep } from 'node:timers/promises';
import type { Turns } from '../../agent/turn/turns.ts';
import { TurnpikeError } from '../../util/errors.ts';
import type { Dependencies } from './dependencies.ts';
import { leaseRun, updateLeasedRun } from './queue.ts';
import { RUN_PREFIX, runRows, toRun } from './run.ts';
import type { Runner } from './runner.ts';
import type { Scheduler } from './scheduler.ts';

const RETRY_MS = 50;
const TAKEN_OVER = { code: 'approval_lapsed', message: 'Its owner went on in chat, so the parked call was not run.' };

/** In a run's chat, a decision lets the parked run go on, on its own channel. A message makes it an ordinary chat. */
export function chatTurnStarter(deps: Dependencies, runner: Runner, scheduler: Scheduler): Turns['start'] {
  const { store, turns, settings } = deps;
  const { leaseMs } = settings.limits;
  return async (visitor, request) => {
    const startAsChat = () => turns.start(visitor, request);
    if (!request.chatId.startsWith(`${RUN_PREFIX}_`)) return startAsChat();
    const read = () =>
      runRows(store.db, { id: request.chatId, tenant_id: visitor.tenantId, visitor_id: visitor.id }).executeTakeFirst();

    if (request.message) {
      const live = await startAsChat();
      const run = await read();
      if (run?.status === 'needs_approval') await runner.fail(run, TAKEN_OVER, true);
      return live;
    }
    for (const deadline = Date.now() + leaseMs; Date.now() < deadline; await sleep(RETRY_MS)) {
      const parked = await read();
      if (parked?.status === 'running') continue;
      const cards = parked ? toRun(parked).pending_approvals : [];
      if (!parked || !cards.some(({ toolCallId }) => request.decisions?.has(toolCallId))) return startAsChat();
      const run = await leaseRun(store.db, parked, leaseMs);
      if (!run) continue;
      try {
        const { live, done } = await runner.resume(run, visitor, request);
        scheduler.track(run, done);
        return live;
      } catch (error) {
        await updateLeasedRun(store.db, run, { status: parked.status, held_until: parked.held_until });
        throw error;
      }
    }
    throw new TurnpikeError('chat_busy', 'A run of this task is under way. Try again when it has ended.');
  };
}
