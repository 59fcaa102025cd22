import { sql } from 'kysely';

export const createChats = [
  sql`create table deployment (id integer primary key, writes_paused integer not null)`,
  sql`insert into deployment values (1, 0)`,
  sql`create table tenants (
    id text primary key, instructions text, suspended integer not null, writes_paused integer not null)`,
  sql`create table visitors (
    tenant_id text not null, id text not null, claims text not null, minted_at bigint not null,
    epoch integer not null, host_server text, host_server_expires_at bigint,
    primary key (tenant_id, id))`,
  sql`create table chats (
    key text primary key, tenant_id text not null, visitor_id text not null, id text not null,
    title text not null, preview text not null, tokens_used bigint not null, version integer not null,
    channel text not null default 'chat', memory text not null, holder text, held_until bigint not null,
    created_at bigint not null, updated_at bigint not null,
    unique (tenant_id, visitor_id, id))`,
  sql`create table entries (
    chat_key text not null, seq integer not null, user_message_id text, body text not null,
    primary key (chat_key, seq))`,
  sql`create index entries_by_user_message on entries (chat_key, user_message_id) where user_message_id is not null`,
  sql`create table grants (
    id text primary key, tenant_id text not null, holder text not null, source_id text not null, tool text not null,
    binding text not null, given_by text not null, label text not null, created_at bigint not null,
    unique (tenant_id, holder, source_id, tool))`,
  sql`create index grants_by_giver on grants (tenant_id, given_by)`,
  sql`create table audit (
    tenant_id text not null, call_id text not null, visitor_id text not null, chat_id text not null,
    client_id text, outcome text not null, body text not null, created_at bigint not null, updated_at bigint not null,
    primary key (tenant_id, call_id))`,
  sql`create index audit_waiting on audit (tenant_id) where outcome = 'waiting'`,
  sql`create index audit_by_app on audit (client_id, call_id) where client_id is not null`,
  sql`create table content_reports (
    tenant_id text not null, id text not null, visitor_id text not null, body text not null,
    created_at bigint not null, primary key (tenant_id, id))`,
];
