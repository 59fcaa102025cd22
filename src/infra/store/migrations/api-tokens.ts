import { sql } from 'kysely';

export const addApiTokens = [
  sql`alter table visitors add column api_token text`,
  sql`alter table visitors add column api_token_expires_at bigint`,
];
