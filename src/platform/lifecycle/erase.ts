import { setTimeout as sleep } from 'node:timers/promises';
import { type Db, durably, type Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Runtime } from '../../server/runtime.ts';
import { steadyNow } from '../../util/time.ts';
import { uninstall } from '../apps/installations.ts';
import { updateTenant } from '../identity/tenants.ts';
import { revoked } from '../identity/visitor.ts';
import { authorizationsOf } from './authorizations.ts';
import { deleteChats } from './delete-chats.ts';
import { findOwned, OWNED_TABLES, type OwnedTable, type Subject, whose } from './owners.ts';
import { revokeVisitor } from './revocation.ts';
import { deleteRows, scan } from './scan.ts';

/** How long erasure waits for turns to end. A slower turn is harmless, since it cannot save to a deleted chat. */
const TURNS_END_MS = 5_000;
const TURNS_POLL_MS = 250;

/** Erased first, since running or removing these adds rows to other tables. */
const FIRST: OwnedTable[] = ['tasks', 'task_runs', 'chats', 'installations'];
/** Erased last. The visitor's and tenant's rows keep the subject locked out, and usage is recorded while they exist. */
const LAST: OwnedTable[] = ['visitors', 'tenants', 'usage', 'tenant_totals', 'problems', 'signals'];
const ORDER = [...FIRST, ...OWNED_TABLES.filter((table) => ![...FIRST, ...LAST].includes(table)), ...LAST];

type Removers = { [T in OwnedTable]?: (store: Store, rows: Tables[T][]) => Promise<void> };

const REMOVERS: Removers = {
  chats: deleteChats,
  async installations(store, rows) {
    for (const { tenant_id, client_id } of rows) await uninstall(store, { tenant_id, client_id });
  },
};

/** Locks a subject out, ends their turns and deletes their rows. If it is cut short, running it again finishes it. */
export async function erase({ store, replicas, connectors, outbox, log }: Runtime, subject: Subject): Promise<void> {
  const { tenantId, id } = subject;
  if (id === undefined) await updateTenant(store, tenantId, { suspended: true });
  else await revokeVisitor(store, { tenantId, id });

  await endTurns(store.db, replicas, subject);
  await connectors.disconnectAll(subject);

  for await (const rows of authorizationsOf(store.db, subject)) {
    const ids = rows.map((row) => row.id);
    if (ids.length === 0) continue;
    await store.transaction(async (db) => {
      await deleteRows(db, 'oauth_authorizations', ['id'], rows);
      await db.deleteFrom('oauth_access_tokens').where('authorization_id', 'in', ids).execute();
    });
  }
  for (const table of ORDER) await eraseFrom(store, table, subject);
  await durably(store, async (db) => {
    if (id !== undefined) return;
    // Otherwise the app's developer would have access to the next tenant that is given this id.
    await db.updateTable('apps').set({ test_tenant_id: null }).where('test_tenant_id', '=', tenantId).execute();
  });
  await store.scrub();
  outbox.wake();
  log.info({ tenant: tenantId }, id === undefined ? 'a tenant was erased' : 'a visitor was erased');
}

async function endTurns(db: Db, replicas: Runtime['replicas'], subject: Subject): Promise<void> {
  const deadline = steadyNow() + TURNS_END_MS;
  if (!(await hasActiveLease(db, subject))) return;
  do {
    await replicas.brake(subject, revoked());
    await sleep(TURNS_POLL_MS);
  } while (steadyNow() < deadline && (await hasActiveLease(db, subject)));
  // A turn's last events are relayed just after it releases its chat.
  await sleep(TURNS_POLL_MS);
}

async function hasActiveLease(db: Db, subject: Subject): Promise<boolean> {
  const leased = (table: 'chats' | 'task_runs') =>
    db
      .selectFrom(table)
      .select('id')
      .where((where) => where.and({ ...whose(subject), ...(table === 'task_runs' && { status: 'running' as const }) }))
      .where('held_until', '>', Date.now())
      .limit(1)
      .executeTakeFirst();
  return Boolean((await leased('chats')) ?? (await leased('task_runs')));
}

async function eraseFrom<T extends OwnedTable>(store: Store, table: T, subject: Subject): Promise<void> {
  const owned = findOwned(table, subject);
  if (!owned) return;
  for await (const rows of scan(store.db, table, owned)) {
    await (REMOVERS[table]?.(store, rows) ?? deleteRows(store.db, table, owned.key, rows));
  }
}
