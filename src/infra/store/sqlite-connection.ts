import { DatabaseSync } from '@photostructure/sqlite';
import type { SqliteDatabase, SqliteStatement } from 'kysely';
import { LRUCache } from 'lru-cache';
import { storeUnavailable } from '../../util/errors.ts';

/** Refuses what would not read back as written: the driver stores NaN as NULL and `true` as 1, and cuts text at a NUL. */
function assertBindable(value: unknown): void {
  const bindable = typeof value === 'string' ? !value.includes('\0') : value === null || Number.isFinite(value);
  if (!bindable) throw new TypeError(`A ${typeof value} parameter cannot be stored as it is.`);
}

/** SQLite in the shape that Kysely drives, with each statement prepared once. */
export function connectSqlite(path: string, onWrite: (sql: string) => void): SqliteDatabase {
  const database = new DatabaseSync(path, { timeout: 5000 });
  database.exec('pragma synchronous = normal; pragma secure_delete = on');
  // 16 MB each. Turns write the same pages of the indexes again and again, which a checkpoint copies only once.
  database.exec('pragma cache_size = -16000; pragma wal_autocheckpoint = 4000');

  function prepare(sql: string): SqliteStatement {
    // A deferred transaction fails at once, without waiting, if another process writes first.
    const statement = database.prepare(sql === 'begin' ? 'begin immediate' : sql);
    const writes = !sql.startsWith('select');
    const execute =
      <T>(method: (parameters: readonly unknown[]) => T) =>
      (parameters: readonly unknown[]): T => {
        parameters.forEach(assertBindable);
        if (writes) onWrite(sql);
        try {
          return method(parameters);
        } catch (error) {
          throw storeUnavailable(error);
        }
      };
    return {
      reader: statement.columns().length > 0,
      all: execute((parameters) => statement.all(...parameters)),
      iterate: execute((parameters) => statement.iterate(...parameters)),
      // SQLite rolls back by itself on a full disk, and then refuses a second rollback.
      run: execute((parameters) =>
        sql === 'rollback' && !database.isTransaction
          ? { changes: 0, lastInsertRowid: 0 }
          : statement.run(...parameters),
      ),
    };
  }

  const statements = new LRUCache<string, SqliteStatement>({ max: 500, memoMethod: prepare });
  // Some pragmas take effect when they are prepared, and not when they are run.
  const cached = (sql: string) =>
    statements.get(sql) ?? (sql.startsWith('pragma') ? prepare(sql) : statements.memo(sql));
  return { prepare: cached, close: () => database.close() };
}
