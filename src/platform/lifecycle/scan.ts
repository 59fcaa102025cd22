import { setImmediate as otherWork } from 'node:timers/promises';
import { type Kysely, sql } from 'kysely';
import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import { groupBy } from '../../util/group.ts';

export type Table = keyof Tables;
export type Column<T extends Table> = keyof Tables[T] & string;

type AnyRow = Record<string, unknown>;

/** Kysely cannot follow a table that is a type parameter. */
export const untyped = (db: Db) => db as unknown as Kysely<Record<string, AnyRow>>;

const PAGE_ROWS = 100;
/** For the tables whose rows can be megabytes. */
const SMALL_PAGES: Record<string, number> = {
  images: 2,
  documents: 5,
  document_parts: 4,
  entries: 20,
  knowledge_articles: 5,
};

export const pageRowsOf = (table: string): number => SMALL_PAGES[table] ?? PAGE_ROWS;

/** Which rows of a table to read. An index should cover `where` and then `key`. */
export interface Scan<T extends Table> {
  /** Unique, together. */
  key: readonly Column<T>[];
  where?: Partial<Tables[T]>;
  /** Ends the scan at this value of the key's first column. */
  before?: string;
  /** The default is all of them. */
  columns?: readonly Column<T>[];
  /** For a scan that reads only a few small columns. */
  pageRows?: number;
  /** A filter for what no index covers. It runs in JavaScript, so that no single query reads a whole table. */
  only?(row: Tables[T]): boolean;
}

/** Reads rows a page at a time, holding no lock in between. A page can be empty, and rows may be deleted as it goes. */
export async function* scan<T extends Table>(db: Db, table: T, how: Scan<T>): AsyncGenerator<Tables[T][]> {
  const { key, where = {}, before, columns, only = () => true } = how;
  const order = key.filter((column) => !(column in where));
  const position = sql`(${sql.join(order.map(sql.ref))})`;
  const size = how.pageRows ?? pageRowsOf(table);
  const all = untyped(db).selectFrom(table as string);
  let first = (columns ? all.select([...key, ...columns]) : all.selectAll()).where((row) => row.and(where)).limit(size);
  for (const column of order) first = first.orderBy(sql.ref(column));
  if (before !== undefined) first = first.where(sql.ref(key[0] as string), '<', before);

  for (let query = first; ; await otherWork()) {
    const rows = (await query.execute()) as Tables[T][];
    yield rows.filter(only);
    const last = rows[size - 1];
    if (!last) return;
    query = first.where(position, '>', sql`(${sql.join(order.map((column) => last[column]))})`);
  }
}

/** Rows that differ only in the key's last column go together. Given an OR of whole keys, SQLite reads far more. */
export async function deleteRows<T extends Table>(
  db: Db,
  table: T,
  key: readonly Column<T>[],
  rows: readonly Tables[T][],
): Promise<void> {
  const [leading, last] = [key.slice(0, -1), key.at(-1) as Column<T>];
  const groupOf = (row: Tables[T]) =>
    JSON.stringify(Object.fromEntries(leading.map((column) => [column, row[column]])));
  for (const [group, members] of groupBy(rows, groupOf)) {
    const values = members.map((row) => row[last]);
    await untyped(db)
      .deleteFrom(table as string)
      .where((row) => row.and(JSON.parse(group) as AnyRow))
      .where(sql.ref(last), 'in', values)
      .execute();
  }
}
