import { GRANTS } from '../../oauth/grants.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { AUTHORIZE_PATH, consentRoutes } from './consent.ts';
import { contextRoutes } from './context.ts';
import { hostRoutes, INTROSPECT_PATH, REGISTER_PATH } from './host.ts';
import { REVOKE_PATH, TOKEN_PATH, tokenRoutes } from './token.ts';

const CLIENT_AUTH = ['client_secret_post', 'client_secret_basic'];

/** RFC 8414. */
function metadata({ publicUrl, settings }: Runtime) {
  const issuer = publicUrl();
  return {
    issuer,
    authorization_endpoint: issuer + AUTHORIZE_PATH,
    token_endpoint: issuer + TOKEN_PATH,
    revocation_endpoint: issuer + REVOKE_PATH,
    introspection_endpoint: issuer + INTROSPECT_PATH,
    registration_endpoint: issuer + REGISTER_PATH,
    jwks_uri: `${issuer}/api/v1/oauth/jwks`,
    scopes_supported: Object.keys(settings.oauth.scopes),
    response_types_supported: ['code'],
    grant_types_supported: [...GRANTS.keys()],
    code_challenge_methods_supported: ['S256'],
    token_endpoint_auth_methods_supported: CLIENT_AUTH,
    revocation_endpoint_auth_methods_supported: CLIENT_AUTH,
    authorization_response_iss_parameter_supported: true,
  };
}

/** For apps and browsers. Each group has its own body types and its own shape of refusal. */
export async function oauthRoutes(app: App, runtime: Runtime): Promise<void> {
  app.get('/.well-known/oauth-authorization-server', async () => metadata(runtime));
  for (const routes of [consentRoutes, tokenRoutes, contextRoutes]) {
    await app.register(async (group: App) => routes(group, runtime));
  }
}

/** For whoever holds the host key. */
export function hostOAuthRoutes(app: App, runtime: Runtime): void {
  app.register(async (group: App) => hostRoutes(group, runtime));
}
