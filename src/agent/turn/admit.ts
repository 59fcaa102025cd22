import type { Attachment } from '../../files/attachment.ts';
import type { Visitor } from '../../platform/identity/visitor.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { newId } from '../../util/ids.ts';
import { localTime } from '../../util/locale.ts';
import type { Rule } from '../approvals/rules.ts';
import { withText } from '../approvals/taint.ts';
import { untrustedInMessage, untrustedInTranscript } from '../approvals/trust.ts';
import { type Call, newCall, wasRun } from '../calls/call.ts';
import { offeredDecision, unknownApproval } from '../calls/decisions.ts';
import { DENIED, lostResult, notRun } from '../calls/result.ts';
import type { Approval } from '../calls/send-calls.ts';
import type { LeasedChat } from '../chats/leased-chat.ts';
import { openCalls, settleOpenCalls } from '../chats/open-calls.ts';
import { isRetry } from '../chats/retry.ts';
import { callsOf, type DirectCalls, type Entry, lastCallEntries, pageContextOf } from '../chats/transcript.ts';
import { takeViewContexts } from '../views/model-context.ts';
import type { ViewRequest } from '../views/view-turn.ts';
import { type PageReport, pageResultOf, takePageResults } from './page-results.ts';
import type { PlainMessage, TurnRequest } from './request.ts';

const UNATTENDED_NOTE = `
This message was sent automatically, and nobody can reply now. Do what it asks and give the result. Tools that need \
approval have been left out; if you cannot do all of it, begin your answer with "Not done:" and say why.`;

/** What is left for the loop once the request is on record. */
export interface Work {
  /** Calls whose result the client is to be told first. */
  settled: Call[];
  approvals: Approval[];
  direct?: DirectCalls;
  fromView?: ViewRequest;
  /** It is no retry, edit or decision. */
  isNewMessage?: boolean;
  /** Whether the model goes on, once no call is open. */
  asksModel: boolean;
}

interface Admission extends PageReport {
  chat: LeasedChat;
  visitor: Visitor;
  rules: readonly Rule[];
  messageId: string;
  /** JSON, or empty. */
  pageContext: string;
  /** Those of the request's message, as they are stored. */
  attachments?: Attachment[];
}

/** Checks a request against the stored chat and records it. If it is refused, it has changed nothing. */
export async function admit(admission: Admission): Promise<Work> {
  const { chat, request } = admission;
  const { view } = request;
  if (view) return { settled: [], approvals: [], asksModel: false, fromView: { ...request, view } };
  if (request.decisions?.size) {
    const work = await admitDecisions(admission, request.decisions);
    await chat.save({ durable: work.settled.length > 0 });
    return work;
  }
  if (request.calls) return admitCalls(admission, request.calls);
  await takePageResults(admission, openCalls(chat));
  const work = request.message
    ? await admitMessage(admission, request.message)
    : { settled: [], approvals: [], asksModel: resume(chat, () => true) };
  await chat.save();
  return work;
}

async function admitCalls({ chat, messageId }: Admission, calls: Required<TurnRequest>['calls']): Promise<Work> {
  if (openCalls(chat).length > 0) throw new TurnpikeError('chat_busy', 'A call in this chat is still waiting.');
  const parts = calls.map(({ name, input }) => newCall({ type: 'call', name, input }));
  const direct: DirectCalls = { kind: 'calls', messageId, parts };
  chat.append(direct);
  await chat.save();
  return { settled: [], approvals: [], direct, asksModel: false };
}

async function admitMessage(admission: Admission, message: Required<TurnRequest>['message']): Promise<Work> {
  const { chat, request, visitor, rules, messageId, pageContext, attachments } = admission;
  const lapsed = lastCallEntries(chat.entries).flatMap(callsOf).filter(settledOffStream);
  const closed = settleOpenCalls(chat, (call) =>
    call.state === 'in_page'
      ? lostResult(call, 'The page sent no result.')
      : notRun('The user sent a new message instead of approving it.'),
  );
  if (chat.entries.length === 0) {
    const { earlier = [] } = request;
    for (const sent of earlier) chat.append(seed(sent));
    chat.memory.taint = untrustedInTranscript(rules, earlier).reduce(withText, chat.memory.taint);
  }
  const stored = message.id === undefined ? -1 : await chat.indexOfMessage(message.id);
  // A retry or an edit makes the answer again, but the model must still know what has been changed.
  const wrote = stored < 0 ? [] : entriesThatWrote(chat.entries.slice(stored));
  if (isRetry(chat.entries[stored], { text: message.text, attachments }) && stored < chat.entries.length - 1) {
    chat.memory.replaced = {
      position: chat.offset + stored,
      entries: chat.entries.slice(stored),
      byMessageId: messageId,
    };
  }
  const replaced = chat.entries[stored];
  const fromViews = (replaced?.kind === 'user' && replaced.fromViews) || takeViewContexts(chat.memory);
  if (stored >= 0) chat.rewind(stored);
  else chat.memory.afterRestore = undefined;
  const fileNames = [...(attachments ?? []).map(({ name }) => name), ...(message.pastedFiles ?? [])];
  chat.memory.taint = untrustedInMessage(rules, fileNames, pageContext !== '').reduce(withText, chat.memory.taint);

  chat.append({
    kind: 'user',
    id: message.id ?? newId('msg'),
    text: message.text,
    attachments,
    ...(fromViews.length > 0 && { fromViews }),
    record: { at: Date.now() },
    setting:
      describeSetting(
        request.timezone ?? visitor.timezone,
        request.locale ?? visitor.locale ?? request.browserLocale,
        request.now,
      ) + (request.unattended ? UNATTENDED_NOTE : ''),
    ...(pageContext !== pageContextOf(chat.window) && { pageContext }),
  });
  for (const step of wrote) chat.append(step);
  return { settled: [...lapsed, ...closed], approvals: [], asksModel: true, isNewMessage: stored < 0 };
}

/** Whether a call got its result while no stream was open: its card expired, or its process died. */
function settledOffStream({ card, decision, result }: Call): boolean {
  return result?.status === 'unknown' || (result !== undefined && card !== undefined && decision === undefined);
}

/** The entries with a write that ran. A script's step stays with them, since the model learns of them from its result. */
function entriesThatWrote(entries: readonly Entry[]): Entry[] {
  const writes = entries.flatMap(callsOf).filter((call) => !call.readOnly && wasRun(call));
  const ids = new Set(writes.flatMap(({ id, parentCallId }) => [id, parentCallId]));
  return entries.filter((entry) => callsOf(entry).some(({ id }) => ids.has(id)));
}

function seed({ id = newId('msg'), role, text }: PlainMessage): Entry {
  if (role === 'user') return { kind: 'user', id, text };
  return { kind: 'step', messageId: id, status: 'complete', parts: [{ type: 'text', text }] };
}

function describeSetting(timezone: string | undefined, locale: string | undefined, now = Date.now()): string {
  const zone = timezone ?? "UTC; the user's time zone is not known";
  return `Time: ${localTime(now, timezone ?? 'UTC')} (${zone})${locale ? `\nLanguage: ${locale}` : ''}`;
}

async function admitDecisions(admission: Admission, decisions: ReadonlyMap<string, string>): Promise<Work> {
  const { chat, visitor } = admission;
  const isNamed = (call: Call) => decisions.has(call.id);
  const earlier = chat.entries.flatMap(callsOf).some(isNamed) ? [] : await chat.earlierCalls(isNamed);
  const named = () => [...earlier, ...chat.entries.flatMap(callsOf).filter(isNamed)];
  if (named().length === 0) throw unknownApproval();

  // Every decision is checked before any takes effect.
  const decided = openCalls(chat)
    .filter(({ current }) => current.state === 'waiting' && decisions.has(current.id))
    .map((call) => ({ call, decision: offeredDecision(call.current, decisions.get(call.current.id) ?? '', visitor) }));
  const approvals: Approval[] = [];
  for (const { call, decision } of decided) {
    if (decision === 'deny') call.settle(DENIED, { decision });
    else approvals.push({ call, decision, pageResult: await pageResultOf(admission, call.current) });
  }
  const approved = new Set(approvals.map(({ call }) => call.current.id));
  await takePageResults(
    admission,
    openCalls(chat).filter(({ current }) => !approved.has(current.id)),
  );
  // A decision on a card that is already closed only reports that call's result. The model is not asked.
  const asksModel = resume(chat, (entry) => callsOf(entry).some((call) => decisions.has(call.id)));
  return { settled: named().filter((call) => call.result), approvals, asksModel };
}

/** Whether the model has yet to answer the latest entry. An interrupted answer is dropped, so that it is made again. */
function resume(chat: LeasedChat, concerns: (entry: Entry) => boolean): boolean {
  const last = chat.entries.at(-1);
  const broken = last?.kind === 'step' && last.status === 'interrupted' && callsOf(last).length === 0;
  const before = broken ? chat.entries.slice(0, -1) : chat.entries;
  const withCalls = lastCallEntries(before);
  const unanswered = withCalls[0] ?? before.at(-1);
  if (!unanswered || unanswered.kind === 'calls' || ![unanswered, ...withCalls].some(concerns)) return false;
  if (unanswered.kind === 'step' && callsOf(unanswered).length === 0) return false;
  if (broken) chat.rewind(chat.entries.length - 1);
  return true;
}
