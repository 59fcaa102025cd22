import { sql } from 'kysely';

export interface AppTables {
  apps: {
    client_id: string;
    /** The prefix of the app's tools. A deleted app keeps its row, so that no other app inherits its rules. */
    slug: string;
    name: string;
    status: 'draft' | 'in_review' | 'published' | 'suspended' | 'deleted';
    secret_hash: string;
    /** The hash of the previous secret, kept only to tell its sender that it was replaced. */
    replaced_secret_hash: string | null;
    /** Encrypted. */
    webhook_secret: string;
    developer_id: string | null;
    test_tenant_id: string | null;
    review_summary: string | null;
    status_reason: string | null;
    /** These three are JSON. */
    listing: string;
    redirect_uris: string;
    scopes: string;
    /** The URLs of each environment, as JSON. */
    production: string;
    development: string;
    created_at: number;
    updated_at: number;
  };
  installations: {
    id: string;
    tenant_id: string;
    client_id: string;
    env: 'production' | 'development';
    /** What the tenant has agreed to, as JSON. */
    scopes: string;
    created_at: number;
  };
  signing_keys: {
    kid: string;
    public_jwk: string;
    /** Encrypted. */
    private_jwk: string;
    /** The key signs from this time until the next key's. */
    signs_from: number;
    created_at: number;
  };
  app_findings: {
    /** A digest of app, environment, tool and reason. */
    id: string;
    client_id: string;
    body: string;
    seen_at: number;
  };
}

export const createApps = [
  sql`create table apps (
    client_id text primary key, slug text not null unique, name text not null, status text not null,
    secret_hash text not null, production text not null, development text not null,
    replaced_secret_hash text, webhook_secret text not null, developer_id text, test_tenant_id text,
    listing text not null, redirect_uris text not null, scopes text not null,
    created_at bigint not null, updated_at bigint not null)`,
  sql`create index apps_by_developer on apps (developer_id, client_id)`,
  sql`create table installations (
    id text primary key, tenant_id text not null, client_id text not null, env text not null,
    scopes text not null, created_at bigint not null, unique (tenant_id, client_id))`,
  sql`create index installations_by_app on installations (client_id, id)`,
  sql`create table signing_keys (
    kid text primary key, public_jwk text not null, private_jwk text not null,
    signs_from bigint not null unique, created_at bigint not null)`,
  sql`create table app_findings (
    id text primary key, client_id text not null, body text not null, seen_at bigint not null)`,
  sql`create index app_findings_by_app on app_findings (client_id, seen_at)`,
];
