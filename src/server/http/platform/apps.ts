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
import { type App, noContent, noContentAfter, operation } from '../app.ts';
import { APP, appParams as params } from './params.ts';

const listQuerySchema = pageQuerySchema.extend({ developer_id: developerIdSchema.optional() });

export function appRoutes(app: App, { apps, store }: Runtime): void {
  app.post(
    '/api/v1/apps',
    operation('Register an app', { body: newAppSchema }, { 201: createdAppSchema }),
    async ({ body }, reply) => reply.status(201).send(await apps.create(body)),
  );

  app.get(
    '/api/v1/apps',
    operation('List apps', { querystring: listQuerySchema }, { 200: pageSchema(appSchema) }),
    ({ query }) => apps.list(query),
  );

  app.get(APP, operation('Read an app', { params }, { 200: appSchema }), ({ params }) => apps.read(params.client_id));

  app.patch(
    APP,
    operation('Change or suspend an app', { params, body: appChangesSchema }, { 200: appSchema }),
    ({ params, body }) => apps.update(params.client_id, body),
  );

  app.delete(APP, operation('Delete an app and uninstall it everywhere', { params }, noContent), ({ params }, reply) =>
    noContentAfter(reply, apps.delete(params.client_id)),
  );

  app.post(
    `${APP}/secret`,
    operation("Replace an app's client secret", { params }, { 200: appWithSecretSchema }),
    ({ params }) => apps.renewSecret(params.client_id),
  );

  app.post(
    `${APP}/webhook-secret`,
    operation("Replace an app's webhook secret", { params }, { 200: appWithWebhookSecretSchema }),
    ({ params }) => apps.renewWebhookSecret(params.client_id),
  );

  app.get(
    `${APP}/findings`,
    operation(
      "What was dropped or changed in an app's tools and results, and why",
      { params },
      { 200: z.object({ data: z.array(findingSchema) }) },
    ),
    async ({ params }) => ({ data: await listFindings(store.db, (await apps.read(params.client_id)).client_id) }),
  );
}
