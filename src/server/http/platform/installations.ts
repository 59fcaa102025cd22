import { z } from 'zod';
import { pageSchema, pageQuerySchema as querystring } from '../../../infra/store/paging.ts';
import {
  install,
  installationSchema,
  listInstallations,
  readInstallation,
  uninstall,
} from '../../../platform/apps/installations.ts';
import { scopeListSchema } from '../../../platform/apps/scopes.ts';
import { envSchema } from '../../../protocol/apps.ts';
import { emptyListAsObject } from '../../../util/validation.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, noContent, operation } from '../app.ts';
import { APP, appParams, TENANT, tenantParams } from './params.ts';

const INSTALLATION = `${TENANT}/installations/:client_id`;
const params = tenantParams.extend(appParams.shape);
const body = z.preprocess(
  emptyListAsObject,
  z.strictObject({
    env: envSchema.default('production'),
    scopes: scopeListSchema.optional().describe("By default all of the app's, or those that it already has."),
  }),
);
const one = { 200: installationSchema };
const many = { 200: pageSchema(installationSchema) };

const keyOf = ({ tenant, client_id }: z.output<typeof params>) => ({ tenant_id: tenant, client_id });

export function installationRoutes(app: App, { store, apps }: Runtime): void {
  app.put(INSTALLATION, operation('Install an app', { params, body }, one), (request) =>
    install(store, keyOf(request.params), request.body.env, request.body.scopes),
  );

  app.get(INSTALLATION, operation('Read an installation', { params }, one), (request) =>
    readInstallation(store.db, keyOf(request.params)),
  );

  app.delete(INSTALLATION, operation('Uninstall an app', { params }, noContent), async (request, reply) => {
    // A mistyped client id must get a 404, not look like a successful uninstall.
    await apps.read(request.params.client_id);
    await uninstall(store, keyOf(request.params));
    return reply.status(204).send();
  });

  app.get(
    `${TENANT}/installations`,
    operation("List a tenant's installations", { params: tenantParams, querystring }, many),
    ({ params, query }) => listInstallations(store.db, { tenant_id: params.tenant }, query),
  );

  app.get(
    `${APP}/installations`,
    operation("List an app's installations", { params: appParams, querystring }, many),
    async ({ params: { client_id }, query }) => {
      await apps.read(client_id);
      return listInstallations(store.db, { client_id }, query);
    },
  );
}
