import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';
import { separateUnspacedLetters, splitCamelCase } from '../search/words.ts';

/** The passages of a file add up to its text, so the server never opens the indexed folder. */
export const SCHEMA = `
  create table if not exists files (
    id integer primary key, path text not null unique, stamp text not null, digest text not null, omitted text
  );
  create table if not exists passages (
    id integer primary key, file_id integer not null, start_line integer not null, end_line integer not null,
    start_byte integer not null, text text not null
  );
  create index if not exists passages_by_file on passages (file_id);
  create virtual table if not exists words using fts5 (
    path, text, content = '', contentless_delete = 1,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
  );
`;

export type Connection = DatabaseSyncInstance;

export const connect = (path: string): Connection => new DatabaseSync(path, { timeout: 2000 });

/** Text as the tokenizer should see it: `refundOrder` is then the same two words as `refund_order`. */
export const searchable = (text: string): string => separateUnspacedLetters(splitCamelCase(text));
