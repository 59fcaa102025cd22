import { z } from 'zod';
import { pageQuerySchema, pageSchema } from '../../../infra/store/paging.ts';
import {
  appChangesSchema,
  appSchema,
  appWithSecretSchema,
  appWithWebhookSecretSchema,
  createdAppSchema,
  developerIdSchema,
  newAppSchema,
} from '../../../platform/apps/app.ts';
import { findingSchema, listFindings } from '../../../platform/apps/findings.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { APP, noContent, appParams as params } from './params.ts';

const listQuerySchema = pageQuerySchema.extend({ developer_id: developerIdSchema.optional() });

export function appRoutes(app: App, { apps, store }: Runtime): void {
  app.post(
    '/api/v1/apps',
    { schema: { summary: 'Register an app', body: newAppSchema, response: { 201: createdAppSchema } } },
    async ({ body }, reply) => reply.status(201).send(await apps.create(body)),
  );

  app.get(
    '/api/v1/apps',
    { schema: { summary: 'List apps', querystring: listQuerySchema, response: { 200: pageSchema(appSchema) } } },
    ({ query }) => apps.list(query),
  );

  app.get(APP, { schema: { summary: 'Read an app', params, response: { 200: appSchema } } }, ({ params }) =>
    apps.read(params.client_id),
  );

  app.patch(
    APP,
    { schema: { summary: 'Change or suspend an app', params, body: appChangesSchema, response: { 200: appSchema } } },
    ({ params, body }) => apps.update(params.client_id, body),
  );

  app.delete(
    APP,
    { schema: { summary: 'Delete an app and uninstall it everywhere', params, response: noContent } },
    async ({ params }, reply) => {
      await apps.delete(params.client_id);
      return reply.status(204).send();
    },
  );

  app.post(
    `${APP}/secret`,
    { schema: { summary: "Replace an app's client secret", params, response: { 200: appWithSecretSchema } } },
    ({ params }) => apps.renewSecret(params.client_id),
  );

  app.post(
    `${APP}/webhook-secret`,
    { schema: { summary: "Replace an app's webhook secret", params, response: { 200: appWithWebhookSecretSchema } } },
    ({ params }) => apps.renewWebhookSecret(params.client_id),
  );

  app.get(
    `${APP}/findings`,
    {
      schema: {
        summary: "What was dropped or changed in an app's tools and results, and why",
        params,
        response: { 200: z.object({ data: z.array(findingSchema) }) },
      },
    },
    async ({ params }) => ({ data: await listFindings(store.db, (await apps.read(params.client_id)).client_id) }),
  );
}
