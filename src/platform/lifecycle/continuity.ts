import type { Limits } from '../../infra/limits.ts';
import type { Log } from '../../infra/log.ts';
import { wasRestored } from '../../infra/store/origin.ts';
import type { Store } from '../../infra/store/store.ts';
import { pullBackFutureTimes } from './future-times.ts';
import { markUnfinishedWork } from './restored-work.ts';

/** How often the clock's reading is stored. A smaller step back may go unnoticed, and delays things by no more. */
const CLOCK_RECORD_MS = 30_000;
/** Replicas' clocks may differ by this much. */
const CLOCK_SKEW_MS = 5_000;

/**
 * Notices that the data has been restored or that the clock has gone back, and makes what is stored fit again. It runs
 * before a process serves, and before each round of scheduling, since a database can fail over under running replicas.
 */
export async function checkContinuity({
  store,
  settings,
  log,
}: {
  store: Store;
  settings: { limits: Limits };
  log: Log;
}): Promise<void> {
  const { db } = store;
  const last = await db.selectFrom('continuity').selectAll().executeTakeFirstOrThrow();
  const origin = await store.origin();
  const now = Date.now();
  // Replicas may start together. Under a stricter isolation as the server's default, all but one's update would fail.
  const record = (values: Partial<typeof last>) =>
    store.transaction((inside) => inside.updateTable('continuity').set(values).execute(), { guarded: true });

  // The origin and the reading are each stored last, so that a process that dies half way leaves the work to the next.
  if (last.origin !== origin.id) {
    const restored = wasRestored(last.origin, origin);
    if (restored)
      log.warn(await markUnfinishedWork(db), 'the data was restored, so unfinished work asks before it writes');
    await record({ origin: origin.id, restored_at: restored ? now : last.restored_at });
  }

  const backMs = last.clock_at === null ? undefined : last.clock_at - now;
  if (backMs === undefined || backMs > CLOCK_SKEW_MS) {
    if (backMs) log.warn({ ms: backMs }, 'the clock went back, so stored times are brought nearer');
    await pullBackFutureTimes(db, settings.limits);
  } else if (-backMs < CLOCK_RECORD_MS) return;
  await record({ clock_at: now });
}
