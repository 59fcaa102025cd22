import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { AppEnv } from '../../protocol/apps.ts';
import { newId } from '../../util/ids.ts';
import { rfc3339 } from '../../util/time.ts';
import { enqueue } from './outbox.ts';

export const APP = 'app';
export const UNINSTALLED = 'app/uninstalled';

/** The body that an app receives. */
export interface Delivery {
  id: string;
  topic: string;
  resource: string;
  action: string;
  method: string;
  path: string;
  resourceId?: string;
  shopId: string;
  occurredAt: string;
  installation: string;
  env: AppEnv;
  scope?: string;
}

/** Every app is told of its uninstall, whatever its scopes. */
export function announceUninstall(db: Db, { id, tenant_id, client_id, env }: Tables['installations']): Promise<void> {
  return deliverToApp(db, client_id, {
    id: newId('evt'),
    topic: UNINSTALLED,
    resource: 'app',
    action: 'uninstalled',
    resourceId: client_id,
    method: 'DELETE',
    path: `/api/v1/tenants/${encodeURIComponent(tenant_id)}/installations/${client_id}`,
    shopId: tenant_id,
    occurredAt: rfc3339(Date.now()),
    installation: id,
    env,
  });
}

export function deliverToApp(db: Db, clientId: string, delivery: Delivery): Promise<void> {
  return enqueue(db, { tenant_id: delivery.shopId, recipient: `${APP}:${clientId}`, body: JSON.stringify(delivery) });
}
