import type { CompiledQuery, Kysely } from 'kysely';
import type { Tables } from './tables.ts';

export type Db = Kysely<Tables>;

export interface TransactionOptions {
  /** The commit is on disk when the transaction resolves. */
  durable?: boolean;
  /** Every write carries its own condition, so serializable isolation, which is costly on PostgreSQL, is not needed. */
  guarded?: boolean;
}

/** `writes` are made only if `guard`, a write of one row, returns that row. No two of them may touch the same row. */
export interface GuardedWrite<Row> {
  guard: CompiledQuery<Row>;
  writes?: readonly CompiledQuery[];
}

/** Where the data lies. If it was last served somewhere else, it is a copy, and may be older than what has happened. */
export interface Origin {
  id: string;
  /** Judges data in which no origin is recorded, such as a dump in format 11. */
  looksCopied: boolean;
}

/** Any write survives a crash of the process at once, and a loss of power within a second. */
export interface Store {
  readonly db: Db;
  /** Runs `work` in a serializable transaction. `work` may await only its own queries, and may be run again. */
  transaction<T>(work: (db: Db) => Promise<T>, options?: TransactionOptions): Promise<T>;
  /**
   * Makes the writes atomically, in few round trips, and resolves to the guard's row. One that timed out may still
   * take effect later, so the guard must refuse it once a newer one has been made.
   */
  writeGuarded<Row>(write: GuardedWrite<Row>, options?: Pick<TransactionOptions, 'durable'>): Promise<Row | undefined>;
  origin(): Promise<Origin>;
  /** Removes what has been deleted from the database's files now, where that is up to Turnpike. */
  scrub(): Promise<void>;
  close(): Promise<void>;
}

/** Runs `work` in a transaction that is on disk when it resolves. */
export function durably<T>(store: Store, work: (db: Db) => Promise<T>): Promise<T> {
  return store.transaction(work, { durable: true });
}
