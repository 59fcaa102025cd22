import { lstatSync, mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sqliteCode } from '../../infra/store/failures.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { sha256 } from '../../util/json.ts';
import { VERSION } from '../../util/version.ts';
import { type Connection, connect, SCHEMA } from './database.ts';
import { decode } from './decode.ts';
import { type Omission, readPlainFile } from './files.ts';
import { indexPath } from './location.ts';
import { holdsPrivateKey, MASKING_REVISION, maskSecrets } from './secrets.ts';
import { type Found, walk } from './walk.ts';
import { type FileRow, writersOf } from './writers.ts';

export interface IndexReport {
  added: number;
  changed: number;
  unchanged: number;
  removed: number;
  omissions: Required<Found>[];
}

/** `total` is absent while the files are still being listed. */
export type OnProgress = (done: number, total?: number) => void;

/**
 * Makes the index hold what `folder` holds. It is one transaction, so a running server answers from the old index
 * until the new one is whole, and a run that is cut short changes nothing.
 */
export function updateIndex(folder: string, dataDir: string, onProgress: OnProgress = () => {}): IndexReport {
  const root = rootOf(folder);
  const path = indexPath(dataDir);
  let database: Connection | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const ours = realpathSync.native(dataDir);
    if (ours === root) throw refusal(`${folder} is the data directory, which holds secrets. Name a folder of code.`);
    database = connect(path);
    database.exec(`pragma journal_mode = wal; pragma secure_delete = on; ${SCHEMA} begin immediate`);
    const found: Found[] = [];
    for (const entry of walk(root, ours)) {
      if (entry.path === '')
        throw refusal(`A .gitignore or .turnpikeignore in or above ${folder} is no readable text file.`);
      onProgress(found.push(entry));
    }
    const report = reconcile(database, root, found, onProgress);
    // The words of a deleted passage stay in the full-text index until it is merged.
    if (report.changed + report.removed > 0) database.exec("insert into words (words) values ('optimize')");
    database.exec('commit; pragma wal_checkpoint(truncate)');
    return report;
  } catch (error) {
    if (database?.isTransaction) database.exec('rollback');
    if (error instanceof TurnpikeError) throw error;
    const { message } = error as Error;
    if (sqliteCode(error) === 'SQLITE_BUSY')
      throw refusal(`Another "turnpike index" is writing ${path}. Wait for it to end.`);
    throw refusal(`${path} cannot be written: ${message}. If it is damaged, remove its folder and index again.`);
  } finally {
    database?.close();
  }
}

const refusal = (message: string) => new TurnpikeError('invalid_request', message);

function rootOf(folder: string): string {
  try {
    readdirSync(folder);
    return realpathSync.native(folder);
  } catch (error) {
    throw refusal(`${folder} is not a folder that can be read (${(error as NodeJS.ErrnoException).code}).`);
  }
}

function reconcile(database: Connection, root: string, found: Found[], onProgress: OnProgress): IndexReport {
  const report: IndexReport = { added: 0, changed: 0, unchanged: 0, removed: 0, omissions: [] };
  const rows = database.prepare('select * from files').all() as FileRow[];
  const unseen = new Map(rows.map((row) => [row.path, row]));
  const { add, restamp, remove } = writersOf(database);

  function refresh(path: string, before: FileRow | undefined): Pick<FileRow, 'digest' | 'omitted'> {
    const stamp = stampOf(join(root, path));
    if (before?.stamp === stamp && before.omitted !== 'unreadable') return before;
    const { text = '', omitted = null } = contentOf(root, path);
    const now = { path, stamp, omitted, digest: omitted ? '' : sha256(text) };
    if (before?.digest === now.digest) restamp(before.id, now);
    else {
      if (before) remove(before.id);
      add(now, text);
    }
    return now;
  }

  for (const [done, { path, omitted: unread }] of found.entries()) {
    const before = unseen.get(path);
    const { digest, omitted } = unread ? { digest: '', omitted: unread } : refresh(path, before);
    if (!unread) unseen.delete(path);
    if (omitted) report.omissions.push({ path, omitted });
    if (digest) report[before?.digest === digest ? 'unchanged' : before?.digest ? 'changed' : 'added'] += 1;
    else if (before?.digest && !unread) report.removed += 1;
    onProgress(done + 1, found.length);
  }
  for (const { id, digest } of unseen.values()) {
    remove(id);
    if (digest) report.removed += 1;
  }
  return report;
}

/** Differs whenever the file may have changed. Another version of Turnpike may read or mask it differently. */
function stampOf(file: string): string {
  try {
    const { size, mtimeNs, ctimeNs, ino } = lstatSync(file, { bigint: true });
    return [VERSION, MASKING_REVISION, size, mtimeNs, ctimeNs, ino].join();
  } catch {
    return '';
  }
}

function contentOf(root: string, path: string): { text?: string; omitted?: Omission } {
  const bytes = readPlainFile(join(root, path));
  if (typeof bytes === 'string') return { omitted: bytes };
  const text = decode(bytes);
  if (text === undefined) return { omitted: 'binary' };
  return holdsPrivateKey(text) ? { omitted: 'secret' } : { text: maskSecrets(path, text) };
}
