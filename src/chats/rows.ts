import type { ExpressionBuilder } from 'kysely';
import type { VisitorRef } from '../identity/visitor.ts';
import type { Db } from '../store/store.ts';
import type { Tables } from '../store/tables.ts';
import type { Entry } from './transcript.ts';

/** Every way in to a chat goes through this, so none can reach another visitor's. */
export function ownedBy(visitor: VisitorRef, chatId?: string) {
  return (where: ExpressionBuilder<Tables, 'chats'>) =>
    where.and({ tenant_id: visitor.tenantId, visitor_id: visitor.id, ...(chatId !== undefined && { id: chatId }) });
}

export async function readEntries(db: Db, chatKey: string, from = 0): Promise<Entry[]> {
  const rows = await db
    .selectFrom('entries')
    .select('body')
    .where('chat_key', '=', chatKey)
    .where('seq', '>=', from)
    .orderBy('seq')
    .execute();
  return rows.map((row) => JSON.parse(row.body));
}
