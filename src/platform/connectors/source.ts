import { Failure } from '../../tools/mcp/failure.ts';
import type { RemoteServer } from '../../tools/mcp/index.ts';
import { type Source, SourceError } from '../../tools/source.ts';
import type { Channel } from '../../tools/traits.ts';
import { askToReconnect, type Connection, type Credentials, openCredentials, readConnection } from './connections.ts';
import type { Connector } from './definition.ts';
import type { Dependencies } from './dependencies.ts';
import type { Refresher } from './refresh.ts';
import { connectorServer, headersFor } from './server.ts';

const EXPIRED = 'no longer accepts this sign-in. Connect it again';
const NEEDS_MORE = 'needs more access for this. Connect it again to give that';

interface Account {
  connector: Connector;
  connection: Connection;
}

/** A visitor's connection, as a source of tools. */
export function connectionSource(deps: Dependencies, refresher: Refresher, account: Account, channel: Channel): Source {
  const { connector, connection } = account;
  const server = connectorServer(deps, connector);
  const remote = deps.mcp.source({
    ...server,
    ...authorization(deps, refresher, account),
    id: connection.id,
    // Another sign-in may be to another account, which must not get this one's session or tools.
    scope: String(connection.signed_in_at),
    keepSession: true,
    unattended: channel !== 'chat',
  });
  const expired = () => Promise.reject(new SourceError('source_unauthorized', `${connector.name} ${EXPIRED}.`));
  return {
    ...remote,
    connectionId: connection.id,
    measuredAs: server.ruleName,
    list: connection.reconnect === 'expired' ? expired : remote.list,
  };
}

/** Gives each request the stored credentials as they are at that moment, and answers the server's refusals. */
function authorization(
  { store, keyring }: Dependencies,
  refresher: Refresher,
  { connector, connection: { id, signed_in_at } }: Account,
): Pick<RemoteServer, 'headers' | 'onRefused'> {
  async function read(): Promise<{ connection: Connection; credentials: Credentials }> {
    const connection = await readConnection(store.db, id);
    if (connection?.signed_in_at !== signed_in_at) throw new Failure('no_credentials', 'has been disconnected');
    const credentials = openCredentials(keyring, connection);
    if (!credentials) await askToReconnect({ store, keyring }, connection, 'expired');
    if (!credentials || connection.reconnect === 'expired') throw new Failure('unauthorized', EXPIRED);
    return { connection, credentials };
  }

  return {
    async headers() {
      const { connection, credentials } = await read();
      const isDue =
        credentials.kind === 'oauth' && credentials.refreshToken && (credentials.refreshAt ?? Infinity) <= Date.now();
      // If the provider is down, the old token may still have a minute to go.
      const hasChanged = isDue && (await refresher.refresh(connector, connection, credentials));
      return headersFor(connector, hasChanged ? (await read()).credentials : credentials);
    },

    async onRefused({ status, challenge, sent, isRetry }) {
      const { connection, credentials } = await read();
      if (status === 403) {
        if (!challenge?.includes('insufficient_scope') || credentials.kind === 'key') return false;
        await askToReconnect({ store, keyring }, connection, 'more_access', challenge);
        throw new Failure('unauthorized', NEEDS_MORE);
      }
      // Some providers void the old access token when another request refreshes it.
      if (credentials.kind === 'oauth' && sent.authorization !== `Bearer ${credentials.accessToken}`) return true;
      if (isRetry || credentials.kind !== 'oauth' || !credentials.refreshToken) {
        await askToReconnect({ store, keyring }, connection, 'expired', challenge);
        throw new Failure('unauthorized', EXPIRED);
      }
      if (await refresher.refresh(connector, connection, credentials)) return true;
      throw new Failure('no_credentials', 'could not renew its sign-in just now. Try again later');
    },
  };
}
