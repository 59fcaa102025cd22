import type {
  AuthorizationServerMetadata,
  OAuthClientInformationMixed,
  OAuthTokens,
} from '@modelcontextprotocol/client';
import { prepared } from '../../infra/store/prepared.ts';
import { type Db, durably } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import { type VisitorRef, visitorKey } from '../../protocol/visitor.ts';
import { notFound } from '../../util/errors.ts';
import { newId } from '../../util/ids.ts';
import type { Keyring } from '../identity/keyring.ts';
import { revoked, suspended, type Visitor } from '../identity/visitor.ts';
import type { Connector } from './definition.ts';
import type { Dependencies } from './dependencies.ts';

/** Tokens are refreshed this long before they expire, or with half their life left if that is shorter. */
const REFRESH_MARGIN_MS = 60_000;

export type Connection = Tables['connections'];

/** Where tokens come from, and as whom. It stays with them, so that they are never sent to another issuer. */
export interface Provider {
  metadata: AuthorizationServerMetadata & { revocation_endpoint?: string };
  client: OAuthClientInformationMixed;
  resource?: string;
}

export interface OAuthCredentials extends Provider {
  kind: 'oauth';
  accessToken: string;
  refreshToken?: string;
  refreshAt?: number;
  /** What the visitor was asked for. */
  scope?: string;
}

export type Credentials = OAuthCredentials | { kind: 'key'; key: string } | { kind: 'none' };

export function tokenFields({ access_token, refresh_token, expires_in }: OAuthTokens) {
  const lifeMs = (expires_in ?? 0) * 1000;
  const refreshAt = lifeMs > 0 ? Date.now() + lifeMs - Math.min(REFRESH_MARGIN_MS, lifeMs / 2) : undefined;
  return { accessToken: access_token, refreshToken: refresh_token, refreshAt };
}

type Owner = Pick<Connection, 'tenant_id' | 'visitor_id' | 'connector_id'>;

export const connectionKey = ({ tenant_id, visitor_id, connector_id }: Owner): string =>
  visitorKey({ tenantId: tenant_id, id: visitor_id }, connector_id);

export function openCredentials(keyring: Keyring, connection: Connection): Credentials | undefined {
  const json = keyring.open(connection.credentials, connectionKey(connection));
  return json && JSON.parse(json);
}

export const sealCredentials = (keyring: Keyring, owner: Owner, credentials: Credentials): string =>
  keyring.seal(JSON.stringify(credentials), connectionKey(owner));

const selectOfVisitor = prepared((db, { tenantId, id }: VisitorRef) =>
  db.selectFrom('connections').selectAll().where('tenant_id', '=', tenantId).where('visitor_id', '=', id),
);

const selectOne = prepared((db, { id }: { id: string }) =>
  db.selectFrom('connections').selectAll().where('id', '=', id),
);

export const connectionsOf = async (db: Db, { tenantId, id }: VisitorRef): Promise<Connection[]> =>
  (await selectOfVisitor(db, { tenantId, id })).rows;

export const readConnection = async (db: Db, id: string): Promise<Connection | undefined> =>
  (await selectOne(db, { id })).rows[0];

export const connectionTo = ({ id, url }: Connector, connections: readonly Connection[]): Connection | undefined =>
  connections.find((connection) => connection.connector_id === id && connection.url === url);

/**
 * Stores a sign-in. A connection that is renewed keeps its id, and with it its grants and cards.
 * `isStillOffered` is asked in the transaction, since the sign-in took a while.
 */
export function saveConnection(
  { store, keyring }: Dependencies,
  visitor: Visitor,
  { connector, credentials }: { connector: Connector; credentials: Credentials },
  isStillOffered: (db: Db) => Promise<boolean>,
): Promise<void> {
  const owner = { tenant_id: visitor.tenantId, visitor_id: visitor.id, connector_id: connector.id };
  const signIn = {
    url: connector.url,
    credentials: sealCredentials(keyring, owner, credentials),
    refreshing_until: 0,
    reconnect: null,
    challenge: null,
    signed_in_at: Date.now(),
  };
  return durably(store, async (db) => {
    await requireAccess(db, visitor);
    if (!(await isStillOffered(db))) throw notFound('connector');
    await db
      .insertInto('connections')
      .values({ id: newId('conn'), version: 0, ...owner, ...signIn })
      .onConflict((conflict) =>
        conflict
          .columns(['tenant_id', 'visitor_id', 'connector_id'])
          .doUpdateSet((row) => ({ ...signIn, version: row('connections.version', '+', 1) })),
      )
      .execute();
  });
}

/** Otherwise a connection could outlive a revocation or an erasure that happened during the sign-in. */
async function requireAccess(db: Db, { tenantId, id, epoch, generation }: Visitor): Promise<void> {
  const stored = await db
    .selectFrom('visitors')
    .innerJoin('tenants', 'tenants.id', 'visitors.tenant_id')
    .select(['epoch', 'generation', 'suspended'])
    .where('tenant_id', '=', tenantId)
    .where('visitors.id', '=', id)
    .executeTakeFirst();
  if (stored?.epoch !== epoch || stored.generation !== generation) throw revoked();
  if (stored.suspended) throw suspended();
}

/** Records that the visitor has to sign in again, unless the credentials have changed since `connection` was read. */
export async function askToReconnect(
  { store, keyring }: Pick<Dependencies, 'store' | 'keyring'>,
  connection: Connection,
  reconnect: NonNullable<Connection['reconnect']>,
  challenge?: string,
): Promise<void> {
  const { id, version } = connection;
  await store.db
    .updateTable('connections')
    .set({ reconnect, challenge: challenge && keyring.seal(challenge, connectionKey(connection)) })
    .where((where) => where.and({ id, version }))
    .execute();
}
