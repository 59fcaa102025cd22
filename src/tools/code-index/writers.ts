import { type Connection, searchable } from './database.ts';
import type { Omission } from './files.ts';
import { passagesOf } from './passages.ts';

export interface FileRow {
  id: number;
  path: string;
  stamp: string;
  /** Of the stored text. Empty for a file that was left out. */
  digest: string;
  omitted: Omission | null;
}

/** The ways to change a file's rows, which keep the three tables in step. */
export function writersOf(database: Connection) {
  const addFile = database.prepare('insert into files values (null, ?, ?, ?, ?)');
  const addPassage = database.prepare('insert into passages values (null, ?, ?, ?, ?, ?)');
  const addWords = database.prepare('insert into words (rowid, path, text) values (?, ?, ?)');
  const setStamp = database.prepare('update files set stamp = ?, omitted = ? where id = ?');
  const removals = [
    'delete from words where rowid in (select id from passages where file_id = ?)',
    'delete from passages where file_id = ?',
    'delete from files where id = ?',
  ].map((sql) => database.prepare(sql));
  return {
    add({ path, stamp, digest, omitted }: Omit<FileRow, 'id'>, whole: string) {
      const fileId = addFile.run(path, stamp, digest, omitted).lastInsertRowid;
      for (const { startLine, endLine, startByte, text } of passagesOf(whole)) {
        const id = addPassage.run(fileId, startLine, endLine, startByte, text).lastInsertRowid;
        addWords.run(id, searchable(path), searchable(text));
      }
    },
    restamp: (id: number, { stamp, omitted }: Omit<FileRow, 'id'>) => setStamp.run(stamp, omitted, id),
    remove(id: number) {
      for (const removal of removals) removal.run(id);
    },
  };
}
