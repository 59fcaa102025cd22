import type { Passes } from '../../console/passes.ts';
import { enterPlayground, spendTurn } from '../../console/playground.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { rateLimit } from '../auth.ts';
import { historyRoutes } from '../chat/histories.ts';
import { turnRoutes } from '../chat/turns.ts';
import { visitorRoutes } from '../chat/visitor.ts';
import { byDeveloper } from './workbench.ts';

/** The chat API once more, for `<turnpike-chat>` in the console. */
export function playgroundRoutes(app: App, runtime: Runtime, passes: Passes): void {
  const { requestsPerMinute, playgroundBodyBytes } = runtime.settings.limits.console;
  const limit = rateLimit(app, requestsPerMinute, byDeveloper);

  app.decorateRequest('visitor');
  app.addHook('onRoute', (route) => {
    route.bodyLimit = playgroundBodyBytes;
  });
  app.addHook('onRequest', async (request, reply) => {
    const { session, visitor } = await enterPlayground(runtime, passes, String(request.headers['x-sveda-embed-token']));
    Object.assign(request, { consoleSession: session, visitor });
    await limit(request, reply);
  });
  // Any post but a stop counts, so that a route which is added later cannot be a free way to the model.
  app.addHook('preHandler', async ({ method, routeOptions, consoleSession: { developer_id } }) => {
    if (developer_id === null || method !== 'POST' || routeOptions.url?.endsWith('/stop')) return;
    await spendTurn(runtime, developer_id);
  });

  turnRoutes(app, runtime);
  historyRoutes(app, runtime);
  visitorRoutes(app, runtime);
}
