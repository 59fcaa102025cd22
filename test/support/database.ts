import { createHash } from 'node:crypto';
import pg from 'pg';
import { onTestFinished } from 'vitest';

/** With this set, every Turnpike that a test starts stores its data there, in place of SQLite. */
export const POSTGRES_URL = process.env.TURNPIKE_TEST_DATABASE_URL;

export async function queryPostgres(url, text, values = []) {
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
  return { databaseUrl: url.href, secret: 'a-secret-for-tests-0123456789abcdef' };
}
