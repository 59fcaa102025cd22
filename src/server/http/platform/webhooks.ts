import { z } from 'zod';
import { pageSchema, pageQuerySchema as querystring } from '../../../infra/store/paging.ts';
import { listUndelivered, redeliver, undeliveredSchema } from '../../../platform/outbox/undelivered.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { idSchema, noContent } from './params.ts';

export function webhookRoutes(app: App, { store, outbox }: Runtime): void {
  app.get(
    '/api/v1/webhooks',
    { schema: { summary: 'List undelivered webhooks', querystring, response: { 200: pageSchema(undeliveredSchema) } } },
    ({ query }) => listUndelivered(store.db, query),
  );

  app.post(
    '/api/v1/webhooks/:id/retry',
    { schema: { summary: 'Try a webhook again', params: z.object({ id: idSchema }), response: noContent } },
    async ({ params }, reply) => {
      await redeliver(store.db, params.id);
      outbox.wake();
      return reply.status(204).send();
    },
  );
}
