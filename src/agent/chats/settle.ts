import { withResult } from '../approvals/taint.ts';
import { type Call, type CallResult, callsOf, type Step, type Transcript } from './transcript.ts';

export const notRun = (why: string): CallResult => ({ status: 'not_run', error: `This call was not run. ${why}` });

export const DENIED: CallResult = { status: 'denied', error: 'The user rejected this call, so it was not run.' };

/** A lost read has simply failed. A lost write may have happened, and nobody may be told otherwise. */
export function lostResult(call: Call, why: string): CallResult {
  if (call.readOnly) return { status: 'failed', error: why };
  const warning = 'The outcome is unknown: the action may have happened. Check before trying it again.';
  return { status: 'unknown', error: `${why} ${warning}` };
}

/** The one place where a call gets its result, and the chat remembers what follows from it. */
export function settle(chat: Transcript, step: Step, call: Call, result: CallResult): void {
  const { memory } = chat;
  const reachedSource = call.state === 'sent' || call.state === 'in_page';
  if (call.source && reachedSource) memory.exposure = withResult(memory.exposure, call.source, call.steered === true);
  if (result.status === 'unknown' && !memory.doubted.includes(call.name)) memory.doubted.push(call.name);
  call.state = 'done';
  call.result = result;
  chat.touch(step);
}

/** Gives a result to each unanswered call for which `resultOf` has one. Only the last step can have any. */
export function settleOpenCalls(chat: Transcript, resultOf: (call: Call) => CallResult | undefined): Call[] {
  const step = chat.entries.at(-1);
  if (step?.kind !== 'step') return [];
  return callsOf(step).filter((call) => {
    const result = call.state === 'done' ? undefined : resultOf(call);
    if (result) settle(chat, step, call, result);
    return result;
  });
}

/** For a chat in which no turn runs: closes what a dead turn left open, and cards that have expired. */
export function settleAbandoned(chat: Transcript, now: number): Call[] {
  const last = chat.entries.at(-1);
  if (last?.kind === 'step' && last.status === 'streaming') {
    last.status = 'interrupted';
    chat.touch(last);
  }
  return settleOpenCalls(chat, (call) => {
    if (call.state === 'new') return notRun('The turn ended before it was sent.');
    if (call.state === 'sent') return lostResult(call, 'The turn was interrupted while this call was under way.');
    const expired = call.state === 'waiting' && (call.card?.expiresAt ?? 0) <= now;
    return expired ? notRun('The request for approval expired.') : undefined;
  });
}
