import type { Db } from '../../infra/store/store.ts';
import type { Visitor } from '../../platform/identity/visitor.ts';
import { REFUSAL_REASONS } from '../approvals/reasons.ts';
import { usableApps } from '../approvals/usable-apps.ts';
import type { Call } from '../calls/call.ts';
import { notRun } from '../calls/result.ts';
import { settleOpenCalls } from './open-calls.ts';
import { callsOf, type Transcript } from './transcript.ts';

const waitsForApp = ({ state, source }: Call) => state === 'waiting' && source?.clientId !== undefined;

/** Closes the cards of an app that is gone, and those from before the visitor was revoked. */
export async function closeLapsedCards(db: Db, visitor: Visitor, chat: Transcript): Promise<void> {
  const apps = callsOf(chat.entries.at(-1)).some(waitsForApp) ? await usableApps(db, visitor.tenantId) : [];
  settleOpenCalls(chat, (call) => {
    if (call.state === 'waiting' && call.card?.epoch !== visitor.epoch) return notRun(REFUSAL_REASONS.visitor_revoked);
    const gone = waitsForApp(call) && !apps.some(({ sourceId }) => sourceId === call.source?.id);
    return gone ? notRun(REFUSAL_REASONS.app_unavailable) : undefined;
  });
}
