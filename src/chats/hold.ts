import { NO_EXPOSURE } from '../approvals/exposure.ts';
import { newId } from '../ids.ts';
import { oneLine } from '../text.ts';
import { HeldChat, type Hold } from './held-chat.ts';
import { ownedBy, readEntries } from './rows.ts';
import { settleAbandoned } from './settle.ts';
import type { ChatMemory } from './transcript.ts';

export const TITLE_CHARS = 80;
const PREVIEW_CHARS = 160;

const NEW_MEMORY = JSON.stringify({
  windowStart: 0,
  found: [],
  doubted: [],
  exposure: NO_EXPOSURE,
} satisfies ChatMemory);

/** Takes a chat for one turn. With `firstText`, a chat that does not exist is made. */
export async function holdChat(hold: Hold, firstText?: string): Promise<HeldChat | 'busy' | 'missing'> {
  const { store, visitor, chatId } = hold;
  const now = Date.now();
  const lease = { holder: hold.holder, held_until: now + hold.leaseMs };
  const returned = ['key', 'title', 'version', 'memory'] as const;
  const newKey = newId('chat');

  const create = (text: string) =>
    store.db
      .insertInto('chats')
      .values({
        key: newKey,
        tenant_id: visitor.tenantId,
        visitor_id: visitor.id,
        id: chatId,
        title: oneLine(text, TITLE_CHARS),
        preview: oneLine(text, PREVIEW_CHARS),
        tokens_used: 0,
        version: 0,
        memory: NEW_MEMORY,
        created_at: now,
        updated_at: now,
        ...lease,
      })
      .onConflict((conflict) =>
        conflict.columns(['tenant_id', 'visitor_id', 'id']).doUpdateSet(lease).where('chats.held_until', '<=', now),
      )
      .returning(returned);
  const take = () =>
    store.db
      .updateTable('chats')
      .set(lease)
      .where(ownedBy(visitor, chatId))
      .where('held_until', '<=', now)
      .returning(returned);

  const row = await (firstText === undefined ? take() : create(firstText)).executeTakeFirst();
  if (!row) {
    const exists = await store.db.selectFrom('chats').select('key').where(ownedBy(visitor, chatId)).executeTakeFirst();
    return exists || firstText !== undefined ? 'busy' : 'missing';
  }
  const memory: ChatMemory = JSON.parse(row.memory);
  const window = row.key === newKey ? [] : await readEntries(store.db, row.key, memory.windowStart);
  const chat = new HeldChat(hold, row, memory, window);
  settleAbandoned(chat, now);
  return chat;
}
