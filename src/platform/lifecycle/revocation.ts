import { revokeGrants } from '../../agent/approvals/grants.ts';
import { closeWaitingRecords } from '../../agent/chats/audit.ts';
import { durably, type Store } from '../../infra/store/store.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { newGeneration } from '../identity/visitor.ts';
import { pauseTasks } from '../tasks/pause.ts';

/**
 * Ends a visitor's tokens, grants and waiting cards, and pauses their tasks. Their chats stay, and a new mint lets them
 * in again.
 */
export function revokeVisitor(store: Store, { tenantId, id }: VisitorRef): Promise<void> {
  const withoutAuthority = {
    claims: 'null',
    host_server: null,
    host_server_expires_at: null,
    api_token: null,
    api_token_expires_at: null,
  };
  return durably(store, async (db) => {
    await db
      .insertInto('visitors')
      .values({ tenant_id: tenantId, id, epoch: 1, generation: newGeneration(), minted_at: 0, ...withoutAuthority })
      .onConflict((conflict) =>
        conflict
          .columns(['tenant_id', 'id'])
          .doUpdateSet((row) => ({ epoch: row('visitors.epoch', '+', 1), ...withoutAuthority })),
      )
      .execute();
    await revokeGrants(db, tenantId, { given_by: id });
    await pauseTasks(db, { tenant_id: tenantId, visitor_id: id }, 'visitor_revoked');
    await closeWaitingRecords(db, { tenant_id: tenantId, visitor_id: id });
  });
}
