import { z } from 'zod';
import { pageQuerySchema, pageSchema } from '../../../infra/store/paging.ts';
import { ensureTenant } from '../../../platform/identity/tenants.ts';
import {
  articleIdSchema,
  articleSchema,
  articleSummarySchema,
  EVERY_TENANT,
  newArticleSchema,
  searchRequestSchema,
  searchResultSchema,
} from '../../../tools/knowledge/article.ts';
import { deleteArticle, listArticles, putArticle, readArticle } from '../../../tools/knowledge/articles.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, noContent, noContentAfter, operation } from '../app.ts';
import { TENANT, tenantParams } from './params.ts';

type Owner = z.ZodObject<{ tenant: z.ZodOptional<z.ZodString> }>;

export function knowledgeRoutes(app: App, runtime: Runtime): void {
  articleRoutes(app, runtime, '/api/v1', z.object({}) as Owner, 'for every tenant');
  articleRoutes(app, runtime, TENANT, tenantParams as unknown as Owner, 'for one tenant');
}

function articleRoutes(app: App, { store, knowledge }: Runtime, prefix: string, owner: Owner, whose: string): void {
  const path = `${prefix}/knowledge/:id`;
  const params = owner.extend({ id: articleIdSchema });

  app.get(
    `${prefix}/knowledge`,
    operation(
      `List the articles ${whose}`,
      { params: owner, querystring: pageQuerySchema },
      { 200: pageSchema(articleSummarySchema) },
    ),
    ({ params: { tenant = EVERY_TENANT }, query }) => listArticles(store.db, tenant, query),
  );

  app.get(
    path,
    operation(`Read an article ${whose}`, { params }, { 200: articleSchema }),
    ({ params: { tenant = EVERY_TENANT, id } }) => readArticle(store.db, tenant, id),
  );

  app.put(
    path,
    operation(`Add or replace an article ${whose}`, { params, body: newArticleSchema }, { 200: articleSummarySchema }),
    async ({ params: { tenant = EVERY_TENANT, id }, body }) => {
      const article = await putArticle(store, tenant, id, body);
      if (tenant !== EVERY_TENANT) await ensureTenant(store.db, tenant);
      knowledge.warm(tenant);
      return article;
    },
  );

  app.delete(
    path,
    operation(`Delete an article ${whose}`, { params }, noContent),
    ({ params: { tenant = EVERY_TENANT, id } }, reply) => noContentAfter(reply, deleteArticle(store, tenant, id)),
  );

  app.post(
    `${prefix}/knowledge-searches`,
    operation(
      `Search as the assistant would ${whose}`,
      { params: owner, body: searchRequestSchema },
      { 200: searchResultSchema },
    ),
    ({ params: { tenant = EVERY_TENANT }, body }) => knowledge.search(tenant, body),
  );
}
