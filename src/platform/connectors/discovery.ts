import type { FetchLike, OAuthProtectedResourceMetadata } from '@modelcontextprotocol/client';
import { httpUrlSchema } from '../../util/validation.ts';
import type { Provider } from './connections.ts';
import type { Connector } from './definition.ts';
import { loadOAuthClient, signInFailed, step, Unanswered } from './oauth-client.ts';

export interface Discovered extends Omit<Provider, 'client'> {
  scope?: string;
}

/** What the server said when it was last refused, and what the visitor has been asked for before. */
interface Clues {
  /** `WWW-Authenticate` headers, the most recent first. */
  challenges: string[];
  earlierScope?: string;
  /** The server listed its tools without credentials. */
  isOpen: boolean;
}

/** Finds a connector's issuer, and the scopes to ask for. `undefined` for an open server that has no sign-in. */
export async function discover(
  connector: Connector,
  clues: Clues,
  fetchFn: FetchLike,
): Promise<Discovered | undefined> {
  const oauth = await loadOAuthClient();
  const { name, url } = connector;
  const challenges = clues.challenges.map((header) =>
    oauth.extractWWWAuthenticateParams(new Response(null, { headers: { 'www-authenticate': header } })),
  );
  const resourceMetadataUrl = challenges.find((challenge) => challenge.resourceMetadataUrl)?.resourceMetadataUrl;
  const server = await step(name, 'did not say where to sign in', () =>
    // A server of the 2025-03-26 revision has no such document, and is its own issuer.
    oauth.discoverOAuthProtectedResourceMetadata(url, { resourceMetadataUrl }, fetchFn).catch((error) => {
      if (error instanceof Unanswered || resourceMetadataUrl) throw error;
    }),
  );
  if (!server && clues.isOpen && challenges.length === 0) return undefined;
  const isOwn = (resource: string) =>
    oauth.checkResourceAllowed({ requestedResource: url, configuredResource: resource });
  if (server && connector.resource === undefined && !isOwn(server.resource)) {
    throw signInFailed(name, 'asks for access to another server than its own');
  }

  const metadata = await issuerMetadata(connector, server || undefined, fetchFn);
  const challenged = oauth.computeScopeUnion(...challenges.map(({ scope }) => scope));
  const stepUps = challenges.filter(({ error }) => error === 'insufficient_scope').map(({ scope }) => scope);
  const first = connector.scopes?.join(' ') ?? challenged ?? server?.scopes_supported?.join(' ');
  const wanted = oauth.computeScopeUnion(clues.earlierScope, first, ...stepUps);
  const offline = wanted && metadata.scopes_supported?.includes('offline_access') ? 'offline_access' : undefined;
  return {
    metadata,
    resource: (connector.resource ?? server?.resource ?? url) || undefined,
    scope: oauth.computeScopeUnion(wanted, offline),
  };
}

async function issuerMetadata(
  { name, url, issuer, unsafeAssumePkce }: Connector,
  server: OAuthProtectedResourceMetadata | undefined,
  fetchFn: FetchLike,
): Promise<Provider['metadata']> {
  const { discoverAuthorizationServerMetadata } = await loadOAuthClient();
  const named = server?.authorization_servers ?? [];
  const address = named.find((candidate) => candidate === issuer) ?? named[0] ?? new URL(url).origin;
  let lastReply: Response | undefined;
  const keepingReply: FetchLike = async (...request) => {
    lastReply = await fetchFn(...request);
    return lastReply.clone();
  };
  const metadata = await step(name, 'has no sign-in metadata that can be read', async () => {
    const read = await discoverAuthorizationServerMetadata(address, {
      fetchFn: keepingReply,
      skipIssuerValidation: true,
    });
    // The library drops this field from an OpenID document.
    return (
      read && {
        ...read,
        revocation_endpoint: httpUrlSchema.safeParse(Object(await lastReply?.json()).revocation_endpoint).data,
      }
    );
  });
  if (!metadata) throw signInFailed(name, 'publishes no sign-in metadata. If it takes a key, it needs "auth: key"');
  // The library, too, takes a bare origin with its slash for the same issuer.
  if (issuer ? metadata.issuer !== issuer : metadata.issuer !== address && `${metadata.issuer}/` !== address) {
    throw signInFailed(name, 'names another issuer than expected. If that is right, it needs the setting "issuer"');
  }
  if (!metadata.code_challenge_methods_supported?.includes('S256') && !unsafeAssumePkce) {
    throw signInFailed(name, 'does not say that it supports PKCE. If it does, it needs "unsafeAssumePkce"');
  }
  // The browser goes there, so the egress door never sees this address.
  if (!['https:', new URL(url).protocol].includes(new URL(metadata.authorization_endpoint).protocol)) {
    throw signInFailed(name, 'has a sign-in page that does not use https');
  }
  return metadata;
}
