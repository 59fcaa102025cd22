import type { Db } from '../../infra/store/store.ts';
import type { ErrorCode } from '../../util/errors.ts';
import { newId } from '../../util/ids.ts';

/** Long enough for a process that is busy, or cut off from the database for a moment. */
export const SIGNAL_LIFETIME_MS = 15_000;

/** A request to whichever process runs a turn. Handling one twice does no harm. */
export type Signal =
  | { kind: 'stop'; messageId: string }
  | { kind: 'answer'; messageId: string; sealedReply: string }
  | { kind: 'relay'; messageId: string; chatKey: string }
  | { kind: 'brake'; whose: { tenantId: string; id?: string }; code: ErrorCode; message: string };

export async function sendSignal(db: Db, signal: Signal): Promise<void> {
  await db
    .insertInto('signals')
    .values({ id: newId('signal'), body: JSON.stringify(signal), created_at: Date.now() })
    .execute();
}

/** Signals are rows that are polled, and not notifications, so none is lost with a connection. */
export async function readSignals(db: Db): Promise<(Signal & { sentAt: number })[]> {
  const rows = await db
    .selectFrom('signals')
    .selectAll()
    .where('created_at', '>', Date.now() - SIGNAL_LIFETIME_MS)
    .execute();
  return rows.map(({ body, created_at }) => ({ ...JSON.parse(body), sentAt: created_at }));
}
