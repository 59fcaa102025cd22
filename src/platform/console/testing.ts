import { sql } from 'kysely';
import { type Db, durably, type Store } from '../../infra/store/store.ts';
import type { AppEnv } from '../../protocol/apps.ts';
import type { Runtime } from '../../server/runtime.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { sha256 } from '../../util/json.ts';
import type { RegisteredApp } from '../apps/app.ts';
import { checkApp } from '../apps/check/check.ts';
import type { Report } from '../apps/check/report.ts';
import { addInstallation, listInstallations } from '../apps/installations.ts';
import { requireNotSuspended } from './developers.ts';
import type { Session } from './sessions.ts';
import type { TestSetup } from './views.ts';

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

/** The doctor's check, with this deployment's own key and egress rules. Its tokens name only the test tenant. */
export async function checkLive(runtime: Runtime, session: Session, app: RegisteredApp, env: AppEnv): Promise<Report> {
  const { store, mcp, keys, settings, publicUrl } = runtime;
  requireNotSuspended(app);
  const url = app[env].mcp_url;
  if (!url) throw new TurnpikeError('invalid_request', `The app has no MCP URL for ${env}. Save one first.`);
  const installationId = (await readTestSetup(store.db, app)).installation?.id ?? 'inst_none';
  const identity = { issuer: publicUrl(), clientId: app.client_id, installationId, env };
  return checkApp({
    mcp,
    url,
    slug: app.slug,
    limits: settings.limits.apps,
    identity: { ...identity, visitor: testerOf(session, app) },
    sign: (claims) => keys.sign(claims),
  });
}
