import { z } from 'zod';
import { developerIdSchema } from '../../../platform/apps/app.ts';
import { newLinkSchema as body, ConsoleSessions, linkSchema } from '../../../platform/console/sessions.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, noContent, noContentAfter, operation } from '../app.ts';

const DEVELOPER = '/api/v1/developers/:developer_id';
const params = z.object({ developer_id: developerIdSchema });

/** How the host lets people into the console, and puts them out. */
export function consoleAccessRoutes(app: App, runtime: Runtime): void {
  const sessions = new ConsoleSessions(runtime);

  app.post(
    `${DEVELOPER}/console-links`,
    operation("Make a developer's link to the console", { params, body }, { 201: linkSchema }),
    async ({ params, body }, reply) =>
      reply.status(201).send(await sessions.mintLink(params.developer_id, body.test_tenant_id)),
  );

  app.delete(
    `${DEVELOPER}/console-sessions`,
    operation("End a developer's console sessions and links", { params }, noContent),
    ({ params }, reply) => noContentAfter(reply, sessions.revoke(params)),
  );

  app.delete(
    '/api/v1/console-sessions',
    operation('End every console session and link', {}, noContent),
    (_request, reply) => noContentAfter(reply, sessions.revoke({})),
  );
}
