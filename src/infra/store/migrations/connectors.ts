import { sql } from 'kysely';

export interface ConnectorTables {
  /** The connectors that were added while running. Those in the configuration are not stored. */
  connectors: {
    /** Empty for the operator's. Any other is a custom connector of that tenant. */
    tenant_id: string;
    id: string;
    body: string;
    /** Encrypted. */
    client_secret: string | null;
    created_at: number;
  };
  /** Which issuer a connector's client id belongs to, and the client if Turnpike registered it there. */
  connector_clients: {
    tenant_id: string;
    connector_id: string;
    /** A digest of what the row depends on. Once that changes, the row is replaced. */
    binding: string;
    issuer: string;
    /** Encrypted. */
    client: string | null;
    created_at: number;
  };
  /** One visitor's account at one connector. */
  connections: {
    id: string;
    tenant_id: string;
    visitor_id: string;
    connector_id: string;
    /** The server that the credentials are for. They are sent to no other. */
    url: string;
    /** Encrypted. */
    credentials: string;
    /** Counts changes of the credentials, so that a late writer cannot undo a newer one. */
    version: number;
    /** The process that is refreshing the tokens has them to itself until then. */
    refreshing_until: number;
    /** Why the visitor has to sign in again. */
    reconnect: 'expired' | 'more_access' | null;
    /** The server's `WWW-Authenticate` header at that time. Encrypted, since it may repeat the token. */
    challenge: string | null;
    signed_in_at: number;
  };
}

export const createConnectors = [
  sql`create table connectors (
    tenant_id text not null, id text not null, body text not null, client_secret text, created_at bigint not null,
    primary key (tenant_id, id))`,
  sql`create table connector_clients (
    tenant_id text not null, connector_id text not null, binding text not null, issuer text not null, client text,
    created_at bigint not null, primary key (tenant_id, connector_id))`,
  sql`create table connections (
    id text primary key, tenant_id text not null, visitor_id text not null, connector_id text not null,
    url text not null, credentials text not null, version integer not null, refreshing_until bigint not null,
    reconnect text, challenge text, signed_in_at bigint not null)`,
  sql`create unique index connections_by_visitor on connections (tenant_id, visitor_id, connector_id)`,
  sql`create index connections_by_connector on connections (connector_id, id)`,
];
