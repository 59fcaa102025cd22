import type { Call } from '../../agent/calls/call.ts';
import { viewCall } from '../../agent/calls/view.ts';
import { outcomeOf } from '../../agent/chats/audit.ts';
import type { StoredNotice } from '../../agent/chats/notices.ts';
import { callsOf, type Entry, textOf } from '../../agent/chats/transcript.ts';
import { viewFile } from '../../files/attachment.ts';
import { rfc3339 } from '../../util/time.ts';
import type { TimelineCall, TimelineItem } from './views.ts';

function toCall(call: Call): TimelineCall {
  const { source, result } = call;
  return {
    id: call.id,
    tool: call.name,
    title: call.title,
    source: source && { kind: source.kind, name: source.name },
    read_only: call.readOnly,
    arguments: call.input,
    asked_because: call.card?.reason,
    explanation: viewCall(call, 'staff').explanation,
    details: call.details,
    decision: call.decision,
    clearance: call.clearance,
    outcome: outcomeOf(call),
    duration_ms: call.durationMs,
    ...(result?.status === 'ok'
      ? { result: result.value, cut_from: result.cutFrom, whole_kept: result.shape ? true : undefined }
      : { error: result?.error }),
    artifacts: call.artifacts,
    view_id: result?.status === 'ok' ? result.screen?.view?.id : undefined,
  };
}

function toItem(entry: Entry, instructions: string | null): TimelineItem {
  if (entry.kind === 'user') {
    const { id, text, attachments = [], setting, pageContext, fromViews, record } = entry;
    const files = attachments.map(viewFile).map(({ name, mediaType }) => ({ name, media_type: mediaType }));
    const created_at = rfc3339(record?.at ?? null);
    return { type: 'message', id, text, files, setting, page_context: pageContext, from_views: fromViews, created_at };
  }
  const shared = { message_id: entry.messageId, calls: callsOf(entry).map(toCall) };
  if (entry.kind === 'calls') return { type: 'calls', parent_call_id: entry.parentCallId, ...shared };
  const { record } = entry;
  return {
    type: 'step',
    ...shared,
    status: entry.status,
    model: entry.model ?? null,
    instructions: record ? instructions : null,
    text: textOf(entry),
    reasoning: textOf({ ...entry, hidesReasoning: false }, 'reasoning') || undefined,
    citations: entry.citations ?? [],
    prompt_tokens: record?.promptTokens ?? null,
    completion_tokens: record?.completionTokens ?? null,
    cached_tokens: record?.cachedTokens ?? null,
    cost_usd: record?.costUsd ?? null,
    created_at: rfc3339(record?.at ?? null),
    first_token_ms: record?.firstTokenMs ?? null,
    duration_ms: record?.durationMs ?? null,
  };
}

const toNotice = ({ type, code, message, at }: StoredNotice): TimelineItem => ({
  type,
  code,
  message,
  created_at: rfc3339(at),
});

/** A chat's entries from its start, with its notices in their places. `isBrief` gives instructions only where they change. */
export async function* timelineOf(
  entries: AsyncIterable<Entry>,
  notices: readonly StoredNotice[] = [],
  isBrief = false,
): AsyncGenerator<TimelineItem> {
  let position = 0;
  let instructions: string | null = null;
  for await (const entry of entries) {
    yield* notices.filter((notice) => notice.position === position).map(toNotice);
    if (entry.kind === 'step') instructions = entry.record?.instructions ?? (isBrief ? null : instructions);
    yield toItem(entry, instructions);
    position += 1;
  }
  yield* notices.filter((notice) => notice.position >= position).map(toNotice);
}
