import { pageSchema, pageQuerySchema as querystring } from '../../../infra/store/paging.ts';
import { listUndelivered, redeliver, undeliveredSchema } from '../../../platform/outbox/undelivered.ts';
import { eventSchema, postEvent, postedEventSchema } from '../../../platform/webhooks/events.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, noContent, operation } from '../app.ts';
import { idParams, tenantParams as params, TENANT } from './params.ts';

export function webhookRoutes(app: App, { store, settings, outbox }: Runtime): void {
  app.post(
    `${TENANT}/events`,
    operation("Tell a tenant's apps of a change", { params, body: eventSchema }, { 202: postedEventSchema }),
    async ({ params, body }, reply) => {
      const posted = await postEvent(store, settings.oauth.scopes, params.tenant, body);
      if (posted.deliveries > 0) outbox.wake();
      return reply.status(202).send(posted);
    },
  );

  app.get(
    '/api/v1/webhooks',
    operation('List undelivered webhooks', { querystring }, { 200: pageSchema(undeliveredSchema) }),
    ({ query }) => listUndelivered(store.db, query),
  );

  app.post(
    '/api/v1/webhooks/:id/retry',
    operation('Try a webhook again', { params: idParams }, noContent),
    async ({ params }, reply) => {
      await redeliver(store.db, params.id);
      outbox.wake();
      return reply.status(204).send();
    },
  );
}
