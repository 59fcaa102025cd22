import { sql } from 'kysely';
import { revokeGrants } from '../../agent/approvals/grants.ts';
import { closeWaitingRecords } from '../../agent/chats/audit.ts';
import { type Db, durably } from '../../infra/store/store.ts';
import { type Scan, scan } from '../lifecycle/scan.ts';
import type { Catalog } from './catalog.ts';
import { type Connection, openCredentials } from './connections.ts';
import type { Connector } from './definition.ts';
import type { Dependencies } from './dependencies.ts';
import { enqueueRevocation } from './revocation.ts';

/**
 * Deletes connections with their grants and waiting cards, and has their tokens revoked.
 * `removed` is their connector, if it is no longer in the catalog as it was.
 */
export async function disconnect(
  { store, keyring, outbox }: Dependencies,
  catalog: Catalog,
  which: Scan<'connections'>,
  removed?: Connector,
): Promise<void> {
  async function end(db: Db, connection: Connection): Promise<void> {
    const { id, tenant_id, visitor_id, connector_id, url } = connection;
    await revokeGrants(db, tenant_id, { given_by: visitor_id, source_id: id });
    await closeCardsOf(db, connection);
    const credentials = openCredentials(keyring, connection);
    if (credentials?.kind !== 'oauth') return;
    const isIts = (connector: Connector) => connector.id === connector_id && connector.url === url;
    await enqueueRevocation(db, keyring, credentials, removed ?? (await catalog.ofTenant(tenant_id, db)).find(isIts));
  }

  for await (const rows of scan(store.db, 'connections', which)) {
    if (rows.length === 0) continue;
    const ids = rows.map(({ id }) => id);
    await durably(store, async (db) => {
      // Read again, since a refresh may have changed their tokens.
      const deleted = await db.deleteFrom('connections').where('id', 'in', ids).returningAll().execute();
      for (const connection of deleted) await end(db, connection);
    });
    outbox.wake();
  }
}

async function closeCardsOf(db: Db, { tenant_id, visitor_id, connector_id }: Connection): Promise<void> {
  const waiting = await db
    .selectFrom('audit')
    .select(['call_id', 'visitor_id', 'body'])
    .where('tenant_id', '=', tenant_id)
    .where('outcome', '=', sql.lit('waiting'))
    .execute();
  for (const record of waiting) {
    if (record.visitor_id !== visitor_id || !JSON.parse(record.body).tool.startsWith(`${connector_id}__`)) continue;
    await closeWaitingRecords(db, { tenant_id, call_id: record.call_id });
  }
}
