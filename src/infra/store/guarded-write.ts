import { CompiledQuery } from 'kysely';
import type { Db, GuardedWrite } from './store.ts';

/** For use inside a transaction. */
export async function writeInOrder<Row>(db: Db, { guard, writes = [] }: GuardedWrite<Row>): Promise<Row | undefined> {
  const [row] = (await db.executeQuery(guard)).rows;
  if (row) for (const write of writes) await db.executeQuery(write);
  return row;
}

const DIVISION_BY_ZERO = '22012';

/**
 * The same as one PostgreSQL statement, which needs no `begin` or `commit`: one round trip in place of four or more.
 * PostgreSQL runs the writes after the main query, which fails on purpose if the guard returned no row.
 */
export async function writeAtOnce<Row>(db: Db, { guard, writes = [] }: GuardedWrite<Row>): Promise<Row | undefined> {
  if (writes.length === 0) return writeInOrder(db, { guard });
  let text = `with guard as (${guard.sql})`;
  const values = [...guard.parameters];
  for (const [index, { sql, parameters }] of writes.entries()) {
    text += `, write${index} as (${sql.replace(/\$(\d+)/g, (_, place) => `$${Number(place) + values.length}`)})`;
    values.push(...parameters);
  }
  text += ' select 1 / count(*) as passed, json_agg(guard) -> 0 as returned from guard';
  try {
    return (await db.executeQuery<{ returned: Row }>(CompiledQuery.raw(text, values))).rows[0]?.returned;
  } catch (error) {
    if (Object((error as Error).cause).code === DIVISION_BY_ZERO) return undefined;
    throw error;
  }
}
