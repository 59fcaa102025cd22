import type { FastifyRequest } from 'fastify';
import type { AppChanges } from '../../../platform/apps/app.ts';
import {
  appFor,
  requireAsReviewed,
  requireDeletable,
  requireEditable,
  requireRoomForApp,
} from '../../../platform/console/developers.ts';
import { notFound } from '../../../util/errors.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { appRoutes } from '../platform/apps.ts';
import { APP, appParams } from '../platform/params.ts';
import { byDeveloper, workbenchRoutes } from './workbench.ts';

/** The platform routes that a developer may use, each with a guard that confines it to their own apps. */
function guardsOf({ apps, settings, store, log }: Runtime): Record<string, (request: FastifyRequest) => unknown> {
  const ownApp = ({ consoleSession, params }: FastifyRequest) =>
    appFor(consoleSession, apps, appParams.parse(params).client_id);
  return {
    'GET /api/v1/apps': (request) => Object.assign(request.query as object, { developer_id: byDeveloper(request) }),
    async 'POST /api/v1/apps'(request) {
      const owner = { developer_id: byDeveloper(request), test_tenant_id: request.consoleSession.test_tenant_id };
      requireEditable(request.body as object);
      Object.assign(request.body as object, owner);
      await requireRoomForApp(store, owner.developer_id, settings.limits.console.apps);
    },
    [`GET ${APP}`]: ownApp,
    async [`PATCH ${APP}`](request) {
      const body = request.body as AppChanges;
      const [{ if_unchanged, ...changes }, app] = [body, await ownApp(request)];
      requireEditable(changes);
      requireAsReviewed(changes, app);
      // What a draft may change must not reach an app that is published at this very moment.
      body.if_unchanged = { ...if_unchanged, status: app.status };
      if (app.status !== 'published') return;
      log.warn({ client_id: app.client_id, fields: Object.keys(changes) }, 'a published app was changed');
    },
    [`DELETE ${APP}`]: async (request) => requireDeletable(await ownApp(request)),
    [`POST ${APP}/secret`]: ownApp,
    [`POST ${APP}/webhook-secret`]: ownApp,
    [`GET ${APP}/findings`]: ownApp,
  };
}

export async function developerRoutes(app: App, runtime: Runtime): Promise<void> {
  const guards = guardsOf(runtime);
  const limit = app.rateLimit(runtime.settings.limits.console.requestsPerMinute);
  app.addHook('onRequest', (request, reply) => limit(byDeveloper(request), reply));
  workbenchRoutes(app, runtime);
  await app.register(async (guarded: App) => {
    guarded.addHook('preHandler', async (request) => {
      const guard = guards[`${request.method} ${request.routeOptions.url?.slice(app.prefix.length)}`];
      if (!guard) throw notFound('route');
      await guard(request);
    });
    appRoutes(guarded, runtime);
  });
}
