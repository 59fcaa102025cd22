import { statSync } from 'node:fs';
import { sql } from 'kysely';
import type { Db } from './store.ts';

/** Names the file itself. A copy has another name, and a file that is renamed keeps its own. */
export function fileIdentity(path: string): string {
  const { ino, birthtimeNs } = statSync(path, { bigint: true });
  return `sqlite ${ino} ${birthtimeNs}`;
}

/** A database that has been served from has a write-ahead log. A backup, by any version of Turnpike, has none. */
export async function isBackup(db: Db): Promise<boolean> {
  const { rows } = await sql`
    select 1 from pragma_journal_mode, pragma_page_count where journal_mode != 'wal' and page_count > 0`.execute(db);
  return rows.length > 0;
}
