import { z } from 'zod';
import type { Store } from '../../infra/store/store.ts';
import { newId } from '../../util/ids.ts';
import { jsonDigest } from '../../util/json.ts';
import { rfc3339 } from '../../util/time.ts';
import { identifier, orAbsent } from '../../util/validation.ts';
import { requireKnownScopes, scopeSchema } from '../apps/scopes.ts';
import { findInstalled, type Installed } from '../oauth/installed.ts';
import { deliverToApp } from '../outbox/app-deliveries.ts';

const METHODS = { created: 'POST', updated: 'PUT', deleted: 'DELETE' };

/** Strict, so that a host cannot send a record's contents to apps by mistake. */
export const eventSchema = z.strictObject({
  topic: z
    .string()
    .trim()
    .regex(/^[A-Za-z][\w-]{0,49}\/(created|updated|deleted)$/, 'must be <resource>/created, /updated or /deleted'),
  resource_id: orAbsent(z.union([identifier(256), z.int()])),
  scope: orAbsent(scopeSchema).describe('Who may hear of it. The default is READ_<RESOURCE>.'),
  method: orAbsent(z.enum(['POST', 'PUT', 'PATCH', 'DELETE'])).describe('Of the API call behind the change.'),
  path: orAbsent(identifier(1024)).describe('Of that call. The default is /<resource>/<resource_id>.'),
  occurred_at: orAbsent(z.iso.datetime({ offset: true })),
  idempotency_key: orAbsent(identifier(256)).describe('Gives a repeated post the same id, by which apps drop it.'),
});

export const postedEventSchema = z.object({ id: z.string(), deliveries: z.int() });

export type HostEvent = z.output<typeof eventSchema>;
export type PostedEvent = z.output<typeof postedEventSchema>;

export const mayReceive = ({ paused, scopes, urls }: Installed, scope: string | undefined): boolean =>
  !paused && urls.webhook_url !== undefined && scopes.some((held) => held === scope);

/** Stores a delivery for each of the tenant's installations that has the governing scope. */
export function postEvent(
  store: Store,
  catalog: Record<string, string>,
  tenantId: string,
  event: HostEvent,
): Promise<PostedEvent> {
  const { topic, idempotency_key: key } = event;
  const [resource, action] = topic.split('/') as [string, keyof typeof METHODS];
  const scope = event.scope ?? `READ_${resource.toUpperCase().replaceAll('-', '_')}`;
  requireKnownScopes([scope], catalog);
  const resourceId = event.resource_id?.toString();
  const change = {
    id: key ? `evt_${jsonDigest([tenantId, topic, key])}` : newId('evt'),
    topic,
    resource,
    action,
    resourceId,
    scope,
    shopId: tenantId,
    method: event.method ?? METHODS[action],
    path: event.path ?? (resourceId ? `/${resource}/${encodeURIComponent(resourceId)}` : `/${resource}`),
    occurredAt: rfc3339(event.occurred_at ? Date.parse(event.occurred_at) : Date.now()),
  };
  return store.transaction(async (db) => {
    const recipients = (await findInstalled(db, { tenantId })).filter((installed) => mayReceive(installed, scope));
    for (const { id, env, app } of recipients)
      await deliverToApp(db, app.client_id, { ...change, installation: id, env });
    return { id: change.id, deliveries: recipients.length };
  });
}
