import { sql } from 'kysely';

/** Every secret here is stored as its hash. */
export interface OAuthTables {
  /** Short-lived, single-use records: pending consents, authorization codes and unspent page tokens. */
  oauth_tickets: { hash: string; body: string; expires_at: number };
  /** One chain of refresh tokens. It lasts as long as its installation. */
  oauth_authorizations: {
    /** The hash of the prefix that all the chain's refresh tokens share. */
    id: string;
    installation_id: string;
    /** The hash of the authorization code that began the chain, if one did. */
    code_hash: string | null;
    refresh_hash: string;
    /** These two are JSON. */
    visitor: string;
    scopes: string;
    refreshed_at: number;
  };
  oauth_access_tokens: { hash: string; authorization_id: string; scopes: string; expires_at: number };
}

export const createOAuth = [
  sql`alter table tenants add column name text`,
  sql`create table oauth_tickets (hash text primary key, body text not null, expires_at bigint not null)`,
  sql`create index oauth_tickets_by_expiry on oauth_tickets (expires_at)`,
  sql`create table oauth_authorizations (
    id text primary key, installation_id text not null, code_hash text unique, refresh_hash text not null,
    visitor text not null, scopes text not null, refreshed_at bigint not null)`,
  sql`create index oauth_authorizations_by_installation on oauth_authorizations (installation_id, refreshed_at)`,
  sql`create table oauth_access_tokens (
    hash text primary key, authorization_id text not null, scopes text not null, expires_at bigint not null)`,
  sql`create index oauth_access_tokens_by_expiry on oauth_access_tokens (expires_at)`,
];
