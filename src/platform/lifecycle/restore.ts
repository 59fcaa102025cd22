import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pino } from 'pino';
import { limitsSchema } from '../../infra/limits.ts';
import { lockDataDir, refuseIfMoved } from '../../infra/store/data-dir.ts';
import { markRestored } from '../../infra/store/origin.ts';
import { keepOutOfGit } from '../../infra/store/secrets.ts';
import { openSqlite } from '../../infra/store/sqlite.ts';
import { durably, type Store } from '../../infra/store/store.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { writeSnapshot } from './backup.ts';
import { existingDatabase, explained } from './sqlite-file.ts';

const SQLITE_FILES = ['turnpike.db', 'turnpike.db-wal', 'turnpike.db-shm'];

/** Makes a backup the data directory's database. Returns the folder to which the one before was moved, if any. */
export function restore(dataDir: string, file: string): string | undefined {
  if (!existsSync(file)) throw new TurnpikeError('invalid_request', `There is no file ${resolve(file)}.`);
  const draft = join(dataDir, 'turnpike.db.restoring');
  let unlock: (() => void) | undefined;
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    unlock = lockDataDir(dataDir);
    refuseIfMoved(dataDir);
    keepOutOfGit(dataDir);
    writeSnapshot(file, draft);
    const present = SQLITE_FILES.filter((name) => existsSync(join(dataDir, name)));
    const replaced = present.length > 0 ? mkdtempSync(join(dataDir, 'turnpike.db.replaced-')) : undefined;
    if (replaced) for (const name of present) renameSync(join(dataDir, name), join(replaced, name));
    renameSync(draft, join(dataDir, 'turnpike.db'));
    return replaced;
  } catch (error) {
    throw explained(`${file} was not restored`, error);
  } finally {
    if (unlock) rmSync(draft, { force: true });
    unlock?.();
  }
}

/** For a disk that was rolled back to a snapshot, which a server cannot tell from a loss of power. */
export async function markRestoredInPlace(dataDir: string, databaseUrl?: string): Promise<void> {
  const log = pino({ level: 'silent' });
  const mark = (store: Store) => durably(store, markRestored).finally(store.close);
  try {
    if (databaseUrl) {
      const { openPostgres } = await import('../../infra/store/postgres.ts');
      return await mark(await openPostgres(databaseUrl, limitsSchema.parse({}).database, log));
    }
    existingDatabase(dataDir);
    refuseIfMoved(dataDir);
    const unlock = lockDataDir(dataDir);
    await openSqlite(dataDir, log).then(mark).finally(unlock);
  } catch (error) {
    throw explained('The data was not marked as restored', error);
  }
}
