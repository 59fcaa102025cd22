import cors from '@fastify/cors';
import Fastify, { type FastifyError } from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import type { z } from 'zod';
import { TurnpikeError } from '../../util/errors.ts';
import { parseOrRefuse } from '../../util/validation.ts';
import type { Runtime } from '../runtime.ts';
import type { App } from './app.ts';
import { requireHost, requireVisitor } from './auth.ts';
import { parseBody } from './body.ts';
import { chatRoutes, turnRoutes } from './chat/index.ts';
import { signInPageRoutes } from './connectors/browser.ts';
import { visitorConnectorRoutes } from './connectors/visitor.ts';
import { consoleRoutes } from './console/index.ts';
import { sendFailure } from './failures.ts';
import { healthRoutes } from './health.ts';
import { metricsRoutes } from './metrics.ts';
import { oauthRoutes } from './oauth/index.ts';
import { describeApi, platformRoutes, publicPlatformRoutes } from './platform/index.ts';
import { rateLimiter } from './rate-limit.ts';
import { dropStalledReaders } from './readers.ts';
import { viewFrameRoute } from './view-frame.ts';
import { webRoutes } from './web.ts';

const ALLOWED_HEADERS = [
  ...['Accept', 'Authorization', 'Content-Type', 'Last-Event-ID', 'Traceparent', 'Tracestate', 'X-Requested-With'],
  ...['X-Sveda-Embed-Token', 'X-Sveda-Host-Key', 'X-Sveda-Admin-Key', 'X-Sveda-Protocol'],
];

const validatorOf =
  ({ schema }: { schema: z.ZodType }) =>
  (value: unknown) => ({ value: parseOrRefuse(schema, value ?? {}) });
/** Response schemas type the handlers and document the API. They are not checked again on the way out. */
const serializerOf = () => (value: unknown) => JSON.stringify(value);

export async function createServer(runtime: Runtime): Promise<App> {
  const { corsOrigins, limits, trustedProxies } = runtime.settings;
  const app = Fastify({
    bodyLimit: limits.bodyBytes,
    // The time to send a request. A streamed reply can take as long as it needs.
    requestTimeout: 120_000,
    trustProxy: trustedProxies.length > 0 && trustedProxies,
    routerOptions: { maxParamLength: 2048, ignoreTrailingSlash: true },
    // Given here, they spare Fastify the loading of Ajv. Its types at this place know only Ajv's validators.
    schemaController: {
      compilersFactory: { buildValidator: () => validatorOf as never, buildSerializer: () => serializerOf },
    },
    frameworkErrors: (error, _request, reply) => sendFailure(runtime, error, reply),
  }).withTypeProvider<ZodTypeProvider>();

  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, async (_request: unknown, bytes: Buffer) =>
    parseBody(bytes),
  );
  app.addHook('preParsing', ({ raw }, _reply, payload, done) => {
    // Waiting for a body that the host's middleware has taken would never end.
    if (!raw.readableDidRead) return done(null, payload);
    done(new TurnpikeError('invalid_setting', 'The body was read already. Mount Turnpike ahead of any body parser.'));
  });
  app.setErrorHandler<FastifyError>((error, _request, reply) => sendFailure(runtime, error, reply));
  app.setNotFoundHandler((_request, reply) => {
    reply.status(404).send({ ok: false, error: 'not_found', code: 'not_found', message: 'There is no such route.' });
  });
  app.addHook('onRequest', ({ raw: { headers } }, reply, done) => {
    // Some HTTP clients call an empty body a form.
    if (headers['content-length'] === '0') delete headers['content-type'];
    reply.header('cache-control', 'no-store').header('x-content-type-options', 'nosniff');
    done();
  });

  dropStalledReaders(app, limits.stalledReaderMs);
  app.decorate('rateLimit', rateLimiter(runtime.store.db));
  await app.register(cors, {
    origin: corsOrigins.includes('*') ? '*' : corsOrigins,
    methods: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'],
    allowedHeaders: ALLOWED_HEADERS,
    exposedHeaders: ['Retry-After', 'X-Sveda-Protocol-Version'],
    optionsSuccessStatus: 200,
    maxAge: 600,
  });

  describeApi(app);

  await metricsRoutes(app, runtime);
  healthRoutes(app, runtime);
  publicPlatformRoutes(app, runtime);
  await oauthRoutes(app, runtime);
  signInPageRoutes(app, runtime);
  await webRoutes(app, runtime);
  viewFrameRoute(app);
  await consoleRoutes(app, runtime);
  await app.register(async (forHost: App) => {
    requireHost(forHost, runtime);
    forHost.post('/sveda/embed/token', (request) => runtime.visitors.mint(request.body ?? {}));
    platformRoutes(forHost, runtime);
  });
  await app.register(async (forVisitor: App) => {
    requireVisitor(forVisitor, runtime);
    turnRoutes(forVisitor, runtime);
    chatRoutes(forVisitor, runtime);
    visitorConnectorRoutes(forVisitor, runtime);
  });
  await app.ready();
  return app;
}
