import { sameSecret } from '../../platform/identity/keyring.ts';
import { TurnpikeError } from '../../util/errors.ts';
import type { Runtime } from '../runtime.ts';
import type { App } from './app.ts';
import { bearerOf } from './auth.ts';

/** Without a token there is no route, and nothing is loaded or counted. Call it before other routes are added. */
export async function metricsRoutes(app: App, runtime: Runtime): Promise<void> {
  const { metricsToken } = runtime.settings;
  if (!metricsToken) return;
  const { createMetrics } = await import('../telemetry/metrics.ts');
  const { registry, requestEnded } = createMetrics(runtime);

  app.addHook('onResponse', ({ method, routeOptions }, { statusCode, elapsedTime }, done) => {
    requestEnded(method, routeOptions.url, statusCode, elapsedTime);
    done();
  });

  app.get('/metrics', async (request, reply) => {
    if (!sameSecret(bearerOf(request), metricsToken)) {
      throw new TurnpikeError('unauthorized', 'Send TURNPIKE_METRICS_TOKEN as a bearer token.');
    }
    return reply.type(registry.contentType).send(await registry.metrics());
  });
}
