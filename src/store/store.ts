import type { Kysely } from 'kysely';
import type { Tables } from './tables.ts';

export type Db = Kysely<Tables>;

/** Any write survives a crash of the process at once, and a loss of power within a second. */
export interface Store {
  readonly db: Db;
  /** `work` may await only its own queries. A `durable` transaction is on disk when this resolves. */
  transaction<T>(work: (db: Db) => Promise<T>, options?: { durable?: boolean }): Promise<T>;
  close(): Promise<void>;
}
