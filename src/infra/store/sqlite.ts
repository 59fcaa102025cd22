import { existsSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { Kysely, SqliteDialect, sql } from 'kysely';
import { TurnpikeError } from '../../util/errors.ts';
import type { Log } from '../log.ts';
import { GroupCommit } from './group-commit.ts';
import { writeInOrder } from './guarded-write.ts';
import { migrate } from './migrate.ts';
import { markRestored } from './origin.ts';
import { Scrubber } from './scrubber.ts';
import { connectSqlite } from './sqlite-connection.ts';
import { fileIdentity, isBackup } from './sqlite-origin.ts';
import type { Db, Store } from './store.ts';
import type { Tables } from './tables.ts';

const FLUSH_INTERVAL_MS = 500;
/** Deletions of what people wrote. Other rows come and go all the time, and hold at most a copy of these. */
const DELETES_TEXT = /^delete from "(chats|audit|tasks|task_runs|content_reports)"/;

async function prepareFile(db: Db, scrubber: Scrubber): Promise<void> {
  // The mark is stored first, since a backup stops looking like one when it gets a write-ahead log.
  if (await isBackup(db)) await db.transaction().execute((inside) => migrate(inside).then(() => markRestored(inside)));
  await sql`pragma journal_mode = wal`.execute(db);
  await scrubber.atStart();
  await db.transaction().execute(migrate);
}

/**
 * Commits append to the write-ahead log without waiting for the disk. Flushing that file here, off the event loop,
 * puts a durable commit on disk before its caller goes on, and does not hold up every stream while the disk works.
 */
export async function openSqlite(dataDir: string, log: Log): Promise<Store> {
  const path = join(dataDir, 'turnpike.db');
  // SQLite gives its other files the mode of this one.
  if (!existsSync(path)) writeFileSync(path, '', { flag: 'a', mode: 0o600 });

  let unflushed = false;
  const database = connectSqlite(path, (statement) => {
    unflushed = true;
    if (DELETES_TEXT.test(statement)) scrubber.noteDeletion();
  });
  const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database }) });
  const scrubber = new Scrubber(db, log);
  await prepareFile(db, scrubber).catch(async (error) => {
    await db.destroy();
    throw error;
  });
  const origin = { id: fileIdentity(path), looksCopied: false };
  const writeAheadLog = await open(`${path}-wal`, 'r+');

  async function flush(): Promise<void> {
    unflushed = false;
    await writeAheadLog.datasync().catch((cause) => {
      throw new TurnpikeError('store_unavailable', 'The database could not be written to disk.', { cause });
    });
  }
  const flusher = setInterval(() => {
    if (unflushed) flush().catch((err) => log.error({ err }, 'flush failed'));
    void scrubber.scrubIfDue();
  }, FLUSH_INTERVAL_MS).unref();

  const commits = new GroupCommit(db);
  const transaction: Store['transaction'] = async (work, options) => {
    const result = await commits.run(work);
    if (options?.durable) await flush();
    return result;
  };
  return {
    db,
    transaction,
    writeGuarded: (write, options) => transaction((inside) => writeInOrder(inside, write), options),
    origin: async () => origin,
    scrub: () => scrubber.scrub(),
    async close() {
      clearInterval(flusher);
      // Waits for the transactions that have been asked for already.
      await commits.run(async () => {}).catch(() => {});
      await scrubber.scrubIfDue({ evenIfResting: true });
      await flush();
      await writeAheadLog.close();
      await db.destroy();
    },
  };
}
