import type { Db } from '../../infra/store/store.ts';
import type { Visitor } from '../../platform/identity/visitor.ts';
import { ASK_REASONS } from '../../protocol/approvals.ts';
import { REFUSAL_REASONS } from '../approvals/reasons.ts';
import { usableApps } from '../approvals/usable-apps.ts';
import { type Call, TrackedCall } from '../calls/call.ts';
import { type CallResult, lostResult, notRun } from '../calls/result.ts';
import { unfinished } from '../scripts/summary.ts';
import { concludeRetry } from './retry.ts';
import { callsOf, lastCallEntries, type Transcript } from './transcript.ts';

/** The calls that have no result yet. */
export function openCalls(chat: Transcript): TrackedCall[] {
  const calls = lastCallEntries(chat.entries).flatMap((entry) => TrackedCall.allIn(chat, entry));
  return calls.filter(({ current }) => current.state !== 'done');
}

/**
 * Settles each open call for which `resultOf` has a result, and returns those calls. A script that is settled takes its
 * waiting calls with it, and says which of its calls ran.
 */
export function settleOpenCalls(chat: Transcript, resultOf: (call: Call) => CallResult | undefined): Call[] {
  const settled: Call[] = [];
  const settle = (call: TrackedCall, result?: CallResult) => {
    if (!result) return;
    call.settle(result);
    settled.push(call.current);
  };
  const open = openCalls(chat);
  const isScript = ({ current }: TrackedCall) => current.startedAt !== undefined;
  for (const call of open) if (!isScript(call)) settle(call, resultOf(call.current));
  for (const script of open.filter(isScript)) {
    const result = resultOf(script.current);
    if (!result || result.status === 'ok') continue;
    const isOwn = ({ parentCallId }: Call) => parentCallId === script.current.id;
    for (const call of openCalls(chat)) if (isOwn(call.current)) settle(call, notRun('Its script ended first.'));
    const own = lastCallEntries(chat.entries).flatMap(callsOf).filter(isOwn);
    settle(
      script,
      own.length > 0
        ? { status: 'failed', error: unfinished(`The script did not finish. ${result.error}`, own) }
        : result,
    );
  }
  return settled;
}

/** Whether a call waits for the visitor or the page. A script waits only for such calls. */
export const waitsForVisitor = (chat: Transcript): boolean =>
  openCalls(chat).some(({ current }) => current.state === 'waiting' || current.state === 'in_page');

/** What becomes of an open call once its turn has ended. Undefined if it goes on waiting. */
export function abandonedResult(call: Call, now: number): CallResult | undefined {
  if (call.state === 'new') return notRun('The turn ended before it was sent.');
  if (call.state === 'sent') return lostResult(call, 'The turn was interrupted while this call was under way.');
  if (call.state !== 'waiting' || call.card.expiresAt > now) return undefined;
  const why = 'The request for approval expired.';
  return call.card.reason === 'restored' ? lostResult(call, `${ASK_REASONS.restored} ${why}`) : notRun(why);
}

/** For a chat in which no turn runs: closes what a dead turn left open, and cards that have expired. */
export function settleAbandoned(chat: Transcript, now: number): Call[] {
  const last = chat.entries.at(-1);
  if (last?.kind === 'step' && last.status === 'streaming') {
    last.status = 'interrupted';
    chat.touch(last);
  }
  const settled = settleOpenCalls(chat, (call) => {
    if (call.state === 'paused') return waitsForVisitor(chat) ? undefined : lostResult(call, 'Nothing resumed it.');
    return abandonedResult(call, now);
  });
  concludeRetry(chat);
  return settled;
}

const waitsForApp = ({ state, source }: Call) => state === 'waiting' && source?.clientId !== undefined;

async function closeDisconnectedCards(db: Db, chat: Transcript): Promise<void> {
  const connectionOf = ({ state, source }: Call) => (state === 'waiting' ? source?.connectionId : undefined);
  const ids = [...new Set(openCalls(chat).flatMap(({ current }) => connectionOf(current) ?? []))];
  if (ids.length === 0) return;
  const live = await db.selectFrom('connections').select('id').where('id', 'in', ids).execute();
  settleOpenCalls(chat, (call) => {
    const isGone = connectionOf(call) && !live.some(({ id }) => id === connectionOf(call));
    return isGone ? notRun('The service has been disconnected.') : undefined;
  });
}

/** Closes the cards of an app or a connection that is gone, and those from before the visitor was revoked. */
export async function closeLapsedCards(db: Db, visitor: Visitor, chat: Transcript): Promise<void> {
  const apps = openCalls(chat).some(({ current }) => waitsForApp(current))
    ? await usableApps(db, visitor.tenantId)
    : [];
  settleOpenCalls(chat, (call) => {
    if (call.state === 'waiting' && call.card?.epoch !== visitor.epoch) return notRun(REFUSAL_REASONS.visitor_revoked);
    const gone = waitsForApp(call) && !apps.some(({ sourceId }) => sourceId === call.source?.id);
    return gone ? notRun(REFUSAL_REASONS.app_unavailable) : undefined;
  });
  await closeDisconnectedCards(db, chat);
}
