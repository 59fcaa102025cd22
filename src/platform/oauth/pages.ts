import type { Db } from '../../infra/store/store.ts';
import type { AppPage } from '../../protocol/apps.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { matches } from '../../util/patterns.ts';
import type { Visitor } from '../identity/visitor.ts';
import { findInstalled, type Installed, PAUSES } from './installed.ts';
import { withQuery } from './parameters.ts';

/** Whatever an app can do, its page can. So a token with a policy or grants must allow all of the app's tools. */
function mayOpen({ capabilities, onlyApp }: Visitor, { app }: Installed): boolean {
  if (onlyApp && onlyApp !== app.client_id) return false;
  if (!capabilities.restricted) return true;
  const { allow, domains, max_mode } = capabilities.mcp;
  return max_mode !== 'read' && domains.length === 0 && allow.some((pattern) => matches(pattern, `${app.slug}__*`));
}

/** `host` is the origin of the page that holds the frames. */
export async function listPages(db: Db, visitor: Visitor, host: string): Promise<AppPage[]> {
  return (await findInstalled(db, { tenantId: visitor.tenantId })).flatMap((installed) => {
    const { id, env, tenant, app, urls, paused } = installed;
    if (!urls.app_url || paused || !mayOpen(visitor, installed)) return [];
    const { client_id, name, slug, tagline, icon } = app;
    const url = withQuery(urls.app_url, { shop: tenant.id, name: tenant.name, user: visitor.id, embedded: '1', host });
    return { client_id, installation_id: id, name, slug, tagline, icon, env, url, origin: new URL(url).origin };
  });
}

/** The installation, if this visitor may have its page open right now. */
export async function findPage(db: Db, visitor: Visitor, clientId: string): Promise<Installed> {
  const [installed] = await findInstalled(db, { tenantId: visitor.tenantId, clientId });
  if (!installed) throw new TurnpikeError('not_installed', 'This app is not installed.');
  const refuse = (message: string) => new TurnpikeError('app_unavailable', message);
  if (installed.paused) throw refuse(PAUSES[installed.paused]);
  if (!installed.urls.app_url) throw refuse(`This app has no app_url for ${installed.env}.`);
  if (!mayOpen(visitor, installed)) throw refuse("This token's policy does not allow all of this app's tools.");
  return installed;
}
