import { z } from 'zod';
import { revokeGrants } from '../../agent/approvals/grants.ts';
import { serves, sourceIdOf } from '../../agent/approvals/usable-apps.ts';
import { closeWaitingRecords } from '../../agent/chats/audit.ts';
import { type PageQuery, readPage } from '../../infra/store/paging.ts';
import { type Db, durably, type Store } from '../../infra/store/store.ts';
import { type AppEnv, envSchema } from '../../protocol/apps.ts';
import type { Page } from '../../protocol/page.ts';
import { notFound, TurnpikeError } from '../../util/errors.ts';
import { newId } from '../../util/ids.ts';
import { rfc3339 } from '../../util/time.ts';
import { ensureTenant } from '../identity/tenants.ts';
import { announceUninstall } from '../outbox/app-deliveries.ts';
import { findApp } from './rows.ts';
import { requireScopesWithin } from './scopes.ts';

export const installationSchema = z.object({
  id: z.string(),
  tenant_id: z.string(),
  client_id: z.string(),
  name: z.string().describe("The app's."),
  env: envSchema,
  scopes: z.array(z.string()).describe('What the tenant has agreed to.'),
  created_at: z.iso.datetime(),
});

export type Installation = z.output<typeof installationSchema>;

interface InstallationKey {
  tenant_id: string;
  client_id: string;
}

function installationRows(db: Db, which: Partial<InstallationKey>) {
  return db
    .selectFrom('installations')
    .selectAll()
    .select((row) =>
      row.selectFrom('apps').select('name').whereRef('apps.client_id', '=', 'installations.client_id').as('name'),
    )
    .where((where) => where.and(which));
}

type Row = Awaited<ReturnType<ReturnType<typeof installationRows>['executeTakeFirstOrThrow']>>;

function toInstallation({ id, tenant_id, client_id, name, env, scopes, created_at }: Row): Installation {
  return {
    id,
    tenant_id,
    client_id,
    name: name ?? '',
    env,
    scopes: JSON.parse(scopes),
    created_at: rfc3339(created_at),
  };
}

export async function readInstallation(db: Db, key: InstallationKey): Promise<Installation> {
  return toInstallation(await installationRows(db, key).executeTakeFirstOrThrow(() => notFound('installation')));
}

export function listInstallations(
  db: Db,
  which: Partial<InstallationKey>,
  page: PageQuery,
): Promise<Page<Installation>> {
  return readPage(installationRows(db, which), 'id', page, toInstallation);
}

export function install(store: Store, key: InstallationKey, env: AppEnv, scopes?: string[]): Promise<Installation> {
  return durably(store, (db) => addInstallation(db, key, env, scopes));
}

/**
 * Installing again keeps the installation, and at most moves it to the other environment. Without `scopes`, a new
 * one gets all of the app's, and an old one keeps its own.
 */
export async function addInstallation(
  db: Db,
  key: InstallationKey,
  env: AppEnv,
  scopes?: string[],
): Promise<Installation> {
  const app = await findApp(db, key.client_id);
  if (!serves(app.status, env)) {
    const message = `The app's status is "${app.status}", so it cannot be installed for ${env}. Publish it first.`;
    throw new TurnpikeError('app_not_installable', message);
  }
  requireScopesWithin(scopes ?? [], JSON.parse(app.scopes), "the app's scopes");
  const chosen = { env, ...(scopes && { scopes: JSON.stringify(scopes) }) };
  await ensureTenant(db, key.tenant_id);
  await db
    .insertInto('installations')
    .values({ id: newId('inst'), ...key, scopes: app.scopes, created_at: Date.now(), ...chosen })
    .onConflict((conflict) => conflict.columns(['tenant_id', 'client_id']).doUpdateSet(chosen))
    .execute();
  return readInstallation(db, key);
}

/** Uninstalling what is not installed is no error. */
export function uninstall(store: Store, key: InstallationKey): Promise<void> {
  return durably(store, async (db) => {
    for (const removed of await removeInstallations(db, key)) await announceUninstall(db, removed);
  });
}

/** A later installation has a new id, so it inherits no token, grant, card or cached list. */
export async function removeInstallations(
  db: Db,
  which: Pick<InstallationKey, 'client_id'> & Partial<InstallationKey>,
) {
  const ids = db
    .selectFrom('installations')
    .select('id')
    .where((where) => where.and(which));
  await db.deleteFrom('oauth_authorizations').where('installation_id', 'in', ids).execute();
  const removed = await db.deleteFrom('installations').where('id', 'in', ids).returningAll().execute();
  for (const { id, tenant_id, client_id } of removed) {
    await revokeGrants(db, tenant_id, { source_id: sourceIdOf(id) });
    await closeWaitingRecords(db, { tenant_id, client_id });
  }
  return removed;
}
