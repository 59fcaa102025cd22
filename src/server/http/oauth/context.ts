import { z } from 'zod';
import { requireAccess } from '../../../platform/oauth/introspection.ts';
import { envSchema } from '../../../protocol/apps.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, operation } from '../app.ts';
import { bearerOf } from '../auth.ts';
import { challengeForBearer, renderRefusals } from './refusals.ts';

const envelope = <Data extends z.ZodType>(data: Data) =>
  z.object({ status: z.int(), success: z.boolean(), message: z.string(), data });

const contextSchema = z.object({
  shop: z.object({ id: z.string(), name: z.string() }),
  user: z.object({ id: z.string(), role: z.enum(['owner', 'staff']), name: z.string().optional() }),
  app: z.object({ client_id: z.string(), name: z.string() }),
  installation: z.object({ id: z.string(), env: envSchema }),
  scopes: z.array(z.string()),
});

/** What an app can ask with its access token. */
export function contextRoutes(app: App, runtime: Runtime): void {
  const limit = app.rateLimit(runtime.settings.limits.appRequestsPerMinute);
  challengeForBearer(app);
  renderRefusals(app, runtime, ({ status, message }) => ({ status, success: false, message, data: null }));

  const response = { 200: envelope(contextSchema), '4xx': envelope(z.null()), '5xx': envelope(z.null()) };
  app.get(
    '/api/v1/app/context',
    operation('Read whom an access token is for, as an app', { security: [{ accessToken: [] }] }, response),
    async (request, reply) => {
      const { installed, visitor: user, scopes } = await requireAccess(runtime, bearerOf(request));
      const { id, env, tenant: shop } = installed;
      const { client_id, name } = installed.app;
      await limit(client_id, reply);
      const data = { shop, user, app: { client_id, name }, installation: { id, env }, scopes };
      return { status: 200, success: true, message: 'OK', data };
    },
  );
}
