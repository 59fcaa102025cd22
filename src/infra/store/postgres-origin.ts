import { type RawBuilder, sql } from 'kysely';
import type { Db, Origin } from './store.ts';

/** The server does not support a function, has no such function, forbids it, or is not set up for it. */
const WITHHELD = ['0A000', '42883', '42501', '55000'];

/** Point-in-time recovery and the promotion of a standby each begin a new timeline. */
const CLUSTER = sql<string>`
  (select system_identifier from pg_control_system()) || ' timeline '
  || left(pg_walfile_name(pg_current_wal_lsn()), 8)`;
const FIRST_TIMELINE = ' timeline 00000001';
/** For a provider that withholds the timeline. Every restart of its server then counts as a restore. */
const SERVER_START = sql<string>`extract(epoch from pg_postmaster_start_time())::text`;

/** `pg_restore` makes the tables anew, and in alphabetical order, whereas migrations make `schema_version` first. */
async function readOrigin(db: Db, server: RawBuilder<string>): Promise<Origin> {
  const { rows } = await sql<{ server: string; tables: string; reordered: boolean }>`
    select ${server} as server, oid || ' ' || 'schema_version'::regclass::oid as tables,
      'schema_version'::regclass::oid > 'chats'::regclass::oid as reordered
    from pg_database where datname = current_database()`.execute(db);
  const row = rows[0] as (typeof rows)[number];
  return {
    id: `postgres ${row.server} ${row.tables}`,
    looksCopied: row.reordered || !row.server.endsWith(FIRST_TIMELINE),
  };
}

export function originReader(db: Db): () => Promise<Origin> {
  let server = CLUSTER;
  return () =>
    readOrigin(db, server).catch(async (error) => {
      if (!WITHHELD.includes(Object(error.cause).code)) throw error;
      // A standby refuses these functions too, but only until it is promoted.
      const standby = await sql`select 1 where pg_is_in_recovery()`.execute(db);
      if (standby.rows.length > 0) throw error;
      server = SERVER_START;
      return readOrigin(db, server);
    });
}
