import type { Db } from '../../infra/store/store.ts';
import type { Visitor } from '../../platform/identity/visitor.ts';
import { ASK_REASONS } from '../../protocol/approvals.ts';
import { REFUSAL_REASONS } from '../approvals/reasons.ts';
import { usableApps } from '../approvals/usable-apps.ts';
import { type Call, TrackedCall } from '../calls/call.ts';
import { type CallResult, lostResult, notRun } from '../calls/result.ts';
import { concludeRetry } from './retry.ts';
import { callsOf, type Transcript } from './transcript.ts';

/** The calls that have no result yet. Only a chat's last entry can have any. */
export function openCalls(chat: Transcript): TrackedCall[] {
  const last = chat.entries.at(-1);
  if (!last || last.kind === 'user') return [];
  return TrackedCall.allIn(chat, last).filter(({ current }) => current.state !== 'done');
}

/** Settles each open call for which `resultOf` has a result, and returns those calls. */
export function settleOpenCalls(chat: Transcript, resultOf: (call: Call) => CallResult | undefined): Call[] {
  return openCalls(chat).flatMap((call) => {
    const result = resultOf(call.current);
    if (!result) return [];
    call.settle(result);
    return call.current;
  });
}

/** For a chat in which no turn runs: closes what a dead turn left open, and cards that have expired. */
export function settleAbandoned(chat: Transcript, now: number): Call[] {
  concludeRetry(chat);
  const last = chat.entries.at(-1);
  if (last?.kind === 'step' && last.status === 'streaming') {
    last.status = 'interrupted';
    chat.touch(last);
  }
  return settleOpenCalls(chat, (call) => {
    if (call.state === 'new') return notRun('The turn ended before it was sent.');
    if (call.state === 'sent') return lostResult(call, 'The turn was interrupted while this call was under way.');
    const expired = call.state === 'waiting' && call.card.expiresAt <= now;
    if (!expired) return undefined;
    const why = 'The request for approval expired.';
    return call.card.reason === 'restored' ? lostResult(call, `${ASK_REASONS.restored} ${why}`) : notRun(why);
  });
}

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
