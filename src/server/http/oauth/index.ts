import { GRANTS } from '../../../platform/oauth/grants.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { AUTHORIZE_PATH, consentRoutes } from './consent.ts';
import { contextRoutes } from './context.ts';
import { hostRoutes, INTROSPECT_PATH } from './host.ts';
import { challengeForBearer } from './refusals.ts';
import { REGISTER_PATH, registrationRoutes } from './registration.ts';
import { CLIENT_AUTH, REVOKE_PATH, TOKEN_PATH, tokenRoutes } from './token.ts';

const METADATA_PATH = '/.well-known/oauth-authorization-server';

/** RFC 8414. */
function metadata({ publicUrl, settings }: Runtime) {
  const issuer = publicUrl();
  const scopes = Object.keys(settings.oauth.scopes);
  return {
    issuer,
    authorization_endpoint: issuer + AUTHORIZE_PATH,
    token_endpoint: issuer + TOKEN_PATH,
    revocation_endpoint: issuer + REVOKE_PATH,
    introspection_endpoint: issuer + INTROSPECT_PATH,
    registration_endpoint: issuer + REGISTER_PATH,
    jwks_uri: `${issuer}/api/v1/oauth/jwks`,
    // An empty list would say that no scope is allowed, where any is.
    scopes_supported: scopes.length > 0 ? scopes : undefined,
    response_types_supported: ['code'],
    response_modes_supported: ['query'],
    grant_types_supported: [...GRANTS.keys()],
    code_challenge_methods_supported: ['S256'],
    token_endpoint_auth_methods_supported: CLIENT_AUTH,
    revocation_endpoint_auth_methods_supported: CLIENT_AUTH,
    authorization_response_iss_parameter_supported: true,
  };
}

/** For apps and browsers. Each group has its own body types and its own shape of refusal. */
export async function oauthRoutes(app: App, runtime: Runtime): Promise<void> {
  // Client libraries put an issuer's path after the well-known one (RFC 8414 §3.1), and Salesive's apps before it.
  const { publicUrl } = runtime.settings;
  const issuerPath = publicUrl ? new URL(publicUrl).pathname.replace(/^\/$/, '') : '';
  for (const path of new Set(['', issuerPath])) app.get(METADATA_PATH + path, async () => metadata(runtime));
  for (const routes of [consentRoutes, tokenRoutes, contextRoutes]) {
    await app.register(async (group: App) => routes(group, runtime));
  }
}

/** For whoever holds the host key. */
export function hostOAuthRoutes(app: App, runtime: Runtime): void {
  for (const routes of [hostRoutes, registrationRoutes]) {
    app.register(async (group: App) => {
      challengeForBearer(group);
      routes(group, runtime);
    });
  }
}
