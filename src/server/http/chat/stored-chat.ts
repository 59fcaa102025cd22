import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { markUnanswered, viewMessages } from '../../../agent/chats/history-view.ts';
import { type History, type HistoryQuery, openHistory } from '../../../agent/chats/open-history.ts';
import { entriesOf, readEntries } from '../../../agent/chats/rows.ts';
import type { LiveTurn } from '../../../agent/turn/live-turn.ts';
import { prepared } from '../../../infra/store/prepared.ts';
import type { Store } from '../../../infra/store/store.ts';
import type { Visitor } from '../../../platform/identity/visitor.ts';
import type { ArtifactView } from '../../../protocol/artifacts.ts';
import type { CallView, ResultView } from '../../../protocol/calls.ts';
import type { Citation } from '../../../protocol/citations.ts';
import type { MessageView } from '../../../protocol/histories.ts';
import { type VisitorRef, visitorKey } from '../../../protocol/visitor.ts';
import { ByteBudget } from '../../../util/byte-budget.ts';
import { isObject } from '../../../util/json.ts';
import { onClosed } from '../readers.ts';

/** For all the histories that are being sent. It is the process's, as the heap is. Each takes several times its size. */
const HISTORIES_IN_MEMORY = new ByteBudget(16 * 1024 * 1024);

export const historyQuerySchema = z.object({
  limit: z.coerce.number().int().min(1).max(2000).optional(),
  cursor: z
    .string()
    .regex(/^\d{1,9}$/, 'must be the next_cursor of an earlier page')
    .transform(Number)
    .optional(),
});

export interface ShownCall {
  call: CallView;
  result?: ResultView;
}

/** What the model said, the calls that it then made, and what its scripts showed. */
export interface ShownStep {
  texts: { type: 'text' | 'reasoning'; text: string }[];
  calls: ShownCall[];
  artifacts: ArtifactView[];
  /** All of the message's, in its last step. */
  citations?: Citation[];
}

export interface StoredChat {
  running: boolean;
  messages: MessageView[];
}

/** Opens a history, which counts against the memory for histories until `reply` has been sent. */
export function historyFor(
  reply: FastifyReply,
  { db }: Store,
  reader: Visitor | VisitorRef,
  chatId: string,
  query?: HistoryQuery,
): Promise<History | undefined> {
  const claim = HISTORIES_IN_MEMORY.claim(visitorKey(reader));
  onClosed(reply, claim.release);
  return openHistory(db, reader, chatId, claim, query);
}

/** Clients choose their own chat ids, so an unknown id reads as an empty chat. */
export function storedChatIn(format: (chat: StoredChat) => object[], history: History | undefined) {
  const running = history?.running ?? false;
  return {
    title: history?.facts.title,
    running,
    messages: history?.messages((messages) => format({ messages, running })) ?? [],
    next_cursor: history?.nextCursor,
  };
}

const selectLastQuestion = prepared((db, { chatId, ...visitor }: { tenantId: string; id: string; chatId: string }) =>
  entriesOf(db, visitor, chatId)
    .select(['chat_key', 'seq'])
    .where('user_message_id', 'is not', null)
    .orderBy('seq', 'desc')
    .limit(1),
);

/**
 * What other turns have already answered to the message that this turn answers. For an answer that is made
 * again, these are the writes that ran.
 */
export async function readAnswerSoFar({ db }: Store, visitor: Visitor, turn: LiveTurn): Promise<MessageView[]> {
  const [asked] = (await selectLastQuestion(db, { tenantId: visitor.tenantId, id: visitor.id, chatId: turn.chatId }))
    .rows;
  const entries = asked ? await readEntries(db, asked.chat_key, asked.seq + 1) : [];
  const messages = markUnanswered(viewMessages(entries, visitor.role), entries, true);
  return messages.filter(({ id, role }) => role !== 'user' && id !== turn.messageId);
}

export function stepsOf({ parts, citations }: MessageView): ShownStep[] {
  const steps: ShownStep[] = [];
  let step: ShownStep | undefined;
  for (const [index, part] of parts.entries()) {
    if (part.type === 'tool-result' || part.type === 'file') continue;
    if (part.type === 'artifact') {
      const { type, ...artifact } = part;
      step?.artifacts.push(artifact);
      continue;
    }
    // A script has no result while its calls wait, and `useChat` sends no decision from a step that has such a call.
    const startsScript =
      part.type === 'tool-call' && part.parentCallId !== step?.calls.at(-1)?.call.parentCallId && part.parentCallId;
    if (!step || startsScript || (part.type !== 'tool-call' && step.calls.length > 0)) {
      step = { texts: [], calls: [], artifacts: [] };
      steps.push(step);
    }
    if (part.type === 'tool-call') {
      const { type, ...call } = part;
      const next = parts[index + 1];
      step.calls.push({ call, result: next?.type === 'tool-result' ? next : undefined });
    } else step.texts.push(part);
  }
  if (step) step.citations = citations;
  return steps;
}

export function callsIn(messages: readonly MessageView[]): ShownCall[] {
  return messages.flatMap(stepsOf).flatMap(({ calls }) => calls);
}

export function isCard({ call, result }: ShownCall): boolean {
  return !result && call.choices !== undefined;
}

export function awaitsPage({ call, result }: ShownCall): boolean {
  return !result && call.choices === undefined && call.target === 'frontend';
}

/** Closes a frontend call in the client alone. The client brings the result with its next request, like any other. */
export function closedInClient(call: CallView, status: 'unknown' | 'not_run', error: string): Required<ShownCall> {
  const { toolCallId, toolName } = call;
  return { call, result: { toolCallId, toolName, status, output: { success: false, outcome: status, error } } };
}

/** Closes a frontend call that another tab, or this one before a reload, was given. It may have run, so it is not handed out again. */
export function lostWithPage(call: CallView): Required<ShownCall> {
  return closedInClient(call, 'unknown', 'The page that was given this call sent no result.');
}

/** A stored call as a page that has just loaded is shown it. */
export function afterReload(shown: ShownCall, running: boolean): ShownCall {
  return awaitsPage(shown) && !running ? lostWithPage(shown.call) : shown;
}

export function errorOf({ status, output }: ResultView): string | undefined {
  return status !== 'ok' && isObject(output) ? String(output.error) : undefined;
}
