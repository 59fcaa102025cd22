import { eventSchema, postEvent, postedEventSchema } from '../../../platform/webhooks/events.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { tenantParams as params, TENANT } from './params.ts';

export function eventRoutes(app: App, { store, settings, outbox }: Runtime): void {
  app.post(
    `${TENANT}/events`,
    {
      schema: {
        summary: "Tell a tenant's apps of a change",
        params,
        body: eventSchema,
        response: { 202: postedEventSchema },
      },
    },
    async ({ params, body }, reply) => {
      const posted = await postEvent(store, settings.oauth.scopes, params.tenant, body);
      if (posted.deliveries > 0) outbox.wake();
      return reply.status(202).send(posted);
    },
  );
}
