import type { ConnectorView } from '../../protocol/connectors.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import type { SourceProvider } from '../../tools/sources.ts';
import type { Visitor } from '../identity/visitor.ts';
import { type Subject, whose } from '../lifecycle/owners.ts';
import { Catalog } from './catalog.ts';
import { connectSource } from './connect-tool.ts';
import { type Connection, connectionsOf, connectionTo } from './connections.ts';
import { type Connector, OPERATOR } from './definition.ts';
import type { Dependencies } from './dependencies.ts';
import { disconnect } from './disconnect.ts';
import { Refresher } from './refresh.ts';
import { SignIns } from './sign-in.ts';
import { connectionSource } from './source.ts';

interface Offer {
  connector: Connector;
  connection?: Connection;
}

function viewOf({ connector: { id, name, auth, owner, url }, connection }: Offer): ConnectorView {
  return {
    id,
    name,
    connected: connection !== undefined && connection.reconnect !== 'expired',
    reconnect: connection?.reconnect ?? undefined,
    auth: auth === 'key' ? auth : undefined,
    custom_host: owner === OPERATOR ? undefined : new URL(url).host,
  };
}

/** Other people's MCP servers, to which each visitor signs in with their own account. */
export class Connectors {
  readonly catalog: Catalog;
  readonly signIns: SignIns;
  readonly #deps: Dependencies;
  readonly #refresher: Refresher;

  constructor(deps: Dependencies) {
    this.#deps = deps;
    this.#refresher = new Refresher(deps);
    this.catalog = new Catalog(deps);
    this.signIns = new SignIns(deps, this.catalog);
  }

  readonly provider: SourceProvider = async (visitor, { channel }) => {
    const offers = channel === 'workflow' ? [] : await this.#offersTo(visitor);
    const sources = offers.flatMap(({ connector, connection }) =>
      connection ? connectionSource(this.#deps, this.#refresher, { connector, connection }, channel) : [],
    );
    if (offers.length === 0 || channel !== 'chat') return sources;
    return [connectSource(offers.map(viewOf), this.#deps.settings.limits.host.resultChars), ...sources];
  };

  async list(visitor: Visitor): Promise<ConnectorView[]> {
    return (await this.#offersTo(visitor)).map(viewOf);
  }

  mayAdd({ role, onlyApp }: Visitor): boolean {
    return this.#deps.settings.customConnectors && role === 'owner' && !onlyApp;
  }

  disconnect(visitor: VisitorRef, connectorId: string): Promise<void> {
    const where = whose(visitor);
    const only = ({ connector_id }: Connection) => connector_id === connectorId;
    return disconnect(this.#deps, this.catalog, { key: ['connector_id'], where, only });
  }

  /** Ends every connection of a visitor, or of a whole tenant. */
  disconnectAll(subject: Subject): Promise<void> {
    return disconnect(this.#deps, this.catalog, { key: ['visitor_id', 'connector_id'], where: whose(subject) });
  }

  /** Stores the operator's change, and ends the connections that it leaves without a server or a right. */
  async change(before: Connector, after: Connector): Promise<void> {
    await this.catalog.replace(after);
    const hasMoved = after.url !== before.url || (after.auth === 'key') !== (before.auth === 'key');
    if (!hasMoved && !after.tenants) return;
    await this.#endConnections(before, ({ tenant_id }) => hasMoved || !after.tenants?.includes(tenant_id));
  }

  async remove(connector: Connector): Promise<void> {
    await this.catalog.remove(connector);
    const { owner } = connector;
    await this.#endConnections(connector, ({ tenant_id }) => owner === OPERATOR || tenant_id === owner);
  }

  close(): Promise<void> {
    return this.#refresher.close();
  }

  #endConnections(connector: Connector, ends: (connection: Connection) => boolean): Promise<void> {
    const only = (connection: Connection) => connection.url === connector.url && ends(connection);
    return disconnect(
      this.#deps,
      this.catalog,
      { key: ['id'], where: { connector_id: connector.id }, only },
      connector,
    );
  }

  async #offersTo(visitor: Visitor): Promise<Offer[]> {
    const connectors = await this.catalog.offeredTo(visitor);
    const connections = connectors.length > 0 ? await connectionsOf(this.#deps.store.db, visitor) : [];
    return connectors.map((connector) => ({ connector, connection: connectionTo(connector, connections) }));
  }
}
