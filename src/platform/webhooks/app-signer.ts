import { createHmac } from 'node:crypto';
import { serves } from '../../agent/approvals/usable-apps.ts';
import type { Store } from '../../infra/store/store.ts';
import { REACH, toApp } from '../apps/app.ts';
import { appRows } from '../apps/rows.ts';
import type { Keyring } from '../identity/keyring.ts';
import { findInstalled } from '../oauth/installed.ts';
import { APP, type Delivery, UNINSTALLED } from '../outbox/app-deliveries.ts';
import type { WebhookSigner } from '../outbox/outbox.ts';
import type { DeliveryLog } from './deliveries.ts';
import { mayReceive } from './events.ts';

export const signedHeaders = (secret: string, tenantId: string, body: string): Record<string, string> => ({
  'x-salesive-hmac-sha256': createHmac('sha256', secret).update(body).digest('base64'),
  'x-salesive-shop-id': tenantId.replace(/[^\x20-\x7e]+/g, encodeURIComponent),
});

/** A retry can come hours later, so each attempt asks again whether the app may receive the event, and where. */
export function appWebhookSigner({ db }: Store, keyring: Keyring, deliveries: DeliveryLog): WebhookSigner {
  return async ({ recipient, tenant_id: tenantId, body }) => {
    const clientId = recipient.slice(`${APP}:`.length);
    const { topic, installation, env, scope } = JSON.parse(body) as Delivery;
    const app = await appRows(db).where('client_id', '=', clientId).executeTakeFirst();
    const [now] = await findInstalled(db, { tenantId, clientId });
    // Drop an uninstall notice if the app was installed again, or the app would discard the new installation.
    const due = topic === UNINSTALLED ? !now : now?.id === installation && now.env === env && mayReceive(now, scope);
    const url = app && due && serves(app.status, env) && toApp(app)[env].webhook_url;
    const secret = url && keyring.open(app.webhook_secret, clientId);
    if (!url || !secret) return undefined;
    return {
      url,
      reach: REACH[env],
      headers: signedHeaders(secret, tenantId, body),
      onAttempt: (failure) => deliveries.record(clientId, { topic, env, failure }),
    };
  };
}
