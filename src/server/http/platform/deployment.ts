import { z } from 'zod';
import { signingKeySchema } from '../../../platform/apps/signing-keys.ts';
import { deploymentSchema, readDeployment, updateDeployment } from '../../../platform/identity/deployment.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, operation } from '../app.ts';

const rotationSchema = z.strictObject({
  compromised: z
    .boolean()
    .default(false)
    .describe('Signs with the new key at once and withdraws all others. Calls can fail until apps fetch it.'),
});

/** What holds for every tenant at once. */
export function deploymentRoutes(app: App, { store, keys }: Runtime): void {
  const response = { 200: deploymentSchema };
  app.get('/api/v1/deployment', operation('Read whether writes are paused', {}, response), () => readDeployment(store));

  app.patch(
    '/api/v1/deployment',
    operation('Pause or resume all writes', { body: deploymentSchema }, response),
    ({ body }) => updateDeployment(store, body),
  );

  const keyList = { 200: z.object({ data: z.array(signingKeySchema) }) };
  app.get('/api/v1/keys', operation('List the signing keys', {}, keyList), async () => ({
    data: await keys.list(),
  }));

  app.post(
    '/api/v1/keys/rotate',
    operation('Rotate the signing key', { body: rotationSchema }, keyList),
    async ({ body }) => ({ data: await keys.rotate(body) }),
  );
}
