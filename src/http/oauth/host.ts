import { z } from 'zod';
import { newAppSchema } from '../../apps/app.ts';
import { vouch, vouchSchema } from '../../oauth/consent.ts';
import { introspect, introspectionSchema } from '../../oauth/introspection.ts';
import { splitScopes } from '../../oauth/scopes.ts';
import type { Runtime } from '../../runtime.ts';
import { parseOrRefuse } from '../../validation.ts';
import type { App } from '../app.ts';
import { acceptForms, FORM_OR_JSON } from './forms.ts';

export const REGISTER_PATH = '/api/v1/oauth/clients';
export const INTROSPECT_PATH = '/api/v1/oauth/introspect';

const metadataSchema = z.object({
  client_name: newAppSchema.shape.name,
  redirect_uris: z.array(z.string()).min(1),
  scope: z.string().default(''),
});
const clientSchema = metadataSchema.extend({
  client_id: z.string(),
  client_secret: z.string(),
  client_secret_expires_at: z.int(),
});

/** The host's part in OAuth. */
export function hostRoutes(app: App, runtime: Runtime): void {
  acceptForms(app);

  app.post(
    '/api/v1/oauth/consents',
    {
      schema: {
        summary: 'Say who is signed in, and get the address of their consent screen',
        ...{ body: vouchSchema, response: { 201: z.object({ redirect_to: z.string() }) } },
      },
    },
    async ({ body }, reply) => reply.status(201).send({ redirect_to: await vouch(runtime, body) }),
  );

  app.post(
    INTROSPECT_PATH,
    {
      schema: {
        ...{ summary: "Check an app's access token (RFC 7662)", consumes: FORM_OR_JSON },
        ...{ body: z.object({ token: z.string() }), response: { 200: introspectionSchema } },
      },
    },
    ({ body }) => introspect(runtime, body.token),
  );

  app.post(
    REGISTER_PATH,
    { schema: { summary: 'Register a draft app (RFC 7591)', body: metadataSchema, response: { 201: clientSchema } } },
    async ({ body }, reply) => {
      const fields = { name: body.client_name, redirect_uris: body.redirect_uris, scopes: splitScopes(body.scope) };
      const { client_id, client_secret } = await runtime.apps.create(parseOrRefuse(newAppSchema, fields), 'draft');
      return reply.status(201).send({ ...body, client_id, client_secret, client_secret_expires_at: 0 });
    },
  );
}
