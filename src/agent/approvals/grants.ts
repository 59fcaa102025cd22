import type { ExpressionBuilder } from 'kysely';
import { type PageQuery, readPage } from '../../infra/store/paging.ts';
import { type Db, durably, type Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Visitor } from '../../platform/identity/visitor.ts';
import type { Grant } from '../../protocol/grants.ts';
import type { Page } from '../../protocol/page.ts';
import type { Source, Tool } from '../../tools/source.ts';
import { notFound } from '../../util/errors.ts';
import { newId } from '../../util/ids.ts';
import { rfc3339 } from '../../util/time.ts';
import { alwaysAllowHolder, bindingOf, chatHolder, readBlockReason } from './access-state.ts';

function toGrant(row: Tables['grants']): Grant {
  const created_at = rfc3339(row.created_at);
  return { id: row.id, tool: row.tool, ...JSON.parse(row.label), given_by: row.given_by, created_at };
}

/** Allows a tool for one chat if `chat` is given, and otherwise until it is revoked. */
export async function giveGrant(
  store: Store,
  visitor: Visitor,
  { tool, source, chat }: { tool: Tool; source: Source; chat?: { key: string; id: string } },
): Promise<void> {
  const given = {
    id: newId('grant'),
    binding: bindingOf(tool, source),
    given_by: visitor.id,
    label: JSON.stringify({
      scope: chat ? 'chat' : source.traits.alwaysAllow,
      title: tool.title,
      source: { kind: source.traits.kind, name: source.name },
      chat_id: chat?.id,
    }),
    created_at: Date.now(),
  };
  const holder = chat ? chatHolder(chat.key) : alwaysAllowHolder(visitor.id, source);
  await durably(store, async (db) => {
    // Checked again in the transaction, or the grant could outlive a revocation or an uninstall that just happened.
    const blocked = await readBlockReason(db, visitor, source);
    if (blocked === 'visitor_revoked' || blocked === 'app_unavailable') return;
    await db
      .insertInto('grants')
      .values({ tenant_id: visitor.tenantId, holder, source_id: source.id, tool: tool.name, ...given })
      .onConflict((conflict) => conflict.columns(['tenant_id', 'holder', 'source_id', 'tool']).doUpdateSet(given))
      .execute();
  });
}

/** A visitor, or with only a tenant, the host. */
type Manager = Visitor | { tenantId: string };

/** A visitor manages the grants that they gave; an owner also those of the tenant's apps; the host all of them. */
function managedBy(manager: Manager) {
  return (where: ExpressionBuilder<Tables, 'grants'>) => {
    const ofTenant = where('tenant_id', '=', manager.tenantId);
    if (!('id' in manager)) return ofTenant;
    const own = where('given_by', '=', manager.id);
    const managesApps = manager.role === 'owner' && !manager.onlyApp;
    return ofTenant.and(managesApps ? own.or(where('holder', '=', where.ref('source_id'))) : own);
  };
}

export function listGrants(store: Store, manager: Manager, page: PageQuery): Promise<Page<Grant>> {
  return readPage(store.db.selectFrom('grants').selectAll().where(managedBy(manager)), 'id', page, toGrant);
}

export async function revokeGrant(store: Store, manager: Manager, id: string): Promise<void> {
  const { numDeletedRows } = await durably(store, (db) =>
    db.deleteFrom('grants').where('id', '=', id).where(managedBy(manager)).executeTakeFirstOrThrow(),
  );
  if (numDeletedRows === 0n) throw notFound('grant');
}

export async function revokeGrants(
  db: Db,
  tenantId: string,
  which: Partial<Pick<Tables['grants'], 'holder' | 'source_id' | 'given_by'>>,
): Promise<void> {
  await db
    .deleteFrom('grants')
    .where((where) => where.and({ tenant_id: tenantId, ...which }))
    .execute();
}

export function revokeChatGrants(db: Db, tenantId: string, chatKey: string): Promise<void> {
  return revokeGrants(db, tenantId, { holder: chatHolder(chatKey) });
}
