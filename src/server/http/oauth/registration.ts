import type { FastifyError } from 'fastify';
import { z } from 'zod';
import { newAppSchema } from '../../../platform/apps/app.ts';
import { redirectUrisSchema } from '../../../platform/apps/urls.ts';
import { errorFields } from '../../../platform/oauth/errors.ts';
import { GRANTS } from '../../../platform/oauth/grants.ts';
import { splitScopes } from '../../../platform/oauth/scopes.ts';
import { TurnpikeError } from '../../../util/errors.ts';
import { parseOrRefuse } from '../../../util/validation.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, operation } from '../app.ts';
import { CLIENT_AUTH, refusalSchema } from './token.ts';

export const REGISTER_PATH = '/api/v1/oauth/clients';

const metadataSchema = z.object({
  redirect_uris: redirectUrisSchema.min(1),
  client_name: newAppSchema.shape.name,
  scope: z.string().default(''),
  token_endpoint_auth_method: z.enum(CLIENT_AUTH).default('client_secret_basic'),
});

const clientSchema = metadataSchema.extend({
  client_id: z.string(),
  client_secret: z.string(),
  client_secret_expires_at: z.int(),
  grant_types: z.array(z.string()),
  response_types: z.array(z.string()),
});

/** RFC 7591. Its initial access token is the host key. */
export function registrationRoutes(app: App, { apps }: Runtime): void {
  app.setErrorHandler<FastifyError>((error, _request, reply) => {
    if (!(error instanceof TurnpikeError) || error.code !== 'invalid_request') throw error;
    const code = error.message.startsWith('redirect_uris') ? 'invalid_redirect_uri' : 'invalid_client_metadata';
    return reply.status(400).send(errorFields({ code, message: error.message }));
  });

  const response = { 201: clientSchema, 400: refusalSchema };
  app.post(
    REGISTER_PATH,
    operation('Register a draft app (RFC 7591)', { body: metadataSchema }, response),
    async ({ body }, reply) => {
      const fields = { name: body.client_name, redirect_uris: body.redirect_uris, scopes: splitScopes(body.scope) };
      const { client_id, client_secret, scopes } = await apps.create(parseOrRefuse(newAppSchema, fields), 'draft');
      const registered = { scope: scopes.join(' '), grant_types: [...GRANTS.keys()], response_types: ['code'] };
      return reply.status(201).send({ ...body, ...registered, client_id, client_secret, client_secret_expires_at: 0 });
    },
  );
}
