import type { AppEnv } from '../../protocol/apps.ts';
import type { Runtime } from '../../server/runtime.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { type AppUrls, REACH, type RegisteredApp } from '../apps/app.ts';
import { checkApp } from '../apps/check/check.ts';
import { checkPage } from '../apps/check/page.ts';
import { passes, type Report } from '../apps/check/report.ts';
import { requireNotSuspended } from './developers.ts';
import type { Session } from './sessions.ts';
import { checkWebhook, type Endpoint } from './test-event.ts';
import { readTestSetup, testerOf } from './testing.ts';

async function checkServer(runtime: Runtime, session: Session, { app, env, url }: Endpoint): Promise<Report> {
  const { store, mcp, keys, settings, publicUrl } = runtime;
  const installationId = (await readTestSetup(store.db, app)).installation?.id ?? 'inst_none';
  const issuer = publicUrl();
  return checkApp({
    mcp,
    url,
    slug: app.slug,
    limits: settings.limits.apps,
    identity: { issuer, clientId: app.client_id, installationId, env, visitor: testerOf(session, app) },
    sign: (claims) => keys.sign(claims),
    tokenAdvice: [
      `Start it with the issuer ${issuer}, the client ID ${app.client_id} and the environment ${env}. ` +
        "It must be able to fetch the issuer's keys.",
    ],
  });
}

/**
 * The doctor's check, with this deployment's own key and egress rules, and a check of the page and the webhook. The
 * URLs need not be saved yet. Its tokens and events name only the test tenant.
 */
export async function checkLive(
  runtime: Runtime,
  session: Session,
  app: RegisteredApp,
  env: AppEnv,
  { mcp_url, app_url, webhook_url }: AppUrls = app[env],
): Promise<Report> {
  requireNotSuspended(app);
  if (!mcp_url && !app_url && !webhook_url) {
    throw new TurnpikeError('invalid_request', `The app has no URL for ${env}. Enter one first.`);
  }
  const [server, page, webhook] = await Promise.all([
    mcp_url ? checkServer(runtime, session, { app, env, url: mcp_url }) : undefined,
    app_url ? checkPage(runtime.egress, app_url, REACH[env], runtime.settings.limits.webhooks.timeoutMs) : [],
    webhook_url ? checkWebhook(runtime, { app, env, url: webhook_url }) : [],
  ]);
  const checks = [server?.checks ?? [], page, webhook].flat();
  return { tools: [], advice: [], ...server, checks, ok: passes(checks) };
}
