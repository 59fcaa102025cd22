import { sql } from 'kysely';

export interface ContinuityTables {
  /** One row, by which a process notices that the data or the clock has gone back. */
  continuity: {
    /** The `Origin` at which the data was last served. Null until a process has recorded one. */
    origin: string | null;
    /** When the latest restore was noticed. */
    restored_at: number;
    /** A recent reading of the clock. Null until a process has recorded one. */
    clock_at: number | null;
  };
  /** The processes that serve from PostgreSQL, and the issuer that each signs as. */
  replicas: { id: string; public_url: string; configured: number; held_until: number };
}

export const createContinuity = [
  sql`create table continuity (id integer primary key, origin text, restored_at bigint not null, clock_at bigint)`,
  sql`insert into continuity (id, restored_at) values (1, 0)`,
  sql`create table replicas (
    id text primary key, public_url text not null, configured integer not null, held_until bigint not null)`,
];
