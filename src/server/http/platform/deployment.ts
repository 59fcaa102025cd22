import { z } from 'zod';
import { signingKeySchema } from '../../../platform/apps/signing-keys.ts';
import { deploymentSchema, readDeployment, updateDeployment } from '../../../platform/identity/deployment.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';

const rotationSchema = z.strictObject({
  compromised: z
    .boolean()
    .default(false)
    .describe('Signs with the new key at once and withdraws all others. Calls can fail until apps fetch it.'),
});

/** What holds for every tenant at once. */
export function deploymentRoutes(app: App, { store, keys }: Runtime): void {
  const response = { 200: deploymentSchema };
  app.get('/api/v1/deployment', { schema: { summary: 'Read whether writes are paused', response } }, () =>
    readDeployment(store),
  );

  app.patch(
    '/api/v1/deployment',
    { schema: { summary: 'Pause or resume all writes', body: deploymentSchema, response } },
    ({ body }) => updateDeployment(store, body),
  );

  const keyList = { 200: z.object({ data: z.array(signingKeySchema) }) };
  app.get('/api/v1/keys', { schema: { summary: 'List the signing keys', response: keyList } }, async () => ({
    data: await keys.list(),
  }));

  app.post(
    '/api/v1/keys/rotate',
    { schema: { summary: 'Rotate the signing key', body: rotationSchema, response: keyList } },
    async ({ body }) => ({ data: await keys.rotate(body) }),
  );
}
