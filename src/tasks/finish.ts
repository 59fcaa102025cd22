import type { Settings } from '../config/settings.ts';
import { HOST } from '../outbox/host-courier.ts';
import { enqueue, type Outbox } from '../outbox/outbox.ts';
import type { Db, Store } from '../store/store.ts';
import { rfc3339 } from '../time.ts';
import { pauseTasks } from './pause.ts';
import { updateHeld } from './queue.ts';
import type { Problem, Report } from './report.ts';
import { bodyOf, type Run, type RunBody, type RunRow, toRun } from './run.ts';
import { type PauseReason, pauseOf } from './task.ts';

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
/** Failures that say nothing about the task. */
const BLAMELESS = ['stopped', 'approval_lapsed', 'tenant_suspended', 'unauthorized'];

export interface Ending {
  report: Report;
  cards?: Run['pending_approvals'];
  /** Its owner saw it end. */
  watched?: boolean;
}

/** Ends a run: its record, its task's count of failures and the host's webhook, in one transaction. */
export async function finishRun(
  { store, outbox, settings }: { store: Store; outbox: Outbox; settings: Settings },
  run: RunRow,
  { report, cards = [], watched }: Ending,
): Promise<void> {
  const status = report.error ? 'failed' : cards.length > 0 ? 'needs_approval' : 'completed';
  const now = Date.now();
  const expiresAt = Math.max(...cards.map((card) => Date.parse(card.expiresAt ?? '')));
  await store.transaction(async (db) => {
    const changes = { status, unread: Number(!watched), finished_at: now } as const;
    const body: RunBody = { ...bodyOf(run), report, pending_approvals: cards };
    const held_until = status === 'needs_approval' ? expiresAt : null;
    let ended = await updateHeld(db, run, { ...changes, held_until, body: JSON.stringify(body) });
    if (!ended) return;
    const reason = await judgeTask(db, run, report.error, settings.limits.tasks.failuresToPause);
    if (reason)
      ended = await updateHeld(db, ended, { body: JSON.stringify({ ...body, paused_task: pauseOf(reason) }) });
    if (!ended || !settings.hostWebhookUrl) return;
    const event: RunEvent = { type: `run.${status}`, timestamp: rfc3339(now), data: toRun(ended) };
    await enqueue(db, { tenant_id: run.tenant_id, recipient: HOST, body: JSON.stringify(event) });
  });
  if (settings.hostWebhookUrl) outbox.wake();
}

/** Pauses the task if this outcome calls for it, and says why. */
async function judgeTask(db: Db, run: RunRow, error: Problem | null, limit: number): Promise<PauseReason | undefined> {
  const { task_id: id, tenant_id, visitor_id } = run;
  const task = db.updateTable('tasks').where('id', '=', id);
  if (!error) {
    await task.set({ failures: 0 }).where('failures', '>', 0).execute();
    return undefined;
  }
  const reason = PAUSES[error.code];
  if (reason) await pauseTasks(db, reason === 'no_recent_mint' ? { id } : { tenant_id, visitor_id }, reason);
  if (reason || BLAMELESS.includes(error.code)) return reason;
  const counted = await task
    .set((row) => ({ failures: row('failures', '+', 1) }))
    .returning('failures')
    .executeTakeFirst();
  if ((counted?.failures ?? 0) < limit) return undefined;
  await pauseTasks(db, { id }, 'kept_failing');
  return 'kept_failing';
}
