import { prepared } from '../../infra/store/prepared.ts';
import type { Db, Store } from '../../infra/store/store.ts';
import type { PauseReason, Problem, Report, Run } from '../../protocol/tasks.ts';
import type { Settings } from '../../server/config/settings.ts';
import { oneLine } from '../../util/text.ts';
import { rfc3339 } from '../../util/time.ts';
import { HOST } from '../outbox/host-signer.ts';
import { enqueue, type Outbox } from '../outbox/outbox.ts';
import { pauseTasks } from './pause.ts';
import { updateLeasedRun } from './queue.ts';
import { bodyOf, type RunBody, type RunRow, toRun } from './run.ts';
import { pauseOf } from './task.ts';
import { amendTask } from './tasks.ts';

export interface RunEvent {
  type: 'run.completed' | 'run.failed' | 'run.needs_approval';
  timestamp: string;
  data: Run;
}

/** Failures that end all of a visitor's runs until someone acts. */
const PAUSES: Record<string, PauseReason> = {
  visitor_left: 'visitor_left',
  visitor_revoked: 'visitor_revoked',
  no_recent_mint: 'no_recent_mint',
};
/** Temporary failures, which are worth another attempt. */
export const TEMPORARY_FAILURES = [
  'shutting_down',
  'too_many_turns',
  'chat_busy',
  'store_unavailable',
  'authority_unavailable',
];
/** Failures that say nothing about the task. Counting them would let one outage pause everybody's. */
const UNCOUNTED_FAILURES = [
  ...TEMPORARY_FAILURES,
  'stopped',
  'approval_lapsed',
  'tenant_suspended',
  'unauthorized',
  'budget_exceeded',
  'rate_limited',
  'overloaded',
  'insufficient_credits',
];

const ERROR_CHARS = 500;

const clearFailures = prepared((db, { id }: { id: string }) =>
  db.updateTable('tasks').set({ failures: 0 }).where('id', '=', id).where('failures', '>', 0),
);

export interface RunOutcome {
  report: Report;
  cards?: Run['pending_approvals'];
  /** The owner saw the run end, so it is not marked unread. */
  watched?: boolean;
  /** The tools that it called with success. */
  used?: string[];
}

/** Ends a run: its record, its task's count of failures and the host's webhook, in one transaction. */
export async function finishRun(
  { store, outbox, settings }: { store: Store; outbox: Outbox; settings: Settings },
  run: RunRow,
  { report, cards = [], watched, used }: RunOutcome,
): Promise<void> {
  const status = report.error ? 'failed' : cards.length > 0 ? 'needs_approval' : 'completed';
  const now = Date.now();
  const expiresAt = Math.max(...cards.map((card) => Date.parse(card.expiresAt ?? '')));
  const record = async (db: Db) => {
    const changes = { status, unread: Number(!watched), finished_at: now } as const;
    const body: RunBody = { ...bodyOf(run), report, pending_approvals: cards };
    const held_until = status === 'needs_approval' ? expiresAt : null;
    let ended = await updateLeasedRun(db, run, { ...changes, held_until, body: JSON.stringify(body) });
    if (!ended) return;
    const { definition } = body;
    if (definition && used && report.whole && used.join() !== (definition.used ?? []).join()) {
      await amendTask(db, run.task_id, definition.prompt, () => ({ used }));
    }
    const reason = await pauseIfNeeded(db, run, report.error, settings.limits.tasks.failuresToPause);
    if (reason)
      ended = await updateLeasedRun(db, ended, {
        body: JSON.stringify({ ...body, paused_task: pauseOf(reason, report.error?.message) }),
      });
    if (!ended || !settings.hostWebhookUrl) return;
    const event: RunEvent = { type: `run.${status}`, timestamp: rfc3339(now), data: toRun(ended) };
    await enqueue(db, { tenant_id: run.tenant_id, recipient: HOST, body: JSON.stringify(event) });
  };
  await store.transaction(record, { guarded: true });
  if (settings.hostWebhookUrl) outbox.wakeFor(HOST);
}

/** Pauses the task if this outcome calls for it, and says why. */
async function pauseIfNeeded(
  db: Db,
  run: RunRow,
  error: Problem | null,
  limit: number,
): Promise<PauseReason | undefined> {
  const { task_id: id, tenant_id, visitor_id } = run;
  if (!error) return void (await clearFailures(db, { id }));
  const pause = async (which: Parameters<typeof pauseTasks>[1], reason: PauseReason) =>
    (await pauseTasks(db, which, reason)) ? reason : undefined;
  const reason = PAUSES[error.code];
  if (reason) return pause(reason === 'no_recent_mint' ? { id } : { tenant_id, visitor_id }, reason);
  if (UNCOUNTED_FAILURES.includes(error.code)) return undefined;
  const counted = await db
    .updateTable('tasks')
    .set((row) => ({ failures: row('failures', '+', 1), last_error: oneLine(error.message, ERROR_CHARS) }))
    .where('id', '=', id)
    .returning('failures')
    .executeTakeFirst();
  return (counted?.failures ?? 0) < limit ? undefined : pause({ id }, 'kept_failing');
}
