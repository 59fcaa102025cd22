// No OAuth server library fits. oidc-provider 9 needs Node 22, and @node-oauth/oauth2-server 5 takes no JSON at its
// token endpoint and lacks discovery, revocation, introspection and token exchange.
import { z } from 'zod';
import type { Db } from '../../infra/store/store.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { sha256 } from '../../util/json.ts';
import { identifier, orAbsent, parseOrRefuse } from '../../util/validation.ts';
import { type RegisteredApp, toApp } from '../apps/app.ts';
import { appRows } from '../apps/rows.ts';
import type { Keyring } from '../identity/keyring.ts';
import type { Dependencies } from './dependencies.ts';
import { errorFields, OAuthError } from './errors.ts';
import { givenOnce, withQuery } from './parameters.ts';
import { narrowScopes } from './scopes.ts';

/** Long enough to sign in, even with a password reset. */
const REQUEST_LIFETIME_MS = 30 * 60_000;
const SEALED_AS = 'consent request';

/** What an app asked for, and in which browser. */
export interface ConsentRequest {
  clientId: string;
  redirectUri: string;
  scopes: string[];
  state?: string;
  challenge: string;
  /** The hash of that browser's cookie. */
  browser: string;
  /** It began in a frame, where no screen may be shown. */
  framed?: boolean;
  /** The app sent `prompt=consent`. */
  wantsScreen?: boolean;
  expiresAt: number;
}

const addressSchema = z.object({
  client_id: givenOnce.pipe(identifier(64)),
  redirect_uri: orAbsent(z.string()),
  state: orAbsent(z.string().max(2048)),
});

const grantRequestSchema = z.object({
  response_type: givenOnce,
  scope: orAbsent(z.string()),
  prompt: orAbsent(z.string()),
  code_challenge: z
    .string('is missing, and PKCE is required')
    .regex(/^[\w-]{43}$/, "must be the verifier's SHA-256 in base64url, without padding"),
  code_challenge_method: z.literal('S256', 'must be S256'),
});

/** Finds the app and its redirect URI. An error in these is shown, never redirected (RFC 6749 §4.1.2.1). */
export async function findClient(
  db: Db,
  clientId: string,
  uri: string | undefined,
): Promise<{ app: RegisteredApp; redirectUri: string }> {
  const row = await appRows(db).where('client_id', '=', clientId).executeTakeFirst();
  if (!row) throw new OAuthError('invalid_request', 'No app has this client_id.');
  const app = toApp(row);
  const redirectUri = uri ?? (app.redirect_uris.length === 1 ? app.redirect_uris[0] : undefined);
  if (redirectUri === undefined || !app.redirect_uris.includes(redirectUri)) {
    throw new OAuthError('invalid_request', 'The redirect_uri must be exactly one of those that the app registered.');
  }
  return { app, redirectUri };
}

/** Where to send the browser: to the host's sign-in, or back with an error. Nothing is stored yet. */
export async function beginConsent(
  deps: Dependencies,
  query: unknown,
  { cookie, framed }: { cookie: string; framed: boolean },
): Promise<string> {
  const { signInUrl } = deps.settings.oauth;
  if (!signInUrl) {
    const message = 'Apps cannot be installed this way until the operator sets oauth.signInUrl.';
    throw new OAuthError('temporarily_unavailable', message);
  }
  const { client_id: clientId, redirect_uri, state } = parseOrRefuse(addressSchema, query);
  const { app, redirectUri } = await findClient(deps.store.db, clientId, redirect_uri);
  try {
    const request: ConsentRequest = {
      clientId,
      redirectUri,
      state,
      ...readGrantRequest(app, query),
      browser: sha256(cookie),
      framed,
      expiresAt: Date.now() + REQUEST_LIFETIME_MS,
    };
    return withQuery(signInUrl, { consent_request: deps.keyring.seal(JSON.stringify(request), SEALED_AS) });
  } catch (error) {
    // Nobody has reviewed a draft's redirect URIs, so they must not make an open redirector of this page.
    if (app.status !== 'published' || !(error instanceof OAuthError || error instanceof TurnpikeError)) throw error;
    return callbackUrl(deps, { redirectUri, state }, errorFields(error));
  }
}

function readGrantRequest(
  app: RegisteredApp,
  query: unknown,
): Pick<ConsentRequest, 'scopes' | 'challenge' | 'wantsScreen'> {
  const { response_type, scope, prompt, code_challenge } = parseOrRefuse(grantRequestSchema, query);
  if (response_type !== 'code') throw new OAuthError('unsupported_response_type', 'The response_type must be code.');
  return { scopes: narrowScopes(app.scopes, scope), challenge: code_challenge, wantsScreen: prompt === 'consent' };
}

export function openConsentRequest(keyring: Keyring, sealed: string): ConsentRequest {
  const opened = keyring.open(sealed, SEALED_AS);
  if (opened) return JSON.parse(opened);
  throw new TurnpikeError(
    'invalid_request',
    "consent_request: must be the value in the sign-in page's query, unchanged",
  );
}

export function callbackUrl(
  { publicUrl }: Dependencies,
  { redirectUri, state }: Pick<ConsentRequest, 'redirectUri' | 'state'>,
  outcome: Record<string, string>,
): string {
  return withQuery(redirectUri, { ...outcome, ...(state && { state }), iss: publicUrl() });
}
