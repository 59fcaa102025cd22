import { randomBytes } from 'node:crypto';
import { existsSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';
import { refuseIfMoved } from '../../infra/store/data-dir.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { existingDatabase, explained } from './sqlite-file.ts';

/** Writes the database as it is at one moment to a new file, and returns its size. It only reads, so a server can go on. */
export function backUp(dataDir: string, file: string): number {
  const source = existingDatabase(dataDir);
  refuseIfMoved(dataDir);
  // A missing folder is not created, since it may stand for a disk that is not mounted.
  if (!existsSync(dirname(file))) {
    throw new TurnpikeError('invalid_request', `There is no folder ${resolve(dirname(file))}. Make it first.`);
  }
  if (existsSync(file)) {
    throw new TurnpikeError('invalid_request', `${file} exists already. Name a new file: a backup replaces nothing.`);
  }
  // Only a finished and checked file gets the name.
  const draft = `${file}.${randomBytes(6).toString('hex')}.partial`;
  try {
    writeSnapshot(source, draft);
    renameSync(draft, file);
    return statSync(file).size;
  } catch (error) {
    if (existsSync(draft)) rmSync(draft);
    throw explained(`No backup was written to ${file}`, error);
  }
}

/** Writes a checked copy that only its owner can read. It has no write-ahead log, by which a server knows a backup. */
export function writeSnapshot(source: string, copy: string): void {
  writeFileSync(copy, '', { mode: 0o600 });
  withDatabase(source, (database) => {
    const ours = database.prepare("select 1 from sqlite_master where name = 'schema_version'").get();
    if (!ours) throw new Error("it holds none of Turnpike's data");
    database.prepare('vacuum into ?').run(copy);
  });
  const verdict = withDatabase(copy, (database) => database.prepare('pragma quick_check(1)').get().quick_check);
  if (verdict !== 'ok') throw new Error(`the copy is damaged (${verdict})`);
  // SQLite does not promise to flush what `vacuum into` writes.
  writeFileSync(copy, '', { flag: 'a', flush: true });
}

function withDatabase<T>(path: string, work: (database: DatabaseSyncInstance) => T): T {
  const database = new DatabaseSync(path, { timeout: 5000 });
  try {
    return work(database);
  } finally {
    database.close();
  }
}
