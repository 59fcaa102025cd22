import type { Db } from '../../infra/store/store.ts';
import type { PauseReason } from '../../protocol/tasks.ts';

/**
 * Pauses one task, or all of a visitor's, and takes their runs out of the queue. One that is paused already keeps its
 * reason. False if they all were.
 */
export async function pauseTasks(
  db: Db,
  which: { id: string } | { tenant_id: string; visitor_id: string },
  reason: PauseReason,
): Promise<boolean> {
  const paused = await db
    .updateTable('tasks')
    .set({ paused_reason: reason, next_run_at: null, updated_at: Date.now() })
    .where((where) => where.and(which))
    .where('paused_reason', 'is', null)
    .returning('id')
    .execute();
  for (const { id } of paused) {
    await db
      .deleteFrom('task_runs')
      .where('task_id', '=', id)
      .where('status', '=', 'queued')
      .where('due_at', 'is not', null)
      .execute();
  }
  if (reason === 'visitor_revoked' && 'visitor_id' in which) {
    // Revoking closes their cards, so their parked runs have nothing left to wait for.
    await db
      .updateTable('task_runs')
      .set({ held_until: Date.now() })
      .where((where) => where.and({ ...which, status: 'needs_approval' }))
      .execute();
  }
  return paused.length > 0;
}
