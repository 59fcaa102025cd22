// The three ways to a client id: given by the operator, a metadata document, or dynamic registration.
import type { FetchLike, OAuthClientInformationFull, OAuthClientMetadata } from '@modelcontextprotocol/client';
import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import { sha256 } from '../../util/json.ts';
import { DAY_MS } from '../../util/time.ts';
import type { Provider } from './connections.ts';
import { type Connector, connectorKey, OPERATOR } from './definition.ts';
import type { Dependencies } from './dependencies.ts';
import type { Discovered } from './discovery.ts';
import { loadOAuthClient, signInFailed, step } from './oauth-client.ts';

export const METADATA_PATH = '/client-metadata.json';
export const CALLBACK_PATH = '/connectors/callback';

/** A provider that has forgotten a client tells only the browser, so a registration serves new sign-ins for this long. */
const REGISTRATION_MS = DAY_MS;

type Identity = Pick<Dependencies, 'publicUrl' | 'settings'>;

/** Each connector has its own, so that one's provider cannot pass a visitor on to another's and collect the code. */
export function redirectUriOf({ publicUrl }: Identity, { id, owner }: Connector): string {
  return `${publicUrl()}${CALLBACK_PATH}/${owner === OPERATOR ? id : `custom-${sha256(connectorKey(owner, id)).slice(0, 16)}`}`;
}

function describeClient({ settings }: Identity, redirectUri: string): OAuthClientMetadata {
  return {
    client_name: settings.hostName,
    redirect_uris: [redirectUri],
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    application_type: redirectUri.startsWith('https:') ? 'web' : 'native',
  };
}

export function clientMetadataDocument(identity: Identity) {
  const url = identity.publicUrl();
  const client = describeClient(identity, url + CALLBACK_PATH);
  return { client_id: url + METADATA_PATH, ...client, token_endpoint_auth_method: 'none' };
}

export async function clientFor(
  deps: Dependencies,
  connector: Connector,
  discovered: Discovered,
  fetchFn: FetchLike,
): Promise<{ client: Provider['client']; redirectUri: string }> {
  const { metadata } = discovered;
  const redirectUri = redirectUriOf(deps, connector);
  if (connector.clientId) {
    await pinIssuer(deps.store.db, connector, metadata.issuer);
    return { client: { client_id: connector.clientId, client_secret: connector.clientSecret }, redirectUri };
  }
  const url = deps.publicUrl();
  if (
    metadata.client_id_metadata_document_supported &&
    url.startsWith('https:') &&
    connector.clientMetadata !== false
  ) {
    return { client: { client_id: url + METADATA_PATH }, redirectUri: url + CALLBACK_PATH };
  }
  if (!metadata.registration_endpoint) {
    throw signInFailed(connector.name, `registers no clients by itself, so it needs a "clientId" for ${redirectUri}`);
  }
  return { client: await registered(deps, connector, discovered, fetchFn), redirectUri };
}

/** The operator may have changed a client's secret since the visitor signed in. */
export function currentClient({ client }: Provider, connector?: Connector): Provider['client'] {
  return connector?.clientId === client.client_id ? { ...client, client_secret: connector.clientSecret } : client;
}

/** The secret of a client goes only to the issuer at which it was first used, or to the one in the `issuer` setting. */
async function pinIssuer(db: Db, connector: Connector, issuer: string): Promise<void> {
  const binding = sha256(JSON.stringify([connector.url, connector.clientId, connector.issuer]));
  const known = await readClient(db, connector, binding);
  if (!known) return storeClient(db, connector, { binding, issuer, client: null });
  if (known.issuer === issuer) return;
  throw signInFailed(connector.name, 'has moved to another issuer. If that is right, it needs the setting "issuer"');
}

async function registered(
  deps: Dependencies,
  connector: Connector,
  { metadata, scope }: Discovered,
  fetchFn: FetchLike,
): Promise<Provider['client']> {
  const { store, keyring } = deps;
  const { issuer, token_endpoint_auth_methods_supported: methods = [] } = metadata;
  const clientMetadata = {
    ...describeClient(deps, redirectUriOf(deps, connector)),
    // A client without a secret has none that could expire.
    token_endpoint_auth_method: ['none', 'client_secret_basic', 'client_secret_post'].find((m) => methods.includes(m)),
  };
  // Some providers hold a client to the scopes that it was registered with.
  const binding = sha256(JSON.stringify([connector.url, issuer, clientMetadata, scope]));
  const sealedFor = connectorKey(connector.owner, connector.id);

  const known = await readClient(store.db, connector, binding);
  const json =
    known?.client && known.created_at > Date.now() - REGISTRATION_MS && keyring.open(known.client, sealedFor);
  const kept: OAuthClientInformationFull | undefined = json ? JSON.parse(json) : undefined;
  if (kept && (kept.client_secret_expires_at || Infinity) * 1000 > Date.now()) return kept;

  const { registerClient } = await loadOAuthClient();
  const client = await step(connector.name, 'refused to register this assistant', () =>
    registerClient(issuer, { metadata, clientMetadata, scope, fetchFn }),
  );
  await storeClient(store.db, connector, { binding, issuer, client: keyring.seal(JSON.stringify(client), sealedFor) });
  return client;
}

function readClient(db: Db, { owner: tenant_id, id: connector_id }: Connector, binding: string) {
  return db
    .selectFrom('connector_clients')
    .selectAll()
    .where((where) => where.and({ tenant_id, connector_id, binding }))
    .executeTakeFirst();
}

async function storeClient(
  db: Db,
  { owner, id }: Connector,
  fields: Pick<Tables['connector_clients'], 'binding' | 'issuer' | 'client'>,
): Promise<void> {
  const row = { ...fields, created_at: Date.now() };
  await db
    .insertInto('connector_clients')
    .values({ tenant_id: owner, connector_id: id, ...row })
    .onConflict((conflict) => conflict.columns(['tenant_id', 'connector_id']).doUpdateSet(row))
    .execute();
}
