import { setTimeout as sleep } from 'node:timers/promises';
import type { Db, Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Runtime } from '../../server/runtime.ts';
import { uninstall } from '../apps/installations.ts';
import { updateTenant } from '../identity/tenants.ts';
import { revoked } from '../identity/visitor.ts';
import { authorizationsOf } from './authorizations.ts';
import { deleteChats } from './delete-chats.ts';
import { findOwned, OWNED_TABLES, type OwnedTable, type Subject, whose } from './owners.ts';
import { revokeVisitor } from './revocation.ts';
import { deleteRows, scan } from './scan.ts';

/** A turn that takes longer is seeing a write through, or its process is dead. Neither can save to a deleted chat. */
const TURNS_END_MS = 5_000;
const TURNS_POLL_MS = 250;

/** These write to other tables, so they go before those. */
const FIRST: OwnedTable[] = ['tasks', 'task_runs', 'chats', 'installations'];
/** The first two keep the subject out until the end. Usage is recorded for as long as they exist. */
const LAST: OwnedTable[] = ['visitors', 'tenants', 'usage', 'signals'];
const ORDER = [...FIRST, ...OWNED_TABLES.filter((table) => ![...FIRST, ...LAST].includes(table)), ...LAST];

type Removers = { [T in OwnedTable]?: (store: Store, rows: Tables[T][]) => Promise<void> };

const REMOVERS: Removers = {
  chats: deleteChats,
  async installations(store, rows) {
    for (const { tenant_id, client_id } of rows) await uninstall(store, { tenant_id, client_id });
  },
};

/** Locks a subject out, ends their turns and deletes their rows. If it is cut short, running it again finishes it. */
export async function erase({ store, replicas, outbox, log }: Runtime, subject: Subject): Promise<void> {
  const { tenantId, id } = subject;
  if (id === undefined) await updateTenant(store, tenantId, { suspended: true });
  else await revokeVisitor(store, { tenantId, id });

  await endTurns(store.db, replicas, subject);

  for await (const rows of authorizationsOf(store.db, subject)) {
    const ids = rows.map((row) => row.id);
    if (ids.length === 0) continue;
    await store.transaction(async (db) => {
      await deleteRows(db, 'oauth_authorizations', ['id'], rows);
      await db.deleteFrom('oauth_access_tokens').where('authorization_id', 'in', ids).execute();
    });
  }
  for (const table of ORDER) await eraseFrom(store, table, subject);
  await store.transaction(
    async (db) => {
      if (id !== undefined) return;
      // Or its developer would have the run of whichever tenant is given this id next.
      await db.updateTable('apps').set({ test_tenant_id: null }).where('test_tenant_id', '=', tenantId).execute();
    },
    { durable: true },
  );
  outbox.wake();
  log.info({ tenant: tenantId }, id === undefined ? 'a tenant was erased' : 'a visitor was erased');
}

async function endTurns(db: Db, replicas: Runtime['replicas'], subject: Subject): Promise<void> {
  const deadline = Date.now() + TURNS_END_MS;
  if (!(await isAtWork(db, subject))) return;
  do {
    await replicas.brake(subject, revoked());
    await sleep(TURNS_POLL_MS);
  } while (Date.now() < deadline && (await isAtWork(db, subject)));
  // A turn's last events are relayed just after it lets go of its chat.
  await sleep(TURNS_POLL_MS);
}

async function isAtWork(db: Db, subject: Subject): Promise<boolean> {
  const held = (table: 'chats' | 'task_runs') =>
    db
      .selectFrom(table)
      .select('id')
      .where((where) => where.and({ ...whose(subject), ...(table === 'task_runs' && { status: 'running' as const }) }))
      .where('held_until', '>', Date.now())
      .limit(1)
      .executeTakeFirst();
  return Boolean((await held('chats')) ?? (await held('task_runs')));
}

async function eraseFrom<T extends OwnedTable>(store: Store, table: T, subject: Subject): Promise<void> {
  const owned = findOwned(table, subject);
  if (!owned) return;
  for await (const rows of scan(store.db, table, owned)) {
    await (REMOVERS[table]?.(store, rows) ?? deleteRows(store.db, table, owned.key, rows));
  }
}
