import { z } from 'zod';
import { vouch, vouchSchema } from '../../../platform/oauth/consent.ts';
import { introspect, introspectionSchema } from '../../../platform/oauth/introspection.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, operation } from '../app.ts';
import { acceptForms, FORM_OR_JSON } from './forms.ts';

export const INTROSPECT_PATH = '/api/v1/oauth/introspect';

/** The host's part in OAuth. */
export function hostRoutes(app: App, runtime: Runtime): void {
  acceptForms(app);

  app.post(
    '/api/v1/oauth/consents',
    operation(
      'Say who is signed in, and get the address of their consent screen',
      { body: vouchSchema },
      { 201: z.object({ redirect_to: z.string() }) },
    ),
    async ({ body }, reply) => reply.status(201).send({ redirect_to: await vouch(runtime, body) }),
  );

  app.post(
    INTROSPECT_PATH,
    operation(
      "Check an app's access token (RFC 7662)",
      { consumes: FORM_OR_JSON, body: z.object({ token: z.string() }) },
      { 200: introspectionSchema },
    ),
    ({ body }) => introspect(runtime, body.token),
  );
}
