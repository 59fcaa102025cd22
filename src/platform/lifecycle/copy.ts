import { Kysely, PostgresDialect, SqliteDialect, sql } from 'kysely';
import pg from 'pg';
import { lockDataDir, markMoved } from '../../infra/store/data-dir.ts';
import { sqliteCode } from '../../infra/store/failures.ts';
import { migrate } from '../../infra/store/migrate.ts';
import { markRestored, recordOrigin, wasRestored } from '../../infra/store/origin.ts';
import { originReader } from '../../infra/store/postgres-origin.ts';
import { driverUrl } from '../../infra/store/postgres-url.ts';
import { connectSqlite } from '../../infra/store/sqlite-connection.ts';
import { fileIdentity, isBackup } from '../../infra/store/sqlite-origin.ts';
import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { pageRowsOf, untyped } from './scan.ts';
import { existingDatabase, explained } from './sqlite-file.ts';

const CONNECT_TIMEOUT_MS = 10_000;

type OnProgress = (done: number, total: number) => void;

/** Copies SQLite's data to an empty PostgreSQL database, all or nothing, and returns the number of rows. */
export async function copyToPostgres(dataDir: string, url: string, onProgress: OnProgress): Promise<number> {
  const path = existingDatabase(dataDir);
  const target = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: async () => poolAt(url) }) });
  const source = new Kysely<Tables>({
    dialect: new SqliteDialect({ database: async () => connectSqlite(path, () => {}) }),
  });
  let unlock: (() => void) | undefined;
  try {
    await lockExclusively(source, path);
    // A server that started now would only wait for the file, and then serve from it.
    unlock = lockDataDir(dataDir);
    // This is never committed, so the file keeps the format that it has.
    await migrate(source);
    const { origin } = await source.selectFrom('continuity').select('origin').executeTakeFirstOrThrow();
    const restored = (await isBackup(source)) || wasRestored(origin, { id: fileIdentity(path), looksCopied: false });
    return await target.transaction().execute(async (db) => {
      await requireEmpty(db);
      await migrate(db);
      const rows = await copyTables(source, db, onProgress);
      await (restored ? markRestored(db) : recordOrigin(db, (await originReader(db)()).id));
      await turnIntoBackup(source);
      // Mark before the commit, so that a crash cannot leave two usable copies of the data.
      markMoved(dataDir);
      return rows;
    });
  } catch (error) {
    throw explained('Nothing was copied', error);
  } finally {
    await Promise.all([source.destroy(), target.destroy()]).finally(unlock);
  }
}

/** Going back to the file is a restore, which a server notices by the missing write-ahead log. */
async function turnIntoBackup(source: Db): Promise<void> {
  await sql`rollback`.execute(source);
  await sql`pragma journal_mode = delete`.execute(source);
}

function poolAt(url: string): pg.Pool {
  const pool = new pg.Pool({ connectionString: driverUrl(url), connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
  // The query under way rejects with the same error.
  return pool.on('connect', (client) => client.on('error', () => {}));
}

/** Fails while a server has the file open, since whatever it wrote during the copy would be lost. */
async function lockExclusively(db: Db, path: string): Promise<void> {
  await sql`pragma busy_timeout = 0`.execute(db);
  await sql`pragma locking_mode = exclusive`.execute(db);
  await sql`begin exclusive`.execute(db).catch((error) => {
    if (sqliteCode(error.cause) !== 'SQLITE_BUSY') throw error;
    throw new TurnpikeError('invalid_request', `${path} is in use. Stop the server first, so that nothing is missed.`);
  });
}

async function requireEmpty(db: Db): Promise<void> {
  const { rows } = await sql<{ name: string }>`
    select tablename as name from pg_tables where schemaname = current_schema() order by 1 limit 3`.execute(db);
  if (rows.length === 0) return;
  const found = rows.map(({ name }) => name).join(', ');
  throw new TurnpikeError(
    'invalid_setting',
    `TURNPIKE_DATABASE_URL: the database is not empty; it has tables such as ${found}. ` +
      'Nothing was copied. Name a new database, on which no server has started yet.',
  );
}

async function copyTables(source: Db, target: Db, onProgress: OnProgress): Promise<number> {
  // In order of creation, so that a row comes after the one that it refers to.
  const { rows: tables } = await sql<{ name: string }>`
    select name from sqlite_master where type = 'table' and name not glob 'sqlite_*' order by rowid`.execute(source);
  let [done, total] = [0, 0];
  for (const { name } of tables) {
    const counted = await sql<{ count: number }>`select count(*) as count from ${sql.table(name)}`.execute(source);
    total += Number(counted.rows[0]?.count);
  }
  for (const { name } of tables) {
    // Migrations make a few rows of their own.
    await untyped(target).deleteFrom(name).execute();
    for (let after = 0; ; onProgress(done, total)) {
      const { rows } = await sql<{ _row: number }>`
        select rowid as _row, * from ${sql.table(name)}
        where rowid > ${after} order by rowid limit ${pageRowsOf(name)}`.execute(source);
      if (rows.length === 0) break;
      const values = rows.map(({ _row, ...row }) => row);
      await untyped(target).insertInto(name).values(values).execute();
      done += rows.length;
      after = Number(rows.at(-1)?._row);
    }
    await sql`analyze ${sql.table(name)}`.execute(target);
  }
  return done;
}
