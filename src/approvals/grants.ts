import type { ExpressionBuilder } from 'kysely';
import { z } from 'zod';
import type { Visitor, VisitorRef } from '../identity/visitor.ts';
import { newId } from '../ids.ts';
import type { Db, Store } from '../store/store.ts';
import type { Tables } from '../store/tables.ts';
import type { Source, Tool } from '../tools/source.ts';
import { bindingOf, chatHolder, standingHolder } from './standing.ts';

export const grantSchema = z.object({
  id: z.string(),
  scope: z.enum(['chat', 'visitor', 'installation']),
  tool: z.string(),
  title: z.string(),
  source: z.object({ kind: z.string(), name: z.string() }),
  chat_id: z.string().optional(),
  given_by: z.string(),
  created_at: z.iso.datetime(),
});

export type Grant = z.output<typeof grantSchema>;

export function toGrant(row: Tables['grants']): Grant {
  const created_at = new Date(row.created_at).toISOString();
  return { id: row.id, tool: row.tool, ...JSON.parse(row.label), given_by: row.given_by, created_at };
}

/** Allows a tool for one chat if `chat` is given, and otherwise until it is revoked. */
export async function giveGrant(
  store: Store,
  visitor: VisitorRef,
  { tool, source, chat }: { tool: Tool; source: Source; chat?: { key: string; id: string } },
): Promise<void> {
  const standingScope = source.kind === 'app' ? 'installation' : 'visitor';
  const given = {
    id: newId('grant'),
    binding: bindingOf(tool, source),
    given_by: visitor.id,
    label: JSON.stringify({
      scope: chat ? 'chat' : standingScope,
      title: tool.title,
      source: { kind: source.kind, name: source.name },
      chat_id: chat?.id,
    }),
    created_at: Date.now(),
  };
  const holder = chat ? chatHolder(chat.key) : standingHolder(visitor.id, source);
  await store.transaction(
    (db) =>
      db
        .insertInto('grants')
        .values({ tenant_id: visitor.tenantId, holder, source_id: source.id, tool: tool.name, ...given })
        .onConflict((conflict) => conflict.columns(['tenant_id', 'holder', 'source_id', 'tool']).doUpdateSet(given))
        .execute(),
    { durable: true },
  );
}

/** A visitor manages the grants that they gave; an owner also those of the tenant's apps. */
function managedBy(visitor: Visitor) {
  return (where: ExpressionBuilder<Tables, 'grants'>) => {
    const own = where('given_by', '=', visitor.id);
    const ofApps = where('holder', '=', where.ref('source_id'));
    return where('tenant_id', '=', visitor.tenantId).and(visitor.role === 'owner' ? own.or(ofApps) : own);
  };
}

export async function listGrants(store: Store, visitor: Visitor): Promise<Grant[]> {
  const rows = await store.db
    .selectFrom('grants')
    .selectAll()
    .where(managedBy(visitor))
    .orderBy('id', 'desc')
    .execute();
  return rows.map(toGrant);
}

/** False if the visitor manages no such grant. */
export async function revokeGrant(store: Store, visitor: Visitor, id: string): Promise<boolean> {
  const { numDeletedRows } = await store.transaction(
    (db) => db.deleteFrom('grants').where('id', '=', id).where(managedBy(visitor)).executeTakeFirstOrThrow(),
    { durable: true },
  );
  return numDeletedRows > 0;
}

export async function revokeChatGrants(db: Db, tenantId: string, chatKey: string): Promise<void> {
  await db.deleteFrom('grants').where('tenant_id', '=', tenantId).where('holder', '=', chatHolder(chatKey)).execute();
}
