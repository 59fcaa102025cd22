import { sql } from 'kysely';

export const addNotes = [sql`alter table visitors add column notes text`];
