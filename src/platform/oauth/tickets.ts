import type { Db } from '../../infra/store/store.ts';
import { sha256 } from '../../util/json.ts';

/** One kind of short-lived secret, each standing for a stored `Body`. */
export function tickets<Body>(kind: string, lifetimeMs: number) {
  const hashOf = (secret: string) => sha256(`${kind} ${secret}`);
  const bodyOf = (row?: { body: string; expires_at: number }): Body | undefined =>
    row && row.expires_at > Date.now() ? JSON.parse(row.body) : undefined;

  return {
    /** False if that secret is there already. */
    async put(db: Db, secret: string, body: Body): Promise<boolean> {
      await db.deleteFrom('oauth_tickets').where('expires_at', '<=', Date.now()).execute();
      const added = await db
        .insertInto('oauth_tickets')
        .values({ hash: hashOf(secret), body: JSON.stringify(body), expires_at: Date.now() + lifetimeMs })
        .onConflict((conflict) => conflict.doNothing())
        .returning('hash')
        .execute();
      return added.length > 0;
    },
    read: async (db: Db, secret: string) =>
      bodyOf(await db.selectFrom('oauth_tickets').selectAll().where('hash', '=', hashOf(secret)).executeTakeFirst()),
    /** Of any number of callers, one gets the body. */
    take: async (db: Db, secret: string) =>
      bodyOf(await db.deleteFrom('oauth_tickets').where('hash', '=', hashOf(secret)).returningAll().executeTakeFirst()),
  };
}
