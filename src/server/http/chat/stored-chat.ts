import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { markUnanswered, viewMessages } from '../../../agent/chats/history-view.ts';
import { type History, type HistoryQuery, openHistory } from '../../../agent/chats/open-history.ts';
import { entriesOf, readEntries } from '../../../agent/chats/rows.ts';
import type { LiveTurn } from '../../../agent/turn/live-turn.ts';
import { prepared } from '../../../infra/store/prepared.ts';
import type { Store } from '../../../infra/store/store.ts';
import type { Visitor } from '../../../platform/identity/visitor.ts';
import type { MessageView } from '../../../protocol/histories.ts';
import { type VisitorRef, visitorKey } from '../../../protocol/visitor.ts';
import { ByteBudget } from '../../../util/byte-budget.ts';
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
