import { sql } from 'kysely';

export interface DocumentTables {
  documents: {
    key: string;
    tenant_id: string;
    visitor_id: string;
    /** A digest of the content. It is empty until every part is stored. */
    id: string;
    /** Null for an upload that no message has named yet. */
    chat_key: string | null;
    /** A `DocumentContent`. */
    body: string;
    /** Of the body and all parts. */
    bytes: number;
  };
  /** A document's whole text, rows and page pictures, in chunks that are each quick to write and read. */
  document_parts: { document_key: string; part: string; seq: number; data: string };
}

export const createDocuments = [
  sql`create table documents (
    key text primary key, tenant_id text not null, visitor_id text not null, id text not null,
    chat_key text references chats (key) on delete cascade, bytes integer not null, body text not null)`,
  sql`create index documents_by_visitor on documents (tenant_id, visitor_id, key)`,
  sql`create index documents_by_chat on documents (chat_key)`,
  sql`create table document_parts (
    document_key text not null references documents (key) on delete cascade, part text not null,
    seq integer not null, data text not null, primary key (document_key, part, seq))`,
];
