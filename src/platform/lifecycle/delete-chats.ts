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
        // A chat that may stay keeps its documents until it is deleted.
        const detached = idleSince === undefined ? await detachDocuments(db, keys) : [];
        let due = db.deleteFrom('chats').where('key', 'in', keys);
        if (idleSince !== undefined)
          due = due.where('updated_at', '<', idleSince).where('held_until', '<=', Date.now());
        // Their images and documents go with them, by a foreign key.
        const gone = await due.returning(['key', 'tenant_id']).execute();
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
