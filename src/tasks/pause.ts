import type { Db } from '../store/store.ts';
import type { PauseReason } from './task.ts';

/** Pauses one task, or all of a visitor's, and takes their runs out of the queue. One already paused keeps its reason. */
export async function pauseTasks(
  db: Db,
  which: { id: string } | { tenant_id: string; visitor_id: string },
  reason: PauseReason,
): Promise<void> {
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
}
