import { sql } from 'kysely';
import { revokeGrants } from '../../agent/approvals/grants.ts';
import { closeWaitingRecords } from '../../agent/chats/audit.ts';
import { type Db, durably } from '../../infra/store/store.ts';
import { type Scan, scan } from '../lifecycle/scan.ts';
import type { Catalog } from './catalog.ts';
import { currentClient } from './clients.ts';
import { type Connection, type OAuthCredentials, openCredentials } from './connections.ts';
import type { Connector } from './definition.ts';
import type { Dependencies } from './dependencies.ts';
import { fetchThrough, loadOAuthClient, Unanswered } from './oauth-client.ts';

/** How many connections are revoked side by side. */
const PAGE_ROWS = 25;

/**
 * Deletes connections with their grants and waiting cards, and then revokes their tokens at the providers.
 * `removed` is their connector, if it is no longer in the catalog as it was.
 */
export async function disconnect(
  deps: Dependencies,
  catalog: Catalog,
  which: Scan<'connections'>,
  removed?: Connector,
): Promise<void> {
  const { store, keyring } = deps;
  // Waiting for a provider that is down, once for each of its thousands of connections, would take hours.
  const silent = new Set<string>();
  async function revoke(connection: Connection): Promise<void> {
    const credentials = openCredentials(keyring, connection);
    if (credentials?.kind !== 'oauth' || silent.has(connection.url)) return;
    const isIts = ({ id, url }: Connector) => id === connection.connector_id && url === connection.url;
    const connector = removed ?? (await catalog.ofTenant(connection.tenant_id)).find(isIts);
    if (!(await revokeAtProvider(deps, credentials, connector))) silent.add(connection.url);
  }

  for await (const rows of scan(store.db, 'connections', { ...which, pageRows: PAGE_ROWS })) {
    if (rows.length === 0) continue;
    await Promise.all((await durably(store, (db) => deleteConnections(db, rows))).map(revoke));
  }
}

/** Returns the rows as they were last, since a refresh may have changed their tokens. */
async function deleteConnections(db: Db, rows: readonly Connection[]): Promise<Connection[]> {
  const ids = rows.map(({ id }) => id);
  const deleted = await db.deleteFrom('connections').where('id', 'in', ids).returningAll().execute();
  for (const { id, tenant_id, visitor_id, connector_id } of deleted) {
    await revokeGrants(db, tenant_id, { given_by: visitor_id, source_id: id });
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
  return deleted;
}

/** Revokes both tokens (RFC 7009), if the provider offers that. Never rejects. False if the provider did not answer. */
export async function revokeAtProvider(
  { egress, log }: Dependencies,
  credentials: OAuthCredentials,
  connector?: Connector,
): Promise<boolean> {
  const { metadata, refreshToken, accessToken } = credentials;
  if (!metadata.revocation_endpoint) return true;
  const client = currentClient(credentials, connector);
  const { client_id, client_secret } = client;
  const { selectClientAuthMethod } = await loadOAuthClient();
  const method = selectClientAuthMethod(client, metadata.token_endpoint_auth_methods_supported ?? []);
  const headers = new Headers({ 'content-type': 'application/x-www-form-urlencoded' });
  const identity = new URLSearchParams({ client_id });
  if (method === 'client_secret_basic') headers.set('authorization', `Basic ${btoa(`${client_id}:${client_secret}`)}`);
  else identity.set('client_secret', client_secret ?? '');

  const logFailure = (detail: string) => log.warn({ connector: connector?.id, detail }, 'a token could not be revoked');
  try {
    for (const [token_type_hint, token] of Object.entries({ refresh_token: refreshToken, access_token: accessToken })) {
      if (!token) continue;
      const body = new URLSearchParams([...identity, ...Object.entries({ token, token_type_hint })]);
      const { ok, status } = await fetchThrough(egress)(metadata.revocation_endpoint, {
        method: 'POST',
        headers,
        body,
      });
      if (!ok) logFailure(`answered HTTP ${status}`);
    }
    return true;
  } catch (error) {
    logFailure(error instanceof Unanswered ? error.message : 'could not be asked');
    return false;
  }
}
