import type { Db, Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import { visitorKey } from '../../protocol/visitor.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { connectionKey } from '../connectors/connections.ts';
import { connectorKey } from '../connectors/definition.ts';
import { REVOCATION } from '../connectors/revocation.ts';
import type { Keyring } from '../identity/keyring.ts';
import { type Column, scan, type Table, untyped } from './scan.ts';

/** One encrypted value, where it is stored, and the owner that it was sealed for. */
interface Sealed {
  table: string;
  column: string;
  rowKey: Record<string, unknown>;
  value: string;
  owner: string;
}

function sealedIn<T extends Table>(table: T, key: Column<T>[], column: Column<T>, ownerOf: (row: Tables[T]) => string) {
  return async function* (db: Db): AsyncGenerator<Sealed[]> {
    for await (const rows of scan(db, table, { key, columns: [column], only: (row) => Boolean(row[column]) })) {
      yield rows.map((row) => ({
        table,
        column,
        value: row[column] as string,
        owner: ownerOf(row),
        rowKey: Object.fromEntries(key.map((name) => [name, row[name]])),
      }));
    }
  };
}

/** Credentials that would be lost for good without the secret. */
const IRREPLACEABLE = [
  sealedIn('apps', ['client_id'], 'webhook_secret', (app) => app.client_id),
  sealedIn('connectors', ['tenant_id', 'id'], 'client_secret', (row) => connectorKey(row.tenant_id, row.id)),
  sealedIn('signing_keys', ['kid'], 'private_jwk', (key) => key.kid),
];
/** Credentials for the host last as long as an embed token, and the next mint replaces them. */
const HOST_CREDENTIALS = (['host_server', 'api_token'] as const).map((column) =>
  sealedIn('visitors', ['tenant_id', 'id'], column, ({ tenant_id, id }) => visitorKey({ tenantId: tenant_id, id })),
);

/** Without these, visitors have to sign in again. */
const SIGN_INS = [
  sealedIn('connections', ['tenant_id', 'visitor_id', 'connector_id'], 'credentials', connectionKey),
  sealedIn('connections', ['tenant_id', 'visitor_id', 'connector_id'], 'challenge', connectionKey),
  sealedIn('connector_clients', ['tenant_id', 'connector_id'], 'client', (row) =>
    connectorKey(row.tenant_id, row.connector_id),
  ),
];

/** The outbox's other messages are not encrypted, so no secret opens them and they stay as they are. */
const REVOCATIONS = sealedIn('outbox', ['id'], 'body', () => REVOCATION);

/** Stops the start if a stored credential would be unusable, as when an old secret is dropped too early. */
export async function requireRightSecret(db: Db, keyring: Keyring): Promise<void> {
  for (const read of IRREPLACEABLE) {
    for await (const values of read(db)) {
      if (values.every(({ value, owner }) => keyring.open(value, owner) !== undefined)) continue;
      throw new TurnpikeError(
        'invalid_setting',
        'TURNPIKE_SECRET: this is not the secret that the stored data was encrypted with. Restore that one. ' +
          'To change it, give the old one as TURNPIKE_OTHER_SECRET until POST /api/v1/secret/reseal has run.',
      );
    }
  }
}

/** Encrypts anew whatever only the other secret opens, and counts it. */
export async function reseal(store: Store, keyring: Keyring): Promise<number> {
  let count = 0;
  for (const read of [...HOST_CREDENTIALS, ...SIGN_INS, REVOCATIONS, ...IRREPLACEABLE]) {
    for await (const values of read(store.db)) {
      const due = values.flatMap((sealed) => {
        const next = keyring.reseal(sealed.value, sealed.owner);
        return next === undefined ? [] : { ...sealed, next };
      });
      if (due.length === 0) continue;
      count += due.length;
      await store.transaction(
        async (db) => {
          for (const { table, column, rowKey, value, next } of due) {
            // A value that was replaced since it was read stays as it is.
            await untyped(db)
              .updateTable(table)
              .set({ [column]: next })
              .where((where) => where.and({ ...rowKey, [column]: value }))
              .execute();
          }
        },
        { durable: true, guarded: true },
      );
    }
  }
  return count;
}
