import { prepared } from '../../infra/store/prepared.ts';
import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { AppUrls } from '../../platform/apps/app.ts';
import type { AppEnv } from '../../protocol/apps.ts';

/** An installation to which requests may be sent right now. */
export interface UsableApp {
  installationId: string;
  sourceId: string;
  clientId: string;
  name: string;
  slug: string;
  env: AppEnv;
  mcpUrl?: string;
  pageUrl?: string;
}

export const sourceIdOf = (installationId: string): string => `app:${installationId}`;

export const installationIdOf = (sourceId: string): string => sourceId.slice(sourceIdOf('').length);

const selectInstalled = prepared((db, { tenantId }: { tenantId: string }) =>
  db
    .selectFrom('installations')
    .innerJoin('apps', 'apps.client_id', 'installations.client_id')
    .select(['id', 'env', 'apps.client_id', 'name', 'slug', 'status', 'production', 'development'])
    .where('tenant_id', '=', tenantId)
    .orderBy('id'),
);

/** Oldest first. Never cached, so that an uninstall holds for the very next request. */
export async function usableApps(db: Db, tenantId: string): Promise<UsableApp[]> {
  const { rows } = await selectInstalled(db, { tenantId });
  return rows
    .filter(({ status, env }) => serves(status, env))
    .map(({ id, client_id, name, slug, env, ...urls }) => {
      const { mcp_url: mcpUrl, app_url: pageUrl }: AppUrls = JSON.parse(urls[env]);
      return { installationId: id, sourceId: sourceIdOf(id), clientId: client_id, name, slug, env, mcpUrl, pageUrl };
    });
}

/** An app that is not yet published serves only its developer's own tests. */
export function serves(status: Tables['apps']['status'], env: AppEnv): boolean {
  return status === 'published' || (env === 'development' && (status === 'draft' || status === 'in_review'));
}
