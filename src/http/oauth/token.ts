import { unescape as percentDecode } from 'node:querystring';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { authenticateClient, type Credentials } from '../../oauth/clients.ts';
import { OAuthError } from '../../oauth/errors.ts';
import { GRANTS } from '../../oauth/grants.ts';
import { revokeToken, tokensSchema } from '../../oauth/tokens.ts';
import type { Runtime } from '../../runtime.ts';
import { orAbsent, parseOrRefuse } from '../../validation.ts';
import type { App } from '../app.ts';
import { idSchema } from '../platform/params.ts';
import { acceptForms, bodyLimit, FORM_OR_JSON } from './forms.ts';
import { limitByKey, renderRefusals } from './refusals.ts';

export const TOKEN_PATH = '/api/v1/oauth/token';
export const REVOKE_PATH = '/api/v1/oauth/revoke';

const text = orAbsent(z.string());
const credentialsSchema = z.object({ client_id: orAbsent(idSchema), client_secret: text });
const tokenRequestSchema = credentialsSchema.extend({
  grant_type: z.string().describe([...GRANTS.keys()].join(', ')),
  ...{ code: text, code_verifier: text, redirect_uri: text, refresh_token: text },
  ...{ subject_token: text, subject_token_type: text, scope: text },
});
const refusalSchema = z.object({ error: z.string(), error_description: z.string() });
const shared = { security: [], consumes: FORM_OR_JSON };
const refusals = { '4xx': refusalSchema, '5xx': refusalSchema };

function basicCredentials(header = ''): Credentials | undefined {
  const encoded = /^basic\s+(\S+)\s*$/i.exec(header)?.[1];
  if (!encoded) return undefined;
  const [client_id, client_secret] = Buffer.from(encoded, 'base64')
    .toString()
    .split(':')
    .map((part) => percentDecode(part));
  return parseOrRefuse(credentialsSchema, { client_id, client_secret });
}

/** Where an app trades its client secret and a grant for tokens, and gives them up. */
export function tokenRoutes(app: App, runtime: Runtime): void {
  const { store, settings } = runtime;
  const limit = limitByKey(app, settings.limits.appRequestsPerMinute);
  acceptForms(app);
  renderRefusals(app, runtime, ({ code, message, status }, reply) => {
    if (status === 401 && reply.request.headers.authorization) reply.header('www-authenticate', 'Basic realm="apps"');
    return { error: code, error_description: message };
  });

  async function clientOf(body: Credentials & { grant_type?: string }, reply: FastifyReply): Promise<string> {
    const credentials = basicCredentials(reply.request.headers.authorization) ?? body;
    const clientId = await authenticateClient(store.db, credentials, body.grant_type === 'refresh_token');
    await limit(clientId, reply);
    return clientId;
  }

  app.post(
    TOKEN_PATH,
    {
      bodyLimit,
      schema: {
        summary: 'Get tokens, as an app',
        ...shared,
        body: tokenRequestSchema,
        response: { 200: tokensSchema, ...refusals },
      },
    },
    async ({ body }, reply) => {
      const clientId = await clientOf(body, reply);
      const grant = GRANTS.get(body.grant_type);
      if (grant) return grant(runtime, clientId, body);
      throw new OAuthError(
        'unsupported_grant_type',
        `The grant_type must be one of: ${[...GRANTS.keys()].join(', ')}.`,
      );
    },
  );

  app.post(
    REVOKE_PATH,
    {
      bodyLimit,
      schema: {
        ...{ summary: 'Revoke a token, as an app', ...shared },
        ...{ body: credentialsSchema.extend({ token: z.string() }), response: { 200: z.object({}), ...refusals } },
      },
    },
    async ({ body }, reply) => {
      await revokeToken(store, await clientOf(body, reply), body.token);
      return {};
    },
  );
}
