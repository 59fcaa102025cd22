import type { FastifyRequest } from 'fastify';
import { DocumentReader } from '../../../files/reader.ts';
import { enterPlayground, spendTurn, tokensLeft } from '../../../platform/console/playground.ts';
import type { ConsoleSessions } from '../../../platform/console/sessions.ts';
import { TurnpikeError } from '../../../util/errors.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { chatRoutes, turnRoutes } from '../chat/index.ts';
import { byDeveloper } from './workbench.ts';

/** The chat API once more, for `<turnpike-chat>` and `<turnpike-app>` in the console. */
export async function playgroundRoutes(app: App, runtime: Runtime, sessions: ConsoleSessions): Promise<void> {
  const { requestsPerMinute, playgroundBodyBytes: maxBytes } = runtime.settings.limits.console;
  const limit = app.rateLimit(requestsPerMinute);

  app.decorateRequest('visitor');
  app.addHook('onRequest', async (request, reply) => {
    const { headers } = request;
    const { session, visitor } = await enterPlayground(runtime, sessions, String(headers['x-sveda-embed-token']));
    Object.assign(request, { consoleSession: session, visitor });
    await limit(byDeveloper(request), reply);
    // This check gives a clear message. The limits below cover a body or an upload that states no length.
    if (Number(headers['content-length']) > maxBytes) {
      throw new TurnpikeError('body_too_large', `The playground takes ${maxBytes} bytes in one message or file.`);
    }
  });
  app.addHook('onRoute', (route) => {
    route.bodyLimit = maxBytes;
  });

  /** Any post but a stop counts, so that a format which is added later cannot be a free way to the model. */
  async function charge(request: FastifyRequest): Promise<void> {
    const { developer_id } = request.consoleSession;
    if (developer_id === null || request.method !== 'POST' || request.routeOptions.url?.endsWith('/stop')) return;
    await spendTurn(runtime, developer_id);
    request.visitor = { ...request.visitor, tokensLeft: await tokensLeft(runtime, developer_id, request.visitor.id) };
  }

  // The playground has its own file parser, so that developers cannot use up the tenants'.
  const reader = new DocumentReader({ ...runtime.settings.limits.files, bytes: maxBytes, parsers: 1 });
  await app.register(async (charged: App) => turnRoutes(charged.addHook('preHandler', charge), { ...runtime, reader }));
  chatRoutes(app, runtime);
}
