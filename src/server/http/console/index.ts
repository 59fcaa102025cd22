import { ConsoleSessions } from '../../../platform/console/sessions.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { viewFrameRoute } from '../view-frame.ts';
import { developerRoutes } from './developer.ts';
import { operatorRoutes } from './operator.ts';
import { pageRoutes } from './page.ts';
import { playgroundRoutes } from './playground.ts';
import { refuseOtherSites, requireSession, sessionRoutes } from './session.ts';

/** Hooks that `routes` adds hold for its own routes alone. */
async function within(app: App, prefix: string, routes: (scope: App) => void | Promise<void>): Promise<void> {
  await app.register(async (scope: App) => routes(scope), { prefix });
}

export function consoleRoutes(app: App, runtime: Runtime): Promise<void> {
  const sessions = new ConsoleSessions(runtime);

  async function apiRoutes(api: App): Promise<void> {
    api.decorateRequest('consoleSession');
    refuseOtherSites(api, runtime);
    sessionRoutes(api, runtime, sessions);
    await within(api, '/playground', (scope) => playgroundRoutes(scope, runtime, sessions));
    for (const [role, routes] of [
      ['operator', operatorRoutes],
      ['developer', developerRoutes],
    ] as const) {
      await within(api, `/${role}`, (scope) => {
        requireSession(scope, runtime, sessions, role);
        return routes(scope, runtime);
      });
    }
  }

  return within(app, '/console', (scope) => {
    pageRoutes(scope);
    // The playground's element takes that prefix for Turnpike's address. A frame can send no token.
    scope.register(async (framed: App) => viewFrameRoute(framed), { prefix: '/playground' });
    return within(scope, '', apiRoutes);
  });
}
