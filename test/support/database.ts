import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import pg from 'pg';
import { onTestFinished } from 'vitest';

/** With this set, every Turnpike that a test starts stores its data there, in place of SQLite. */
export const POSTGRES_URL = process.env.TURNPIKE_TEST_DATABASE_URL;
export const SECRET = 'a-secret-for-tests-0123456789abcdef';

async function queryPostgres(url, text, values = []) {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(text, values).finally(() => client.end());
}

const schemas = new Map();

/** The settings for the database that stands for a data directory: on PostgreSQL, a schema of its own. */
export async function databaseFor(dataDir) {
  if (!POSTGRES_URL) return {};
  const schema = `test_${createHash('sha256').update(dataDir).digest('hex').slice(0, 16)}`;
  if (!schemas.has(schema)) {
    schemas.set(schema, queryPostgres(POSTGRES_URL, `create schema ${schema}`));
    onTestFinished(async () => void (await queryPostgres(POSTGRES_URL, `drop schema ${schema} cascade`)));
  }
  await schemas.get(schema);
  const url = new URL(POSTGRES_URL);
  url.searchParams.set('options', `-c search_path=${schema}`);
  return { databaseUrl: url.href, secret: SECRET };
}

/** Runs one statement in the database that stands for a data directory, and resolves to its rows. */
export async function runSql(dataDir, text) {
  if (POSTGRES_URL) return (await queryPostgres((await databaseFor(dataDir)).databaseUrl, text)).rows;
  const database = new DatabaseSync(join(dataDir, 'turnpike.db'), { timeout: 5000 });
  try {
    return text.startsWith('select') ? database.prepare(text).all() : void database.exec(text);
  } finally {
    database.close();
  }
}

/** All that is stored, as texts: the data directory's files, or PostgreSQL's tables. */
export async function storedTexts(dataDir) {
  if (!POSTGRES_URL) return readdirSync(dataDir).map((name) => readFileSync(join(dataDir, name), 'latin1'));
  const tables = await runSql(dataDir, 'select tablename from pg_tables where schemaname = current_schema');
  const texts = [];
  for (const { tablename } of tables) {
    const rows = await runSql(dataDir, `select * from ${tablename}`);
    texts.push(rows.flatMap(Object.values).join());
  }
  return texts;
}
