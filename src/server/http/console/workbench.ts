import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { pageQuerySchema as querystring } from '../../../infra/store/paging.ts';
import { reviewNoteSchema, urlsSchema } from '../../../platform/apps/app.ts';
import { uninstall } from '../../../platform/apps/installations.ts';
import { listAppCalls } from '../../../platform/console/audit.ts';
import { appFor, requireNotSuspended } from '../../../platform/console/developers.ts';
import { checkLive } from '../../../platform/console/live-check.ts';
import { playgroundToken, playgroundVisitor } from '../../../platform/console/playground.ts';
import { listPlaygroundTools, runTool } from '../../../platform/console/run-tool.ts';
import { sendTestEvent } from '../../../platform/console/test-event.ts';
import { installForTests, installLink, readTestSetup, testInstallationKey } from '../../../platform/console/testing.ts';
import { type AppEnv, envSchema } from '../../../protocol/apps.ts';
import { TurnpikeError } from '../../../util/errors.ts';
import type { JsonObject } from '../../../util/json.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { APP, appParams as params } from '../platform/params.ts';

export const byDeveloper = ({ consoleSession }: FastifyRequest): string => consoleSession.developer_id ?? '';

const checkOf = (env: AppEnv) => z.strictObject({ env: z.literal(env), urls: urlsSchema(env).optional() });
const checkSchema = z.discriminatedUnion('env', [checkOf('development'), checkOf('production')]);
const callSchema = z.strictObject({ name: z.string().max(128), input: z.record(z.string(), z.unknown()) });

/** Routes for testing an app. A developer may test their own apps, and the operator any. */
export function workbenchRoutes(app: App, runtime: Runtime): void {
  const { store, apps, deliveries, settings } = runtime;
  const schema = { params };
  const limitChecks = app.rateLimit(settings.limits.console.checksPerMinute);
  const appOf = (request: Pick<FastifyRequest, 'consoleSession'> & { params: z.output<typeof params> }) =>
    appFor(request.consoleSession, apps, request.params.client_id);

  const testerFor = async (request: Parameters<typeof appOf>[0]) =>
    playgroundVisitor(runtime, request.consoleSession, await appOf(request));
  const preHandler = (request: FastifyRequest, reply: FastifyReply) => limitChecks(byDeveloper(request), reply);

  app.post(`${APP}/check`, { schema: { params, body: checkSchema }, preHandler }, async (request) =>
    checkLive(runtime, request.consoleSession, await appOf(request), request.body.env, request.body.urls),
  );

  app.post(
    `${APP}/test-event`,
    { schema: { params, body: z.strictObject({ env: envSchema }) }, preHandler },
    async (request) => {
      const [tested, { env }] = [await appOf(request), request.body];
      requireNotSuspended(tested);
      const url = tested[env].webhook_url;
      if (!url) throw new TurnpikeError('invalid_request', `The app has no webhook URL for ${env}. Save one first.`);
      return { failure: (await sendTestEvent(runtime, { app: tested, env, url })).failure };
    },
  );

  app.get(`${APP}/deliveries`, { schema }, async (request) => ({
    data: await deliveries.list((await appOf(request)).client_id),
    next_cursor: null,
  }));

  app.get(`${APP}/install-link`, { schema }, async (request) => installLink(runtime, await appOf(request)));

  app.get(`${APP}/tools`, { schema }, async (request) => listPlaygroundTools(runtime, await testerFor(request)));

  app.post(
    `${APP}/calls`,
    { schema: { params, body: callSchema }, bodyLimit: settings.limits.console.playgroundBodyBytes },
    async (request) => runTool(runtime, await testerFor(request), request.body as { name: string; input: JsonObject }),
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
    { schema: { params, body: z.strictObject({ in_review: z.boolean(), summary: reviewNoteSchema }) } },
    async (request, reply) => {
      await apps.setInReview((await appOf(request)).client_id, request.body.in_review, request.body.summary);
      return reply.status(204).send();
    },
  );
}
