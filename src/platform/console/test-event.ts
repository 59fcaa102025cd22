import type { AppEnv } from '../../protocol/apps.ts';
import type { Runtime } from '../../server/runtime.ts';
import { newId, newSecret } from '../../util/ids.ts';
import { rfc3339 } from '../../util/time.ts';
import { REACH, type RegisteredApp } from '../apps/app.ts';
import { type Check, checksOf } from '../apps/check/report.ts';
import { findApp } from '../apps/rows.ts';
import type { Delivery } from '../outbox/app-deliveries.ts';
import { type PostOutcome, postJson } from '../outbox/post.ts';
import { signedHeaders } from '../webhooks/app-signer.ts';
import { readTestSetup } from './testing.ts';

const check = checksOf('webhook');
const TOPIC = 'app/test';

export interface Endpoint {
  app: RegisteredApp;
  env: AppEnv;
  url: string;
}

async function post({ store, egress, settings }: Runtime, { app, env, url }: Endpoint, secret: string) {
  const { tenant_id, installation } = await readTestSetup(store.db, app);
  const body = JSON.stringify({
    id: newId('evt'),
    topic: TOPIC,
    resource: 'app',
    action: 'test',
    method: 'POST',
    path: '/',
    shopId: tenant_id,
    occurredAt: rfc3339(Date.now()),
    installation: installation?.id ?? 'inst_none',
    env,
  } satisfies Delivery);
  const address = { url, reach: REACH[env], headers: signedHeaders(secret, tenant_id, body) };
  return postJson(egress, address, body, AbortSignal.timeout(settings.limits.webhooks.timeoutMs));
}

/** Posts one signed event for the test tenant, at once and with no retry. */
export async function sendTestEvent(runtime: Runtime, endpoint: Endpoint): Promise<PostOutcome> {
  const { client_id, webhook_secret } = await findApp(runtime.store.db, endpoint.app.client_id);
  const outcome = await post(runtime, endpoint, runtime.keyring.open(webhook_secret, client_id) ?? '');
  runtime.deliveries.record(client_id, { topic: TOPIC, env: endpoint.env, failure: outcome.failure });
  return outcome;
}

function remedyFor(status: number): string {
  if (status === 0) return 'Is the server running at this address?';
  if (status < 400) return 'Redirects are not followed, so give the final URL.';
  if (status === 401 || status === 403) return 'Check the signature over the raw body, with the webhook secret.';
  if (status === 404 || status === 405) return 'Give the whole URL of a route that takes POST.';
  return 'Answer 200 to every signed event, whatever its topic.';
}

/** Sends a signed event, and then one with a wrong signature. */
export async function checkWebhook(runtime: Runtime, endpoint: Endpoint): Promise<Check[]> {
  const { status, failure } = await sendTestEvent(runtime, endpoint);
  if (failure) return [check('error', 'webhook_failed', `The webhook URL ${failure}. ${remedyFor(status)}`)];
  const forged = await post(runtime, endpoint, newSecret('whsec'));
  return [
    check('ok', 'webhook_delivered', `The webhook URL took the event ${TOPIC}.`),
    forged.failure
      ? check('ok', 'forged_event', 'The webhook URL refuses an event with a wrong signature.')
      : check(
          'error',
          'forged_event',
          'The webhook URL accepts an event with a wrong signature. Verify X-Salesive-Hmac-Sha256, and answer 401.',
        ),
  ];
}
