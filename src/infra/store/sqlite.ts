import { existsSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { Kysely, SqliteDialect } from 'kysely';
import { TurnpikeError } from '../../util/errors.ts';
import type { Log } from '../log.ts';
import { GroupCommit } from './group-commit.ts';
import { migrate } from './migrate.ts';
import { connectSqlite } from './sqlite-connection.ts';
import type { Store } from './store.ts';
import type { Tables } from './tables.ts';

const FLUSH_INTERVAL_MS = 500;

/**
 * Commits append to the write-ahead log without waiting for the disk. Flushing that file here, off the event loop,
 * puts a durable commit on disk before its caller goes on, and does not hold up every stream while the disk works.
 */
export async function openSqlite(dataDir: string, log: Log): Promise<Store> {
  const path = join(dataDir, 'turnpike.db');
  // SQLite gives its other files the mode of this one.
  if (!existsSync(path)) writeFileSync(path, '', { flag: 'a', mode: 0o600 });

  let unflushed = false;
  const database = connectSqlite(path, () => {
    unflushed = true;
  });
  const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database }) });
  await db
    .transaction()
    .execute(migrate)
    .catch(async (error) => {
      await db.destroy();
      throw error;
    });
  const writeAheadLog = await open(`${path}-wal`, 'r+');

  async function flush(): Promise<void> {
    unflushed = false;
    await writeAheadLog.datasync().catch((cause) => {
      throw new TurnpikeError('store_unavailable', 'The database could not be written to disk.', { cause });
    });
  }
  const flusher = setInterval(() => {
    if (unflushed) flush().catch((err) => log.error({ err }, 'flush failed'));
  }, FLUSH_INTERVAL_MS).unref();

  const commits = new GroupCommit(db);
  return {
    db,
    async transaction(work, options) {
      const result = await commits.run(work);
      if (options?.durable) await flush();
      return result;
    },
    async close() {
      clearInterval(flusher);
      // Waits for the transactions that have been asked for already.
      await commits.run(async () => {}).catch(() => {});
      await flush();
      await writeAheadLog.close();
      await db.destroy();
    },
  };
}
