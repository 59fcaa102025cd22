import { SIGN_IN_LIFETIME_MS, type SignInReply, type SignInStart } from '../../protocol/connectors.ts';
import { SourceError } from '../../tools/source.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { newSecret } from '../../util/ids.ts';
import type { Visitor } from '../identity/visitor.ts';
import { tickets } from '../oauth/tickets.ts';
import { type Catalog, forgetClient } from './catalog.ts';
import { clientFor } from './clients.ts';
import {
  type Credentials,
  connectionKey,
  connectionsOf,
  connectionTo,
  type OAuthCredentials,
  openCredentials,
  type Provider,
  saveConnection,
  tokenFields,
} from './connections.ts';
import type { Connector } from './definition.ts';
import type { Dependencies } from './dependencies.ts';
import { discover } from './discovery.ts';
import { fetchThrough, loadOAuthClient, oauthCodeOf, signInFailed, step } from './oauth-client.ts';
import { enqueueRevocation } from './revocation.ts';
import { connectorServer, headersFor } from './server.ts';

export const START_PATH = '/connectors/start';

/** A sign-in that has begun. The code never joins it: that goes from the browser straight to `finish`. */
interface Pending {
  connectorId: string;
  url: string;
  authorizationUrl: string;
  redirectUri: string;
  codeVerifier: string;
  provider: Provider;
  scope?: string;
}

/** `pending` is encrypted. The rest says whose it is, for erasure too. */
const signIns = tickets<{ tenantId: string; visitor: { id: string }; pending: string }>(
  'connector sign-in',
  SIGN_IN_LIFETIME_MS,
);

/** Connects a visitor's account: by OAuth, in `begin` and `finish`, or with a key. */
export class SignIns {
  readonly #deps: Dependencies;
  readonly #catalog: Catalog;

  constructor(deps: Dependencies, catalog: Catalog) {
    this.#deps = deps;
    this.#catalog = catalog;
  }

  async begin(visitor: Visitor, connector: Connector): Promise<SignInStart> {
    const { store, keyring, egress, publicUrl } = this.#deps;
    const connection = connectionTo(connector, await connectionsOf(store.db, visitor));
    const earlier = connection && openCredentials(keyring, connection);
    const { challenge, accepted } = await this.#probe(connector, { kind: 'none' });
    const clues = {
      challenges: [
        challenge,
        connection?.challenge && keyring.open(connection.challenge, connectionKey(connection)),
      ].flatMap((header) => header || []),
      earlierScope: earlier?.kind === 'oauth' ? earlier.scope : undefined,
      isOpen: accepted,
    };
    const fetchFn = fetchThrough(egress);
    const discovered = await discover(connector, clues, fetchFn);
    if (!discovered) return this.#save(visitor, connector, { kind: 'none' }).then(() => ({}));

    const { metadata, resource, scope } = discovered;
    const { client, redirectUri } = await clientFor(this.#deps, connector, discovered, fetchFn);
    const { startAuthorization } = await loadOAuthClient();
    const state = newSecret('si');
    const request = { metadata, clientInformation: client, redirectUrl: redirectUri, scope, state, resource };
    const { authorizationUrl, codeVerifier } = await step(connector.name, 'offers no sign-in with a code', () =>
      startAuthorization(metadata.issuer, request),
    );
    const pending: Pending = {
      connectorId: connector.id,
      url: connector.url,
      authorizationUrl: authorizationUrl.href,
      redirectUri,
      codeVerifier,
      provider: { metadata, client, resource },
      scope,
    };
    await signIns.put(store.db, state, {
      tenantId: visitor.tenantId,
      visitor: { id: visitor.id },
      pending: keyring.seal(JSON.stringify(pending), state),
    });
    return { url: `${publicUrl()}${START_PATH}?state=${state}`, state };
  }

  /** The two addresses of a sign-in that is under way. */
  async peek(state: string): Promise<Pick<Pending, 'authorizationUrl' | 'redirectUri'> | undefined> {
    return this.#open(state, await signIns.read(this.#deps.store.db, state));
  }

  async cancel(state: string): Promise<void> {
    await signIns.take(this.#deps.store.db, state);
  }

  /** Redeems the code, for the visitor who began and no other. Any attempt spends the sign-in. */
  async finish(visitor: Visitor, { state, code, iss, error }: SignInReply): Promise<Connector> {
    const { store, keyring, egress } = this.#deps;
    const ticket = await signIns.take(store.db, state);
    const isOwn = ticket?.tenantId === visitor.tenantId && ticket.visitor.id === visitor.id;
    const pending = isOwn ? this.#open(state, ticket) : undefined;
    const connector = pending && (await this.#catalog.find(visitor, pending.connectorId));
    if (!connector || connector.url !== pending.url) {
      throw new TurnpikeError('unknown_sign_in', 'This sign-in has expired, or is not yours. Start again.');
    }

    const { provider, codeVerifier, redirectUri, scope } = pending;
    const { metadata, client: clientInformation, resource } = provider;
    const { name } = connector;
    const oauth = await loadOAuthClient();
    // First, since a reply from another issuer must not even have its error shown.
    await step(name, 'was not the one that answered the sign-in', async () =>
      oauth.validateAuthorizationResponseIssuer({
        iss,
        expectedIssuer: metadata.issuer,
        issParameterSupported: metadata.authorization_response_iss_parameter_supported === true,
      }),
    );
    if (error === 'access_denied') throw signInFailed(name, 'was not connected, since access was declined');
    if (error || !code)
      throw signInFailed(name, `refused the sign-in${/^\w{1,64}$/.test(error ?? '') ? ` (${error})` : ''}`);

    const request = { metadata, clientInformation, authorizationCode: code, iss, codeVerifier, redirectUri, resource };
    const tokens = await step(name, 'refused the sign-in', () =>
      oauth
        .exchangeAuthorization(metadata.issuer, { ...request, fetchFn: fetchThrough(egress) })
        .catch(async (reason) => {
          if (oauthCodeOf(reason) === 'invalid_client' && !connector.clientId) await forgetClient(store.db, connector);
          throw reason;
        }),
    );
    const credentials: OAuthCredentials = { kind: 'oauth', ...provider, scope, ...tokenFields(tokens) };
    await this.#save(visitor, connector, credentials).catch(async (reason) => {
      await enqueueRevocation(store.db, keyring, credentials, connector);
      throw reason;
    });
    return connector;
  }

  /** Keeps the key only if the server takes it. */
  async connectWithKey(visitor: Visitor, connector: Connector, key: string): Promise<void> {
    const credentials = { kind: 'key', key } as const;
    if (!(await this.#probe(connector, credentials)).accepted) throw signInFailed(connector.name, 'refused this key');
    await this.#save(visitor, connector, credentials);
  }

  /** Asks the server for its tools. Throws unless it either lists them or refuses the credentials. */
  async #probe(connector: Connector, credentials: Credentials): Promise<{ accepted: boolean; challenge?: string }> {
    let challenge: string | undefined;
    const source = this.#deps.mcp.source({
      ...connectorServer(this.#deps, connector),
      id: `connector:${connector.id}`,
      scope: 'sign-in',
      keepSession: false,
      expectsRefusal: true,
      headers: () => headersFor(connector, credentials),
      async onRefused(refusal) {
        challenge = refusal.challenge;
        return false;
      },
    });
    try {
      await source.list({ signal: new AbortController().signal, fresh: true });
      return { accepted: true };
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      if (error.code === 'source_unauthorized') return { accepted: false, challenge };
      throw new TurnpikeError('sign_in_failed', error.message);
    }
  }

  #save(visitor: Visitor, connector: Connector, credentials: Credentials): Promise<void> {
    return saveConnection(this.#deps, visitor, { connector, credentials }, async (db) =>
      (await this.#catalog.offeredTo(visitor, db)).some(({ id, url }) => id === connector.id && url === connector.url),
    );
  }

  #open(state: string, ticket?: { pending: string }): Pending | undefined {
    const json = ticket && this.#deps.keyring.open(ticket.pending, state);
    return json && JSON.parse(json);
  }
}
