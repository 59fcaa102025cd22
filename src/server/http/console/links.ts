import { z } from 'zod';
import { developerIdSchema } from '../../../platform/apps/app.ts';
import { newLinkSchema as body, ConsoleSessions, linkSchema } from '../../../platform/console/sessions.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { noContent } from '../platform/params.ts';

const DEVELOPER = '/api/v1/developers/:developer_id';
const params = z.object({ developer_id: developerIdSchema });

/** How the host lets people into the console, and puts them out. */
export function consoleAccessRoutes(app: App, runtime: Runtime): void {
  const sessions = new ConsoleSessions(runtime);

  app.post(
    `${DEVELOPER}/console-links`,
    { schema: { summary: "Make a developer's link to the console", params, body, response: { 201: linkSchema } } },
    async ({ params, body }, reply) =>
      reply.status(201).send(await sessions.mintLink(params.developer_id, body.test_tenant_id)),
  );

  app.delete(
    `${DEVELOPER}/console-sessions`,
    { schema: { summary: "End a developer's console sessions and links", params, response: noContent } },
    async ({ params }, reply) => {
      await sessions.revoke(params);
      return reply.status(204).send();
    },
  );

  app.delete(
    '/api/v1/console-sessions',
    { schema: { summary: 'End every console session and link', response: noContent } },
    async (_request, reply) => {
      await sessions.revoke({});
      return reply.status(204).send();
    },
  );
}
