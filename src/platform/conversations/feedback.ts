import { z } from 'zod';
import { findChat, noSuchChat } from '../../agent/chats/histories.ts';
import { planPieces, readPiece } from '../../agent/chats/pieces.ts';
import { ownedBy, readEntries } from '../../agent/chats/rows.ts';
import { textOf } from '../../agent/chats/transcript.ts';
import type { Db, Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Rating } from '../../protocol/histories.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import type { Settings } from '../../server/config/settings.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { cut } from '../../util/text.ts';
import { rfc3339 } from '../../util/time.ts';
import { identifier, orAbsent } from '../../util/validation.ts';
import { HOST } from '../outbox/host-signer.ts';
import { enqueue, type Outbox } from '../outbox/outbox.ts';
import type { Feedback } from './views.ts';

const COMMENT_CHARS = 2000;
const ANSWER_CHARS = 2000;

export const feedbackRequestSchema = z.object({
  chatId: identifier(512),
  messageId: identifier(512),
  rating: z.enum(['up', 'down'], 'must be up, down, or null to take a rating back').nullable(),
  comment: orAbsent(z.string().trim().max(COMMENT_CHARS)),
});

export interface FeedbackEvent {
  type: 'feedback.changed';
  timestamp: string;
  data: {
    tenant_id: string;
    visitor_id: string;
    chat_id: string;
    message_id: string;
    /** Null if the visitor took their rating back. */
    rating: Rating | null;
    comment: string | null;
  };
}

interface FeedbackServices {
  store: Store;
  settings: Settings;
  outbox: Outbox;
}

/** The text of an answer, looked for from the chat's end. Undefined if the chat has no such answer. */
async function findAnswer(db: Db, chatKey: string, messageId: string): Promise<string | undefined> {
  for (const [index, piece] of (await planPieces(db, chatKey)).toReversed().entries()) {
    // A running turn changes the last piece, which `readPiece` would refuse.
    const entries = await (index === 0 ? readEntries(db, chatKey, piece.from) : readPiece(db, chatKey, piece));
    const texts = entries.flatMap((entry) =>
      entry.kind !== 'user' && entry.messageId === messageId ? textOf(entry) : [],
    );
    if (texts.length > 0) return cut(texts.filter(Boolean).join('\n\n'), ANSWER_CHARS);
  }
  return undefined;
}

/** Replaces the visitor's feedback on an answer. The host is told only if that changes something. */
export async function giveFeedback(
  { store, settings, outbox }: FeedbackServices,
  visitor: VisitorRef,
  { chatId, messageId, rating, comment: written }: z.output<typeof feedbackRequestSchema>,
): Promise<void> {
  const chat = await findChat(store.db, visitor, chatId);
  if (!chat) throw noSuchChat();
  const which = { chat_key: chat.key, message_id: messageId };
  const tenant_id = visitor.tenantId;
  const comment = (rating && written) ?? null;
  const found = await findAnswer(store.db, chat.key, messageId);

  await store.transaction(async (db) => {
    if ((await findChat(db, visitor, chatId))?.key !== chat.key) throw noSuchChat();
    const row = await db
      .selectFrom('ratings')
      .selectAll()
      .where((where) => where.and(which))
      .executeTakeFirst();
    const before = row && toFeedback(row);
    const answer = found ?? before?.answer;
    if (answer === undefined) throw new TurnpikeError('not_found', 'This chat has no answer with that messageId.');
    if ((before?.rating ?? null) === rating && (before?.comment ?? null) === comment) return;

    const now = Date.now();
    await db
      .deleteFrom('ratings')
      .where((where) => where.and(which))
      .execute();
    if (rating) {
      const body = JSON.stringify({ comment, answer });
      await db
        .insertInto('ratings')
        .values({ ...which, tenant_id, rating, body, created_at: now })
        .execute();
    }
    if (!settings.hostWebhookUrl) return;
    const data = { tenant_id, visitor_id: visitor.id, chat_id: chatId, message_id: messageId, rating, comment };
    const event: FeedbackEvent = { type: 'feedback.changed', timestamp: rfc3339(now), data };
    await enqueue(db, { tenant_id, recipient: HOST, body: JSON.stringify(event) });
  });
  if (settings.hostWebhookUrl) outbox.wakeFor(HOST);
}

export function toFeedback({ message_id, rating, body, created_at }: Tables['ratings']): Feedback {
  return { message_id, rating, ...JSON.parse(body), created_at: rfc3339(created_at) };
}

/** Oldest first. */
export async function readFeedback(db: Db, visitor: VisitorRef, chatId: string): Promise<Feedback[]> {
  const rows = await db
    .selectFrom('ratings')
    .selectAll()
    .where('chat_key', '=', db.selectFrom('chats').select('key').where(ownedBy(visitor, chatId)))
    .orderBy('created_at')
    .execute();
  return rows.map(toFeedback);
}

/** As the visitor's history shows it. */
export async function feedbackByMessage(db: Db, visitor: VisitorRef, chatId: string) {
  const given = await readFeedback(db, visitor, chatId);
  return new Map(given.map(({ message_id, rating, comment }) => [message_id, { rating, comment }]));
}
