import type { Article, ArticleSummary, NewArticle, SearchResult } from '../../tools/knowledge/article.ts';
import { type Send, segment } from './connection.ts';
import { type ListOptions, list } from './list.ts';

/** The articles under a path: those for every tenant, or one tenant's. */
export function knowledgeClient(send: Send, owner: string) {
  const article = (id: string) => `${owner}/knowledge/${segment(id)}`;
  return {
    /** Adds an article, or replaces the one with this id. Its `text` is Markdown. */
    put: (id: string, fields: NewArticle) => send<ArticleSummary>('PUT', article(id), fields),
    get: (id: string) => send<Article>('GET', article(id)),
    list: (query?: ListOptions) => list<ArticleSummary>(send, `${owner}/knowledge`, query),
    delete: (id: string) => send('DELETE', article(id)),
    /** What `search_knowledge` would give the model. */
    search: (query: string, options: { limit?: number } = {}) =>
      send<SearchResult>('POST', `${owner}/knowledge-searches`, { query, ...options }),
  };
}
