import { createHash, randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import { type Db, durably, type Store } from '../../infra/store/store.ts';
import type { Runtime } from '../../server/runtime.ts';
import { sha256 } from '../../util/json.ts';
import type { RegisteredApp } from '../apps/app.ts';
import { addInstallation, listInstallations } from '../apps/installations.ts';
import type { Session } from './sessions.ts';
import type { InstallLink, TestSetup } from './views.ts';

/** An app for which the host has named no test tenant gets an empty one of its own. */
export const testInstallationKey = ({ client_id, test_tenant_id }: RegisteredApp) => ({
  client_id,
  tenant_id: test_tenant_id ?? `test-${client_id}`,
});

/** The same, for a query of apps. */
export const TEST_TENANT = sql<string>`coalesce(test_tenant_id, 'test-' || client_id)`;

/** The visitor that an app sees in tests. The operator and the developer each have their own. */
export function testerOf({ developer_id }: Session, app: RegisteredApp) {
  const id = `console-${sha256(JSON.stringify(developer_id)).slice(0, 16)}`;
  return { tenantId: testInstallationKey(app).tenant_id, id, role: 'owner' } as const;
}

export async function readTestSetup(db: Db, app: RegisteredApp): Promise<TestSetup> {
  const key = testInstallationKey(app);
  const { data } = await listInstallations(db, key, { limit: 1 });
  return { tenant_id: key.tenant_id, installation: data[0] ?? null };
}

/** Installs the app in its test tenant. That grants no scope, which takes consent. */
export async function installForTests(store: Store, app: RegisteredApp): Promise<void> {
  await durably(store, async (db) => {
    const { installation } = await readTestSetup(db, app);
    await addInstallation(db, testInstallationKey(app), 'development', installation ? undefined : []);
  });
}

/** The link that the app's own server would make. A PKCE verifier is good for one installation, so each link is new. */
export function installLink({ settings, publicUrl }: Runtime, app: RegisteredApp): InstallLink {
  const [redirect_uri] = app.redirect_uris;
  if (!settings.oauth.signInUrl) return { missing: 'sign_in' };
  if (!redirect_uri) return { missing: 'redirect_uri' };
  const code_verifier = randomBytes(32).toString('base64url');
  const code_challenge = createHash('sha256').update(code_verifier).digest('base64url');
  const query = {
    client_id: app.client_id,
    redirect_uri,
    response_type: 'code',
    code_challenge,
    code_challenge_method: 'S256',
  };
  return { url: `${publicUrl()}/apps/authorize?${new URLSearchParams(query)}`, code_verifier };
}
