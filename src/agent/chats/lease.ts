import { sql } from 'kysely';
import { precompiled } from '../../infra/store/prepared.ts';
import type { Tables } from '../../infra/store/tables.ts';
import { newId } from '../../util/ids.ts';
import { oneLine } from '../../util/text.ts';
import { NO_TAINT } from '../approvals/taint.ts';
import { type ChatLease, LeasedChat } from './leased-chat.ts';
import { settleAbandoned } from './open-calls.ts';
import { ownedBy, readEntries } from './rows.ts';
import { memoryJson, parseMemory } from './stored.ts';

export const TITLE_CHARS = 80;
const PREVIEW_CHARS = 160;

const NEW_MEMORY = memoryJson({ windowStart: 0, found: [], unknownOutcomeTools: [], taint: NO_TAINT });

const RETURNED = ['key', 'title', 'version', 'memory', 'updated_at', 'held_until'] as const;

/** A turn that still holds the chat when another takes it has died. */
const FAILED_IF_HELD = sql<number>`case when chats.holder is null then chats.failed else 1 end`;

type Claim = { tenantId: string; visitorId: string; chatId: string; holder: string; heldUntil: number; now: number };

const take = precompiled((db, { tenantId, visitorId, chatId, holder, heldUntil, now }: Claim) =>
  db
    .updateTable('chats')
    .set({ holder, held_until: heldUntil, failed: FAILED_IF_HELD })
    .where(ownedBy({ tenantId, id: visitorId }, chatId))
    .where('held_until', '<=', now)
    .returning(RETURNED),
);

const createOrTake = precompiled(
  (db, claim: Claim & Pick<Tables['chats'], 'key' | 'title' | 'preview' | 'channel'>) => {
    const lease = { holder: claim.holder, held_until: claim.heldUntil, channel: claim.channel };
    return db
      .insertInto('chats')
      .values({
        key: claim.key,
        tenant_id: claim.tenantId,
        visitor_id: claim.visitorId,
        id: claim.chatId,
        title: claim.title,
        preview: claim.preview,
        tokens_used: 0,
        cost_usd: 0,
        failed: 0,
        version: 0,
        memory: NEW_MEMORY,
        created_at: claim.now,
        updated_at: claim.now,
        ...lease,
      })
      .onConflict((conflict) =>
        conflict
          .columns(['tenant_id', 'visitor_id', 'id'])
          .doUpdateSet({ ...lease, failed: FAILED_IF_HELD })
          .where('chats.held_until', '<=', claim.now),
      )
      .returning(RETURNED);
  },
);

/** Takes a chat for one turn. With `firstText`, a chat that does not exist is made. */
export async function leaseChat(lease: ChatLease, firstText?: string): Promise<LeasedChat | 'busy' | 'missing'> {
  const { store, visitor, chatId, holder } = lease;
  const now = Date.now();
  const newKey = newId('chat');
  const heldUntil = now + lease.leaseMs;
  const claim = { tenantId: visitor.tenantId, visitorId: visitor.id, chatId, holder, heldUntil, now };

  const claimChat = () => {
    if (firstText === undefined) return take(store.db, claim);
    const [title, preview] = [oneLine(firstText, TITLE_CHARS), oneLine(firstText, PREVIEW_CHARS)];
    return createOrTake(store.db, { ...claim, key: newKey, title, preview, channel: lease.channel });
  };
  const row = await store.writeGuarded({ guard: claimChat() });
  if (!row) {
    const exists = await store.db.selectFrom('chats').select('key').where(ownedBy(visitor, chatId)).executeTakeFirst();
    return exists || firstText !== undefined ? 'busy' : 'missing';
  }
  const memory = parseMemory(row.memory);
  const window = row.key === newKey ? [] : await readEntries(store.db, row.key, memory.windowStart);
  const chat = new LeasedChat(lease, row, memory, window);
  settleAbandoned(chat, now);
  return chat;
}
