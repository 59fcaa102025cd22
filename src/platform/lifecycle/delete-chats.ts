import { setImmediate as otherWork } from 'node:timers/promises';
import { revokeChatGrants } from '../../agent/approvals/grants.ts';
import { deleteUploads, detachDocuments } from '../../agent/chats/documents.ts';
import type { Store } from '../../infra/store/store.ts';

/** A chat can hold thousands of entries, so few go in one transaction. */
const CHATS_AT_ONCE = 10;

/**
 * Deletes chats with all that is in them. A turn that holds one can save nothing more, and so can send no write.
 * With `idleSince`, a chat that has been used since then stays.
 */
export async function deleteChats(store: Store, chats: readonly { key: string }[], idleSince?: number): Promise<void> {
  for (let start = 0; start < chats.length; start += CHATS_AT_ONCE) {
    const keys = chats.slice(start, start + CHATS_AT_ONCE).map(({ key }) => key);
    const documents = await store.transaction(
      async (db) => {
        // The update locks the chats, so that none is taken up again once its documents are detached.
        let due = db
          .updateTable('chats')
          .set('held_until', (row) => row.ref('held_until'))
          .where('key', 'in', keys);
        if (idleSince !== undefined)
          due = due.where('updated_at', '<', idleSince).where('held_until', '<=', Date.now());
        const gone = await due.returning(['key', 'tenant_id']).execute();
        if (gone.length === 0) return [];
        const goneKeys = gone.map(({ key }) => key);
        const detached = await detachDocuments(db, goneKeys);
        // Their images go with them, by a foreign key.
        await db.deleteFrom('chats').where('key', 'in', goneKeys).execute();
        for (const { key, tenant_id } of gone) {
          await db.deleteFrom('entries').where('chat_key', '=', key).execute();
          await db.deleteFrom('relayed').where('chat_key', '=', key).execute();
          await revokeChatGrants(db, tenant_id, key);
        }
        return detached;
      },
      { guarded: true },
    );
    await deleteUploads(store.db, documents);
    await otherWork();
  }
}
