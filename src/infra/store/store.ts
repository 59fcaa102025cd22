import type { Kysely } from 'kysely';
import type { Tables } from './tables.ts';

export type Db = Kysely<Tables>;

export interface TransactionOptions {
  /** It is on disk when the transaction resolves. */
  durable?: boolean;
  /** Every write carries its own condition, so it need not run as if alone, which is costly on PostgreSQL. */
  guarded?: boolean;
}

/** Any write survives a crash of the process at once, and a loss of power within a second. */
export interface Store {
  readonly db: Db;
  /** Runs `work` as if no other transaction ran. It may await only its own queries, and may be run again. */
  transaction<T>(work: (db: Db) => Promise<T>, options?: TransactionOptions): Promise<T>;
  close(): Promise<void>;
}
