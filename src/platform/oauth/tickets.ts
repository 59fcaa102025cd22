import type { Db } from '../../infra/store/store.ts';
import { sha256 } from '../../util/json.ts';

/** One kind of short-lived secret, each standing for a stored `Body`. */
export function tickets<Body>(kind: string, lifetimeMs: number) {
  const hashOf = (secret: string) => sha256(`${kind} ${secret}`);
  const bodyOf = (row?: { body: string; expires_at: number }): Body | undefined =>
    row && row.expires_at > Date.now() ? JSON.parse(row.body) : undefined;

  return {
    async put(db: Db, secret: string, body: Body): Promise<void> {
      await db.deleteFrom('oauth_tickets').where('expires_at', '<=', Date.now()).execute();
      await db
        .insertInto('oauth_tickets')
        .values({ hash: hashOf(secret), body: JSON.stringify(body), expires_at: Date.now() + lifetimeMs })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    },
    read: async (db: Db, secret: string) =>
      bodyOf(await db.selectFrom('oauth_tickets').selectAll().where('hash', '=', hashOf(secret)).executeTakeFirst()),
    /** Spends the secret. Only one of several concurrent callers gets the body. */
    take: async (db: Db, secret: string) =>
      bodyOf(await db.deleteFrom('oauth_tickets').where('hash', '=', hashOf(secret)).returningAll().executeTakeFirst()),
  };
}
