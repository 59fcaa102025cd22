import type { Db } from '../../infra/store/store.ts';
import { sha256 } from '../../util/json.ts';
import { appRows } from '../apps/rows.ts';
import { sameSecret } from '../identity/keyring.ts';
import { OAuthError } from './errors.ts';

export interface Credentials {
  client_id?: string;
  client_secret?: string;
}

/** Resolves to the client id. With `avoid401`, the previous secret gets 403, since apps take a 401 for an uninstall. */
export async function authenticateClient(
  db: Db,
  { client_id = '', client_secret = '' }: Credentials,
  avoid401: boolean,
): Promise<string> {
  const app = await appRows(db).where('client_id', '=', client_id).executeTakeFirst();
  const hash = sha256(client_secret);
  if (app && sameSecret(hash, app.secret_hash)) return client_id;
  if (app?.replaced_secret_hash && sameSecret(hash, app.replaced_secret_hash)) {
    const message = 'This client secret was replaced. Use the new one.';
    throw new OAuthError('invalid_client', message, avoid401 ? 403 : 401);
  }
  throw new OAuthError('invalid_client', 'The client_id or the client_secret is missing or wrong.');
}
