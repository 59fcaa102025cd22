import swagger from '@fastify/swagger';
import { jsonSchemaTransform } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { ERROR_STATUS, type ErrorCode } from '../../../util/errors.ts';
import { VERSION } from '../../../util/version.ts';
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

const errorSchema = z.object({
  code: z.enum(Object.keys(ERROR_STATUS) as ErrorCode[]),
  message: z.string(),
  details: z.record(z.string(), z.unknown()).optional(),
});

/** Collects the OpenAPI document from the schemas of the routes that are added after it. */
export async function describeApi(app: App): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Turnpike platform API', version: VERSION },
      components: {
        securitySchemes: {
          hostKey: { type: 'http', scheme: 'bearer' },
          accessToken: { type: 'http', scheme: 'bearer' },
        },
      },
      security: [{ hostKey: [] }],
    },
    transform({ schema, ...route }) {
      if (!route.url.startsWith('/api/v1/')) return { schema: { hide: true }, url: route.url };
      const response = { ...Object(schema?.response), default: errorSchema };
      return jsonSchemaTransform({ ...route, schema: { ...schema, response } });
    },
  });
}

export function publicPlatformRoutes(app: App, { keys }: Runtime): void {
  app.get('/api/v1/openapi.json', { schema: { hide: true } }, async () => app.swagger());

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
