import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { pageQuerySchema as querystring } from '../../../infra/store/paging.ts';
import { uninstall } from '../../../platform/apps/installations.ts';
import { listAppCalls } from '../../../platform/console/audit.ts';
import { appFor, setInReview } from '../../../platform/console/developers.ts';
import { playgroundToken } from '../../../platform/console/playground.ts';
import { checkLive, installForTests, readTestSetup, testInstallationKey } from '../../../platform/console/testing.ts';
import { envSchema } from '../../../protocol/apps.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { APP, appParams as params } from '../platform/params.ts';

export const byDeveloper = ({ consoleSession }: FastifyRequest): string => consoleSession.developer_id ?? '';

/** Routes for testing an app. A developer may test their own apps, and the operator any. */
export function workbenchRoutes(app: App, runtime: Runtime): void {
  const { store, apps, settings } = runtime;
  const schema = { params };
  const limitChecks = app.rateLimit(settings.limits.console.checksPerMinute);
  const appOf = (request: Pick<FastifyRequest, 'consoleSession'> & { params: z.output<typeof params> }) =>
    appFor(request.consoleSession, apps, request.params.client_id);

  app.post(
    `${APP}/check`,
    {
      schema: { params, body: z.strictObject({ env: envSchema }) },
      preHandler: (request, reply) => limitChecks(byDeveloper(request), reply),
    },
    async (request) => checkLive(runtime, request.consoleSession, await appOf(request), request.body.env),
  );

  app.get(`${APP}/calls`, { schema: { params, querystring } }, async (request) =>
    listAppCalls(store.db, testInstallationKey(await appOf(request)), request.query),
  );

  app.get(`${APP}/test-installation`, { schema }, async (request) => readTestSetup(store.db, await appOf(request)));

  app.put(`${APP}/test-installation`, { schema }, async (request, reply) => {
    await installForTests(store, await appOf(request));
    return reply.status(204).send();
  });

  app.delete(`${APP}/test-installation`, { schema }, async (request, reply) => {
    await uninstall(store, testInstallationKey(await appOf(request)));
    return reply.status(204).send();
  });

  app.post(`${APP}/playground-token`, { schema }, async (request) => ({
    token: playgroundToken(runtime, request.consoleSession.hash, (await appOf(request)).client_id),
  }));

  app.put(
    `${APP}/review`,
    { schema: { params, body: z.strictObject({ in_review: z.boolean() }) } },
    async (request, reply) => {
      await setInReview(store, (await appOf(request)).client_id, request.body.in_review);
      return reply.status(204).send();
    },
  );
}
