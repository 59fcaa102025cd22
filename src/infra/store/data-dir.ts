import { existsSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';
import { TurnpikeError } from '../../util/errors.ts';
import { sqliteCode } from './failures.ts';

/** Gives a process that was killed a moment ago time to lose its lock. */
const LOCK_WAIT_MS = 2000;

const locks = new Map<string, { database: DatabaseSyncInstance; holders: number }>();

/**
 * Keeps other processes out of a data directory until the returned function is called. SQLite waits for another
 * process's write without yielding, which would stall every stream. Runtimes in one process share the lock.
 */
export function lockDataDir(dataDir: string): () => void {
  const path = join(realpathSync.native(dataDir), 'turnpike.lock');
  const lock = locks.get(path) ?? { database: lockFile(path, dataDir), holders: 0 };
  locks.set(path, lock);
  lock.holders += 1;
  return () => {
    lock.holders -= 1;
    if (lock.holders > 0) return;
    locks.delete(path);
    lock.database.close();
  };
}

/** Node has no file locks. An open transaction on an empty database is one, and the system frees it at a kill. */
function lockFile(path: string, dataDir: string): DatabaseSyncInstance {
  if (!existsSync(path)) writeFileSync(path, '', { flag: 'a', mode: 0o600 });
  const database = new DatabaseSync(path, { timeout: LOCK_WAIT_MS });
  try {
    database.exec('pragma journal_mode = memory; begin immediate');
    return database;
  } catch (error) {
    database.close();
    const code = sqliteCode(error);
    if (code === 'SQLITE_NOTADB') {
      throw new TurnpikeError('invalid_setting', `${path}: it should be empty. Delete it; it holds no data.`);
    }
    if (code !== 'SQLITE_BUSY') throw error;
    throw new TurnpikeError(
      'invalid_setting',
      `TURNPIKE_DATA_DIR: ${dataDir} is in use by another Turnpike process, and SQLite serves only one. ` +
        'Stop that one and wait for it to exit, or name another directory. To run several on the same data, set TURNPIKE_DATABASE_URL.',
    );
  }
}

const movedNote = (dataDir: string) => join(dataDir, 'moved-to-postgres');

export function markMoved(dataDir: string): void {
  writeFileSync(movedNote(dataDir), `${new Date().toISOString()}\n`, { mode: 0o600, flush: true });
}

/** After `copy-db` the SQLite file is stale: a server could repeat a write, and a backup would miss newer data. */
export function refuseIfMoved(dataDir: string): void {
  if (!existsSync(movedNote(dataDir))) return;
  throw new TurnpikeError(
    'invalid_setting',
    `TURNPIKE_DATABASE_URL: it is not set, but the data in ${dataDir} has been moved to PostgreSQL. ` +
      `Set it or, to go back to SQLite as it was then, delete ${movedNote(dataDir)}.`,
  );
}
