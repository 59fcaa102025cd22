import { sql } from 'kysely';

export interface ConversationTables {
  /** One row for each rated answer. `body` holds the comment and the start of the answer. */
  ratings: {
    chat_key: string;
    message_id: string;
    tenant_id: string;
    rating: 'up' | 'down';
    body: string;
    created_at: number;
  };
}

export const createConversations = [
  sql`alter table chats add column cost_usd double precision`,
  sql`alter table chats add column failed integer not null default 0`,
  sql`create index chats_by_tenant on chats (tenant_id, key)`,
  sql`create index chats_by_visitor on chats (visitor_id, key)`,
  sql`create index chats_failed on chats (key) where failed = 1`,
  sql`create index chats_held on chats (key) where holder is not null`,
  sql`create index chats_by_cost on chats (cost_usd, key) where cost_usd > 0`,
  sql`alter table audit add column tool text`,
  sql`alter table audit add column chat_key text`,
  sql`create index audit_by_tool on audit (tool, chat_key) where tool is not null`,
  sql`create index audit_by_tenant_and_tool on audit (tenant_id, tool, chat_key) where tool is not null`,
  sql`create table ratings (
    chat_key text not null references chats (key) on delete cascade, message_id text not null,
    tenant_id text not null, rating text not null, body text not null, created_at bigint not null,
    primary key (chat_key, message_id))`,
  sql`create index ratings_by_rating on ratings (rating, chat_key)`,
  sql`create index ratings_by_time on ratings (created_at, rating)`,
];
