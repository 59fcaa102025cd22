import { sql } from 'kysely';

/** An empty `tenant_id` stands for every tenant. */
export interface KnowledgeTables {
  knowledge_articles: {
    /** New with each change, so that an index can tell what it lacks. */
    key: string;
    tenant_id: string;
    id: string;
    title: string;
    url: string | null;
    digest: string;
    passages: number;
    updated_at: number;
    text: string;
  };
  knowledge_passages: {
    id: string;
    article_key: string;
    ref: string;
    title: string;
    url: string | null;
    text: string;
    /** What made `vector`, which is a byte for each dimension, in base64. */
    embedded_by: string | null;
    vector: string | null;
  };
  /** Changes with any of the tenant's articles, so that a search learns from one row whether its index is current. */
  knowledge_revisions: { tenant_id: string; revision: string };
}

export const createKnowledge = [
  sql`create table knowledge_articles (
    key text primary key, tenant_id text not null, id text not null, title text not null, url text,
    digest text not null, passages integer not null, updated_at bigint not null, text text not null,
    unique (tenant_id, id))`,
  sql`create index knowledge_articles_by_tenant on knowledge_articles (tenant_id, key, passages)`,
  sql`create table knowledge_passages (
    id text primary key, article_key text not null references knowledge_articles (key) on delete cascade,
    ref text not null, title text not null, url text, text text not null, embedded_by text, vector text)`,
  sql`create index knowledge_passages_by_article on knowledge_passages (article_key)`,
  sql`create table knowledge_revisions (tenant_id text primary key, revision text not null)`,
];
