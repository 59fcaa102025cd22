import { serves } from '../../agent/approvals/usable-apps.ts';
import type { Db } from '../../infra/store/store.ts';
import type { AppEnv } from '../../protocol/apps.ts';
import type { AppUrls } from '../apps/app.ts';
import type { AppListing } from '../apps/listing.ts';

export const PAUSES = {
  app_suspended: 'The app is suspended or not published. Its installations and tokens are kept.',
  tenant_suspended: 'This account is suspended. Its installations and tokens are kept.',
};

/** An installation's current state, with its app and its tenant. */
export interface Installed {
  id: string;
  env: AppEnv;
  tenant: { id: string; name: string };
  app: { client_id: string; name: string; slug: string } & AppListing;
  urls: AppUrls;
  /** What the tenant agreed to, and the app still has. */
  scopes: string[];
  paused?: keyof typeof PAUSES;
}

type Which = { id: string; tenantId?: never; clientId?: never } | { id?: never; tenantId: string; clientId?: string };

/** Oldest first. Never cached, so that an uninstall holds for the very next request. */
export async function findInstalled(db: Db, { id, tenantId, clientId }: Which): Promise<Installed[]> {
  const rows = await db
    .selectFrom('installations')
    .innerJoin('apps', 'apps.client_id', 'installations.client_id')
    .innerJoin('tenants', 'tenants.id', 'installations.tenant_id')
    .select(['installations.id', 'env', 'installations.scopes as agreed'])
    .select(['tenant_id', 'tenants.name as tenant_name', 'suspended'])
    .select(['apps.client_id', 'apps.name', 'slug', 'status', 'listing', 'apps.scopes', 'production', 'development'])
    .where((where) => where.and({ 'installations.id': id, tenant_id: tenantId, 'apps.client_id': clientId }))
    .orderBy('installations.id')
    .execute();
  return rows.map(({ id, env, client_id, name, slug, ...row }) => {
    const registered: string[] = JSON.parse(row.scopes);
    return {
      id,
      env,
      urls: JSON.parse(row[env]),
      tenant: { id: row.tenant_id, name: row.tenant_name ?? row.tenant_id },
      app: { client_id, name, slug, ...JSON.parse(row.listing) },
      scopes: (JSON.parse(row.agreed) as string[]).filter((scope) => registered.includes(scope)),
      paused: row.suspended ? 'tenant_suspended' : serves(row.status, env) ? undefined : 'app_suspended',
    };
  });
}
