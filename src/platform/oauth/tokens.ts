import { sql } from 'kysely';
import { z } from 'zod';
import { type Db, durably, type Store } from '../../infra/store/store.ts';
import { newSecret } from '../../util/ids.ts';
import { sha256 } from '../../util/json.ts';
import type { Person } from './consent.ts';
import { OAuthError } from './errors.ts';
import { findInstalled, type Installed } from './installed.ts';

const ACCESS_SECONDS = 3600;
/** An app may get new tokens on every page load. Past this number in one pool, the longest unused chain ends. */
const CHAINS_PER_POOL = 100;

/** Starts the stored `code_hash` of a chain that a sign-in began. */
export const SIGN_IN_MARK = 'sign-in:';

export const tokensSchema = z.object({
  access_token: z.string(),
  token_type: z.literal('Bearer'),
  expires_in: z.int(),
  refresh_token: z.string(),
  scope: z.string(),
  shop: z.string(),
  shop_id: z.string(),
  issued_token_type: z.string().optional(),
});

export type Tokens = z.output<typeof tokensSchema>;

/** What a live access token stands for. */
export interface Access {
  installed: Installed;
  visitor: Person;
  scopes: string[];
  expiresAt: number;
}

/** A refresh token is `<chain>.<link>`, so a spent one is known by its chain and need not be kept. */
const chainOf = (refreshToken: string) => refreshToken.split('.')[0] as string;
const nextLink = (chain: string) => `${chain}.${newSecret('n')}`;

interface NewAuthorization {
  visitor: Person;
  scopes: string[];
  codeHash?: string;
}

/**
 * An app takes a refused refresh for an uninstall, so a new chain pushes out only those of its own pool: the
 * installation's consents, its exchanges of page tokens, or one member's sign-ins.
 */
function poolOf({ visitor, codeHash }: NewAuthorization) {
  if (!codeHash) return sql<boolean>`code_hash is null`;
  const isSignIn = sql`code_hash like ${`${SIGN_IN_MARK}%`}`;
  return codeHash.startsWith(SIGN_IN_MARK)
    ? sql<boolean>`${isSignIn} and visitor = ${JSON.stringify(visitor)}`
    : sql<boolean>`not (${isSignIn})`;
}

export async function beginAuthorization(db: Db, installed: Installed, begun: NewAuthorization): Promise<Tokens> {
  const { visitor, scopes, codeHash } = begun;
  const pool = db
    .selectFrom('oauth_authorizations')
    .select('id')
    .where('installation_id', '=', installed.id)
    .where(poolOf(begun));
  await db
    .deleteFrom('oauth_authorizations')
    .where('id', 'in', pool)
    .where('id', 'not in', pool.orderBy('refreshed_at', 'desc').limit(CHAINS_PER_POOL - 1))
    .execute();

  const chain = newSecret('rt');
  const refreshToken = nextLink(chain);
  await db
    .insertInto('oauth_authorizations')
    .values({
      id: sha256(chain),
      installation_id: installed.id,
      code_hash: codeHash ?? null,
      refresh_hash: sha256(refreshToken),
      refreshed_at: Date.now(),
      visitor: JSON.stringify(visitor),
      scopes: JSON.stringify(scopes),
    })
    .execute();
  return addAccessToken(db, installed, refreshToken, scopes);
}

/** The chain that a refresh token belongs to, whether or not the token is spent. */
export async function findAuthorization(db: Db, refreshToken: string) {
  const id = sha256(chainOf(refreshToken));
  const row = await db.selectFrom('oauth_authorizations').selectAll().where('id', '=', id).executeTakeFirst();
  const [installed] = row ? await findInstalled(db, { id: row.installation_id }) : [];
  return row && installed && { id, installed, scopes: JSON.parse(row.scopes) as string[] };
}

/** `undefined` if the token is spent. Only one of several concurrent callers succeeds. */
export async function rotate(
  db: Db,
  installed: Installed,
  spent: string,
  scopes: string[],
): Promise<Tokens | undefined> {
  const refreshToken = nextLink(chainOf(spent));
  const rotated = await db
    .updateTable('oauth_authorizations')
    .set({ refresh_hash: sha256(refreshToken), refreshed_at: Date.now() })
    .where('id', '=', sha256(chainOf(spent)))
    .where('refresh_hash', '=', sha256(spent))
    .returning('id')
    .executeTakeFirst();
  return rotated && addAccessToken(db, installed, refreshToken, scopes);
}

/** Ends chains of refresh tokens. Their access tokens end too, since each is read through its chain. */
export async function endAuthorizations(db: Db, which: { id: string } | { code_hash: string }): Promise<void> {
  await db
    .deleteFrom('oauth_authorizations')
    .where((where) => where.and(which))
    .execute();
}

export async function findAccess(db: Db, accessToken: string): Promise<Access | undefined> {
  const row = await db
    .selectFrom('oauth_access_tokens as token')
    .innerJoin('oauth_authorizations as chain', 'chain.id', 'token.authorization_id')
    .select(['installation_id', 'visitor', 'token.scopes', 'expires_at'])
    .where('hash', '=', sha256(accessToken))
    .where('expires_at', '>', Date.now())
    .executeTakeFirst();
  const [installed] = row ? await findInstalled(db, { id: row.installation_id }) : [];
  if (!row || !installed) return undefined;
  const scopes = stillGranted(installed, JSON.parse(row.scopes));
  return { installed, visitor: JSON.parse(row.visitor), scopes, expiresAt: row.expires_at };
}

/** RFC 7009. A token that is unknown is no error. */
export function revokeToken(store: Store, clientId: string, token: string): Promise<void> {
  return durably(store, async (db) => {
    const authorization = await findAuthorization(db, token);
    const found = authorization ?? (await findAccess(db, token));
    if (!found) return;
    if (found.installed.app.client_id !== clientId) {
      throw new OAuthError('invalid_grant', 'The token was issued to another app.');
    }
    if (authorization) await endAuthorizations(db, { id: authorization.id });
    else await db.deleteFrom('oauth_access_tokens').where('hash', '=', sha256(token)).execute();
  });
}

const stillGranted = (installed: Installed, scopes: string[]) =>
  scopes.filter((scope) => installed.scopes.includes(scope));

async function addAccessToken(db: Db, installed: Installed, refresh_token: string, asked: string[]): Promise<Tokens> {
  const access_token = newSecret('app');
  const scopes = stillGranted(installed, asked);
  await db.deleteFrom('oauth_access_tokens').where('expires_at', '<=', Date.now()).execute();
  await db
    .insertInto('oauth_access_tokens')
    .values({
      hash: sha256(access_token),
      authorization_id: sha256(chainOf(refresh_token)),
      scopes: JSON.stringify(scopes),
      expires_at: Date.now() + ACCESS_SECONDS * 1000,
    })
    .execute();
  const shop = installed.tenant.id;
  return {
    access_token,
    token_type: 'Bearer',
    expires_in: ACCESS_SECONDS,
    refresh_token,
    scope: scopes.join(' '),
    shop,
    shop_id: shop,
  };
}
