import { appRows } from '../apps/rows.ts';
import { sameSecret } from '../identity/keyring.ts';
import { sha256 } from '../json.ts';
import type { Db } from '../store/store.ts';
import { OAuthError } from './errors.ts';

export interface Credentials {
  client_id?: string;
  client_secret?: string;
}

/** Resolves to the client id. */
export async function authenticateClient(
  db: Db,
  { client_id = '', client_secret = '' }: Credentials,
  refreshing: boolean,
): Promise<string> {
  const app = await appRows(db).where('client_id', '=', client_id).executeTakeFirst();
  const hash = sha256(client_secret);
  if (app && sameSecret(hash, app.secret_hash)) return client_id;
  if (app?.replaced_secret_hash && sameSecret(hash, app.replaced_secret_hash)) {
    // Until it is given the new secret, an app would take each 401 on refresh for an uninstall.
    throw new OAuthError('invalid_client', 'This client secret was replaced. Use the new one.', refreshing ? 403 : 401);
  }
  throw new OAuthError('invalid_client', 'The client_id or the client_secret is missing or wrong.');
}
