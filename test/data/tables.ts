import { join } from 'node:path';
import { Kysely, PostgresDialect, SqliteDialect, sql } from 'kysely';
import pg from 'pg';
import { connectSqlite } from '../../src/infra/store/sqlite-connection.ts';
import { databaseFor } from '../support/database.ts';

/** Works on the database that stands for a data directory, past Turnpike. `tables` are in the order of their making. */
export async function withDatabase(dataDir, work) {
  const { databaseUrl } = await databaseFor(dataDir);
  const dialect = databaseUrl
    ? new PostgresDialect({ pool: new pg.Pool({ connectionString: databaseUrl }) })
    : new SqliteDialect({ database: connectSqlite(join(dataDir, 'turnpike.db'), () => {}) });
  const db = new Kysely({ dialect });
  const names = databaseUrl
    ? sql`select relname as name from pg_class where relkind = 'r' and relnamespace = current_schema()::regnamespace order by oid`
    : sql`select name from sqlite_master where type = 'table' order by rowid`;
  try {
    if (!databaseUrl) await sql`pragma journal_mode = wal`.execute(db);
    const tables = (await names.execute(db)).rows.map(({ name }) => name);
    return await work(db, tables);
  } finally {
    await db.destroy();
  }
}

/** What processes keep about themselves, which changes whatever users do. */
export const BOOKKEEPING = ['continuity', 'replicas'];

/** Every other row, by table. */
export const dump = (dataDir) =>
  withDatabase(dataDir, async (db, tables) => {
    const rows = {};
    for (const table of tables.filter((name) => !BOOKKEEPING.includes(name))) {
      rows[table] = await db.selectFrom(table).selectAll().execute();
    }
    return rows;
  });

export const emptyTables = (rows) => Object.keys(rows).filter((table) => rows[table].length === 0);

export const tablesWith = (rows, text) =>
  Object.keys(rows).filter((table) => JSON.stringify(rows[table]).includes(text));
