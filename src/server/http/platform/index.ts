import type { RouteOptions } from 'fastify';
import { z } from 'zod';
import type { Runtime } from '../../runtime.ts';
import { type App, operation } from '../app.ts';
import { connectorRoutes } from '../connectors/platform.ts';
import { consoleAccessRoutes } from '../console/links.ts';
import { hostOAuthRoutes } from '../oauth/index.ts';
import { appRoutes } from './apps.ts';
import { conversationRoutes } from './conversations.ts';
import { dataRoutes } from './data.ts';
import { deploymentRoutes } from './deployment.ts';
import { evalCaseRoutes } from './eval-cases.ts';
import { installationRoutes } from './installations.ts';
import { knowledgeRoutes } from './knowledge.ts';
import { taskRoutes } from './tasks.ts';
import { tenantRoutes } from './tenants.ts';
import { usageRoutes } from './usage.ts';
import { webhookRoutes } from './webhooks.ts';

/** Serves the OpenAPI document of the routes that are added after it. It is written when it is first asked for. */
export function describeApi(app: App): void {
  const routes: RouteOptions[] = [];
  let document: Promise<object> | undefined;
  app.get('/api/v1/openapi.json', () => {
    document ??= import('./openapi.ts').then(({ openApiDocument }) => openApiDocument(routes));
    return document;
  });
  app.addHook('onRoute', (route) => {
    if (route.url.startsWith('/api/v1/')) routes.push(route);
  });
}

export function publicPlatformRoutes(app: App, { keys }: Runtime): void {
  const jwksSchema = z.object({ keys: z.array(z.record(z.string(), z.unknown())) });
  app.get(
    '/api/v1/oauth/jwks',
    operation('The public keys that verify tokens', { security: [] }, { 200: jwksSchema }),
    () => keys.jwks(),
  );
}

/** The routes for whoever holds the host key. */
export function platformRoutes(app: App, runtime: Runtime): void {
  appRoutes(app, runtime);
  installationRoutes(app, runtime);
  connectorRoutes(app, runtime);
  tenantRoutes(app, runtime);
  conversationRoutes(app, runtime);
  evalCaseRoutes(app, runtime);
  taskRoutes(app, runtime);
  knowledgeRoutes(app, runtime);
  usageRoutes(app, runtime);
  dataRoutes(app, runtime);
  deploymentRoutes(app, runtime);
  hostOAuthRoutes(app, runtime);
  webhookRoutes(app, runtime);
  consoleAccessRoutes(app, runtime);
}
