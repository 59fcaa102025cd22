import { sql } from 'kysely';
import type { Log } from '../log.ts';
import type { Db } from './store.ts';

/** A rebuild holds up every request, so a larger file waits for the next start. */
const REBUILD_BYTES = 32 * 1024 * 1024;
/** Scrubs that nobody waits for take at most a hundredth of the time. */
const REST_PER_WORK = 100;
/** Values of the file's `user_version`. Format 11 left deleted text in place, and has 0. */
const [NEEDS_REBUILD, CLEAN] = [0, 1];

/**
 * Removes deleted text from SQLite's files. `secure_delete` overwrites a row as it is deleted, but the write-ahead log
 * keeps older copies of its page, and only a rebuild removes what a row left behind when it moved between pages.
 */
export class Scrubber {
  readonly #db: Db;
  readonly #log: Log;
  #due = false;
  #restsUntil = 0;

  constructor(db: Db, log: Log) {
    this.#db = db;
    this.#log = log;
  }

  noteDeletion(): void {
    this.#due = true;
  }

  /** A disk with no room for the rebuild does not keep the server from starting. */
  async atStart(): Promise<void> {
    const pending = await sql`select 1 from pragma_user_version where user_version = ${NEEDS_REBUILD}`.execute(
      this.#db,
    );
    if (pending.rows.length > 0) await this.#rebuild().catch(this.#logFailure);
    await this.#emptyLog().catch(this.#logFailure);
  }

  async scrubIfDue({ evenIfResting = false } = {}): Promise<void> {
    if (this.#due && (evenIfResting || performance.now() >= this.#restsUntil))
      await this.scrub().catch(this.#logFailure);
  }

  async scrub(): Promise<void> {
    const startedAt = performance.now();
    this.#due = false;
    await sql.raw(`pragma user_version = ${NEEDS_REBUILD}`).execute(this.#db);
    const small = await sql`
      select 1 from pragma_page_count, pragma_page_size where page_count * page_size <= ${REBUILD_BYTES}`.execute(
      this.#db,
    );
    if (small.rows.length > 0) await this.#rebuild().catch(this.#logFailure);
    await this.#emptyLog();
    this.#restsUntil = performance.now() + REST_PER_WORK * (performance.now() - startedAt);
  }

  async #rebuild(): Promise<void> {
    await sql`vacuum`.execute(this.#db);
    await sql.raw(`pragma user_version = ${CLEAN}`).execute(this.#db);
  }

  /** A backup that is under way needs the log. Waiting for it would stall the process, so this is tried again later. */
  #emptyLog(): Promise<void> {
    return this.#db.connection().execute(async (db) => {
      const { rows } = await sql<{ timeout: number }>`pragma busy_timeout`.execute(db);
      await sql.raw('pragma busy_timeout = 0').execute(db);
      const checkpoint = await sql<{ busy: number }>`pragma wal_checkpoint(truncate)`
        .execute(db)
        .finally(() => sql.raw(`pragma busy_timeout = ${rows[0]?.timeout}`).execute(db));
      if (checkpoint.rows[0]?.busy) this.#due = true;
    });
  }

  readonly #logFailure = (err: unknown) => this.#log.error({ err }, 'deleted text could not be removed from the disk');
}
