import { unescape as percentDecode } from 'node:querystring';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { authenticateClient, type Credentials } from '../../../platform/oauth/clients.ts';
import { errorFields, OAuthError } from '../../../platform/oauth/errors.ts';
import { GRANTS } from '../../../platform/oauth/grants.ts';
import { givenOnce } from '../../../platform/oauth/parameters.ts';
import { revokeToken, tokensSchema } from '../../../platform/oauth/tokens.ts';
import { orAbsent, parseOrRefuse } from '../../../util/validation.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, operation } from '../app.ts';
import { idSchema } from '../platform/params.ts';
import { acceptForms, bodyLimit, FORM_OR_JSON } from './forms.ts';
import { renderRefusals } from './refusals.ts';

export const TOKEN_PATH = '/api/v1/oauth/token';
export const REVOKE_PATH = '/api/v1/oauth/revoke';
export const CLIENT_AUTH = ['client_secret_post', 'client_secret_basic'] as const;

const text = orAbsent(z.string());
const credentialsSchema = z.object({ client_id: orAbsent(idSchema), client_secret: text });
const tokenRequestSchema = credentialsSchema.extend({
  grant_type: givenOnce.describe([...GRANTS.keys()].join(', ')),
  code: text,
  code_verifier: text,
  redirect_uri: text,
  refresh_token: text,
  subject_token: text,
  subject_token_type: text,
  actor_token: text,
  scope: text,
});
export const refusalSchema = z.object({ error: z.string(), error_description: z.string() });

/** The options of a route that takes an app's credentials in place of the host key. */
function forApps<Body, Reply>(summary: string, body: Body, reply: Reply) {
  const response = { 200: reply, '4xx': refusalSchema, '5xx': refusalSchema };
  return { bodyLimit, ...operation(summary, { security: [], consumes: FORM_OR_JSON, body }, response) };
}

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
  const limit = app.rateLimit(settings.limits.appRequestsPerMinute);
  acceptForms(app);
  renderRefusals(app, runtime, (refusal, reply) => {
    const { authorization } = reply.request.headers;
    if (refusal.status === 401 && authorization) reply.header('www-authenticate', 'Basic realm="apps"');
    return errorFields(refusal);
  });

  async function clientOf(body: Credentials & { grant_type?: string }, reply: FastifyReply): Promise<string> {
    const basic = basicCredentials(reply.request.headers.authorization);
    if (basic && (body.client_secret || (body.client_id ?? basic.client_id) !== basic.client_id)) {
      throw new OAuthError('invalid_request', 'Send the credentials as HTTP Basic or in the body, not in both.');
    }
    // Salesive's apps take a 401 on refresh for an uninstall. They never use Basic, which must get one (RFC 6749 §5.2).
    const clientId = await authenticateClient(store.db, basic ?? body, !basic && body.grant_type === 'refresh_token');
    await limit(clientId, reply);
    return clientId;
  }

  app.post(TOKEN_PATH, forApps('Get tokens, as an app', tokenRequestSchema, tokensSchema), async ({ body }, reply) => {
    const clientId = await clientOf(body, reply);
    const grant = GRANTS.get(body.grant_type);
    if (grant) return grant(runtime, clientId, body);
    throw new OAuthError('unsupported_grant_type', `The grant_type must be one of: ${[...GRANTS.keys()].join(', ')}.`);
  });

  app.post(
    REVOKE_PATH,
    forApps('Revoke a token, as an app', credentialsSchema.extend({ token: givenOnce }), z.object({})),
    async ({ body }, reply) => {
      await revokeToken(store, await clientOf(body, reply), body.token);
      return {};
    },
  );
}
