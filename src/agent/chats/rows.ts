import { type ExpressionBuilder, sql } from 'kysely';
import { precompiled, prepared } from '../../infra/store/prepared.ts';
import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { parseEntry } from './stored.ts';
import type { Entry } from './transcript.ts';

/** Begins the id of a view's turn. It leases the chat like any other, but is no answer that a client could follow. */
export const VIEW_TURN_PREFIX = 'viewturn';

export const isViewTurn = (id: string | null): boolean => id?.startsWith(VIEW_TURN_PREFIX) ?? false;

/** The filter of every query for a chat, so that no query can reach another visitor's. */
export function ownedBy(visitor: VisitorRef, chatId?: string) {
  return (where: ExpressionBuilder<Tables, 'chats'>) =>
    where.and({ tenant_id: visitor.tenantId, visitor_id: visitor.id, ...(chatId !== undefined && { id: chatId }) });
}

export function entriesOf(db: Db, visitor: VisitorRef, chatId: string) {
  return db
    .selectFrom('entries')
    .where('chat_key', '=', db.selectFrom('chats').select('key').where(ownedBy(visitor, chatId)));
}

const selectEntries = prepared((db, { chatKey, from }: { chatKey: string; from: number }) =>
  db.selectFrom('entries').select('body').where('chat_key', '=', chatKey).where('seq', '>=', from).orderBy('seq'),
);

export async function readEntries(db: Db, chatKey: string, from = 0): Promise<Entry[]> {
  const { rows } = await selectEntries(db, { chatKey, from });
  return rows.map((row) => parseEntry(row.body));
}

interface ChatUpdate {
  key: string;
  /** Nothing is changed unless this turn still holds the chat. */
  holder: string;
  /** Rises from save to save. A save that was held up finds a later time stored, and changes nothing. */
  renewedUntil: number;
  nextHolder: string | null;
  heldUntil: number;
  memory: string;
  /** Added to the stored count, as is `tokens`. */
  versions: number;
  tokens: number;
  /** Added too. Null makes the sum null for good. */
  costUsd: number | null;
  /** 1 marks the chat as failed, and 0 leaves it as it is. */
  failed: number;
  /** Null leaves it as it is. */
  updatedAt: number | null;
}

/** A rename needs no lease, so the title may have changed during the turn. */
export const updateLeasedChat = precompiled((db, update: ChatUpdate) =>
  db
    .updateTable('chats')
    .set((chat) => ({
      holder: update.nextHolder,
      held_until: update.heldUntil,
      memory: update.memory,
      version: chat('version', '+', update.versions),
      tokens_used: chat('tokens_used', '+', update.tokens),
      cost_usd: sql`cost_usd + ${update.costUsd}`,
      failed: sql`failed | ${update.failed}`,
      updated_at: chat.fn.coalesce(chat.val(update.updatedAt), 'updated_at'),
    }))
    .where('key', '=', update.key)
    .where('holder', '=', update.holder)
    .where('held_until', '<', update.renewedUntil)
    .returning('title'),
);

export const deleteEntriesFrom = precompiled((db, { chatKey, from }: { chatKey: string; from: number }) =>
  db.deleteFrom('entries').where('chat_key', '=', chatKey).where('seq', '>=', from),
);

/** For an upsert: these columns take the values that were to be inserted. */
const inserted = (...columns: string[]) =>
  Object.fromEntries(columns.map((name) => [name, sql.ref(`excluded.${name}`)]));

export const upsertEntry = precompiled((db, row: Tables['entries']) =>
  db
    .insertInto('entries')
    .values(row)
    .onConflict((key) => key.columns(['chat_key', 'seq']).doUpdateSet(inserted('user_message_id', 'body'))),
);

export const upsertAudit = precompiled((db, row: Tables['audit']) => {
  const changes = inserted('client_id', 'outcome', 'body', 'updated_at');
  return db
    .insertInto('audit')
    .values(row)
    .onConflict((key) => key.columns(['tenant_id', 'call_id']).doUpdateSet(changes));
});
