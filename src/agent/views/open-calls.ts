// A view's calls are no part of the transcript, which one that polls would fill. The chat's memory holds each call
// while it is open, and the audit record keeps it after that.
import { NO_TAINT } from '../approvals/taint.ts';
import { type Call, TrackedCall } from '../calls/call.ts';
import { notRun } from '../calls/result.ts';
import type { LeasedChat } from '../chats/leased-chat.ts';
import { abandonedResult } from '../chats/open-calls.ts';
import type { DirectCalls } from '../chats/transcript.ts';

/** A page that is closed leaves its card behind, so the oldest make room. */
const MAX_OPEN_CALLS = 8;

/** The model reads no result of a view's call, so none adds to the chat's taint. */
function track(chat: LeasedChat, entry: DirectCalls): TrackedCall[] {
  const memory = { unknownOutcomeTools: chat.memory.unknownOutcomeTools, taint: NO_TAINT };
  return TrackedCall.allIn({ memory, touch: () => chat.touch(entry) }, entry);
}

export function openViewCalls(chat: LeasedChat): TrackedCall[] {
  const calls = chat.memory.viewCalls?.flatMap((entry) => track(chat, entry)) ?? [];
  return calls.filter(({ current }) => current.state !== 'done');
}

export function addViewCalls(chat: LeasedChat, messageId: string, parts: Call[]): TrackedCall[] {
  for (const call of openViewCalls(chat)
    .toReversed()
    .slice(MAX_OPEN_CALLS - 1)) {
    call.settle(notRun('Newer cards took its place.'));
  }
  const entry: DirectCalls = { kind: 'calls', messageId, parts };
  chat.memory.viewCalls = [...(chat.memory.viewCalls ?? []), entry];
  return track(chat, entry);
}

/** Closes what a turn left open, and the cards that have expired or are from before the visitor was revoked. */
export function settleAbandonedViewCalls(chat: LeasedChat, epoch: number): void {
  for (const call of openViewCalls(chat)) {
    const lapsed = call.current.state === 'waiting' && call.current.card.epoch !== epoch;
    const result = lapsed ? notRun('The request for approval lapsed.') : abandonedResult(call.current, Date.now());
    if (result) call.settle(result);
  }
}
