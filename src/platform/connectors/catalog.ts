import { hidesSource } from '../../agent/approvals/rules.ts';
import { prepared } from '../../infra/store/prepared.ts';
import { type Db, durably } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import { slugify } from '../../tools/naming.ts';
import { notFound, TurnpikeError } from '../../util/errors.ts';
import { intersect } from '../../util/patterns.ts';
import type { Visitor } from '../identity/visitor.ts';
import { type Connector, type ConnectorDefinition, connectorKey, OPERATOR, ruleNameOf } from './definition.ts';
import type { Dependencies } from './dependencies.ts';

const selectStored = prepared((db, { owners }: { owners: string[] }) =>
  db.selectFrom('connectors').selectAll().where('tenant_id', 'in', owners).orderBy('tenant_id').orderBy('id'),
);

/** Which connectors there are: the configured ones, the operator's stored ones, and tenants' custom ones. */
export class Catalog {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** The operator's connectors, or one tenant's custom ones. */
  async ownedBy(owner: string): Promise<Connector[]> {
    return this.#merge(owner === OPERATOR, await this.#stored(this.#deps.store.db, [owner]));
  }

  /** The connectors that a tenant has, whatever a visitor's policy says. */
  async ofTenant(tenantId: string, db: Db = this.#deps.store.db, anyStored = true): Promise<Connector[]> {
    const owners = this.#deps.settings.customConnectors ? [OPERATOR, tenantId] : [OPERATOR];
    const connectors = this.#merge(true, anyStored ? await this.#stored(db, owners) : []);
    return connectors.filter(({ tenants }) => tenants?.includes(tenantId) ?? true);
  }

  /** Those of which the rules and the visitor's policy could allow a tool. Makes no query unless one is stored. */
  async offeredTo(visitor: Visitor, db?: Db): Promise<Connector[]> {
    const { tenantId, capabilities, onlyApp, hasStoredConnectors = false } = visitor;
    if (onlyApp) return [];
    return (await this.ofTenant(tenantId, db, hasStoredConnectors))
      .filter(({ id }) => !capabilities.restricted || intersect(capabilities.mcp.allow, [`${id}__*`]).length > 0)
      .filter((connector) => !hidesSource(this.#deps.settings.rules, ruleNameOf(connector)));
  }

  async find(visitor: Visitor, id: string): Promise<Connector> {
    const connector = (await this.offeredTo(visitor)).find((offered) => offered.id === id);
    if (!connector) throw notFound('connector');
    return connector;
  }

  isConfigured(id: string): boolean {
    return this.#deps.settings.connectors.some((connector) => connector.id === id);
  }

  async add(owner: string, definition: ConnectorDefinition): Promise<Connector> {
    const { store, settings } = this.#deps;
    const connector = { ...definition, id: slugify(definition.name), owner };
    const { id } = connector;
    await durably(store, async (db) => {
      const stored = await this.#stored(db, [OPERATOR, owner]);
      const app = await db.selectFrom('apps').select('slug').where('slug', '=', id).executeTakeFirst();
      const isTaken = [...settings.connectors, ...stored].some((other) => other.id === id);
      if (isTaken || app || settings.servers.some(({ slug }) => slug === id)) {
        throw new TurnpikeError('slug_taken', `name: other tools already start with "${id}". Choose another name.`);
      }
      const max = settings.limits.connectors.customPerTenant;
      if (owner !== OPERATOR && stored.filter((other) => other.owner === owner).length >= max) {
        throw new TurnpikeError('invalid_request', `An account can add ${max} services at most. Remove one first.`);
      }
      const row = { tenant_id: owner, id, created_at: Date.now(), ...this.#columnsOf(connector) };
      await db.insertInto('connectors').values(row).execute();
    });
    return connector;
  }

  /** The operator's stored connector, for a change. */
  async editable(id: string): Promise<Connector> {
    if (this.isConfigured(id)) {
      throw new TurnpikeError('forbidden', 'This connector is in the configuration, so change it there.');
    }
    const connector = (await this.ownedBy(OPERATOR)).find((stored) => stored.id === id);
    if (!connector) throw notFound('connector');
    return connector;
  }

  /** Also forgets its client, so that saving a connector is the way to accept a new issuer. */
  async replace(connector: Connector): Promise<void> {
    const { owner: tenant_id, id } = connector;
    await durably(this.#deps.store, async (db) => {
      await db
        .updateTable('connectors')
        .set(this.#columnsOf(connector))
        .where((where) => where.and({ tenant_id, id }))
        .execute();
      await forgetClient(db, connector);
    });
  }

  async remove(connector: Connector): Promise<void> {
    const { owner: tenant_id, id } = connector;
    await durably(this.#deps.store, async (db) => {
      await db
        .deleteFrom('connectors')
        .where((where) => where.and({ tenant_id, id }))
        .execute();
      await forgetClient(db, connector);
    });
  }

  #columnsOf({ id, owner, clientSecret, ...definition }: Connector) {
    const client_secret = clientSecret ? this.#deps.keyring.seal(clientSecret, connectorKey(owner, id)) : null;
    return { body: JSON.stringify(definition), client_secret };
  }

  async #stored(db: Db, owners: string[]): Promise<Connector[]> {
    const toConnector = ({ tenant_id: owner, id, body, client_secret }: Tables['connectors']): Connector => ({
      ...JSON.parse(body),
      id,
      owner,
      clientSecret: client_secret ? this.#deps.keyring.open(client_secret, connectorKey(owner, id)) : undefined,
    });
    return (await selectStored(db, { owners })).rows.map(toConnector);
  }

  /** Where two have one id, the configuration wins, and then the operator. */
  #merge(withConfigured: boolean, stored: Connector[]): Connector[] {
    const all = withConfigured ? [...this.#deps.settings.connectors, ...stored] : stored;
    return all.filter((connector) => all.find(({ id }) => id === connector.id) === connector);
  }
}

export async function forgetClient(db: Db, { owner, id }: Connector): Promise<void> {
  await db.deleteFrom('connector_clients').where('tenant_id', '=', owner).where('connector_id', '=', id).execute();
}
