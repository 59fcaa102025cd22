import { z } from 'zod';
import { envSchema } from '../../protocol/apps.ts';
import type { Dependencies } from './dependencies.ts';
import { OAuthError } from './errors.ts';
import { PAUSES } from './installed.ts';
import { type Access, findAccess } from './tokens.ts';

const activeSchema = z.object({
  active: z.literal(true),
  token_type: z.literal('Bearer'),
  iss: z.string(),
  client_id: z.string(),
  scope: z.string(),
  exp: z.int(),
  shop: z.string().describe('The tenant.'),
  sub: z.string().describe('The visitor who consented, or whose page token was exchanged.'),
  installation: z.string(),
  env: envSchema,
});

const inactiveSchema = z.object({
  active: z.literal(false),
  status: z.int().describe('What to answer the app with: 401 if the token is dead, 403 during a suspension.'),
  message: z.string(),
});

export const introspectionSchema = z.union([activeSchema, inactiveSchema]);
export type Introspection = z.output<typeof introspectionSchema>;

/** An app takes any 401 for an uninstall, so a suspension is a 403. */
export async function requireAccess({ store }: Dependencies, token: string): Promise<Access> {
  const access = await findAccess(store.db, token);
  if (!access) throw new OAuthError('invalid_token', 'The access token is missing, expired or revoked.');
  if (access.installed.paused) throw new OAuthError('access_denied', PAUSES[access.installed.paused]);
  return access;
}

/** RFC 7662, for access tokens. */
export async function introspect(deps: Dependencies, token: string): Promise<Introspection> {
  try {
    const { installed, visitor, scopes, expiresAt } = await requireAccess(deps, token);
    return {
      active: true,
      token_type: 'Bearer',
      iss: deps.publicUrl(),
      client_id: installed.app.client_id,
      scope: scopes.join(' '),
      exp: Math.floor(expiresAt / 1000),
      shop: installed.tenant.id,
      sub: visitor.id,
      installation: installed.id,
      env: installed.env,
    };
  } catch (error) {
    if (!(error instanceof OAuthError)) throw error;
    return { active: false, status: error.status, message: error.message };
  }
}
