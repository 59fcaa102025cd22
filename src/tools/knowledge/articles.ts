import { type PageQuery, readPage } from '../../infra/store/paging.ts';
import type { Db, Store } from '../../infra/store/store.ts';
import type { Page } from '../../protocol/page.ts';
import { notFound } from '../../util/errors.ts';
import { newId } from '../../util/ids.ts';
import { rfc3339 } from '../../util/time.ts';
import { type Article, type ArticleSummary, digestOf, type NewArticle } from './article.ts';
import { passagesOf } from './passages.ts';

const INSERT_ROWS = 50;
const SUMMARY = ['id', 'title', 'url', 'digest', 'passages', 'updated_at'] as const;

const articlesOf = (db: Db, tenantId: string) => db.selectFrom('knowledge_articles').where('tenant_id', '=', tenantId);

const shown = <Row extends { updated_at: number }>(row: Row) => ({ ...row, updated_at: rfc3339(row.updated_at) });

export function listArticles(db: Db, tenantId: string, page: PageQuery): Promise<Page<ArticleSummary>> {
  return readPage(articlesOf(db, tenantId).select(SUMMARY), 'id', page, shown, 'asc');
}

export async function readArticle(db: Db, tenantId: string, id: string): Promise<Article> {
  const row = await articlesOf(db, tenantId)
    .select([...SUMMARY, 'text'])
    .where('id', '=', id)
    .executeTakeFirst();
  if (!row) throw notFound('article');
  return shown(row);
}

/** Moves the tenant's revision on, and removes the article. Writing the revision first makes its writers take turns. */
async function remove(db: Db, tenant_id: string, id: string): Promise<boolean> {
  const revision = newId('rev');
  await db
    .insertInto('knowledge_revisions')
    .values({ tenant_id, revision })
    .onConflict((conflict) => conflict.column('tenant_id').doUpdateSet({ revision }))
    .execute();
  const { numDeletedRows } = await db
    .deleteFrom('knowledge_articles')
    .where((where) => where.and({ tenant_id, id }))
    .executeTakeFirstOrThrow();
  return numDeletedRows > 0;
}

const IN_TURNS = { durable: true, guarded: true };

export async function putArticle(
  store: Store,
  tenantId: string,
  id: string,
  article: NewArticle,
): Promise<ArticleSummary> {
  const digest = digestOf(article);
  const same = await articlesOf(store.db, tenantId)
    .select(SUMMARY)
    .where((where) => where.and({ id, digest }))
    .executeTakeFirst();
  if (same) return shown(same);

  const key = newId('art');
  const rows = passagesOf(tenantId, id, article).map((passage, at) => ({
    ...passage,
    id: `${key}_${String(at).padStart(4, '0')}`,
    article_key: key,
  }));
  const { title, url = null, text } = article;
  const summary = { id, title, url, digest, passages: rows.length, updated_at: Date.now() };
  await store.transaction(async (db) => {
    await remove(db, tenantId, id);
    await db
      .insertInto('knowledge_articles')
      .values({ ...summary, key, tenant_id: tenantId, text })
      .execute();
    for (let start = 0; start < rows.length; start += INSERT_ROWS) {
      await db
        .insertInto('knowledge_passages')
        .values(rows.slice(start, start + INSERT_ROWS))
        .execute();
    }
  }, IN_TURNS);
  return shown(summary);
}

export async function deleteArticle(store: Store, tenantId: string, id: string): Promise<void> {
  await store.transaction(async (db) => {
    if (!(await remove(db, tenantId, id))) throw notFound('article');
  }, IN_TURNS);
}
