import { z } from 'zod';
import { type PageQuery, readPage } from '../../infra/store/paging.ts';
import type { Store } from '../../infra/store/store.ts';
import type { Page } from '../../protocol/page.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { newId } from '../../util/ids.ts';
import { cut } from '../../util/text.ts';
import { rfc3339 } from '../../util/time.ts';
import { identifier, orAbsent, parseOrRefuse } from '../../util/validation.ts';

const EXCERPT_CHARS = 4000;

/** A report is worth keeping even if what it points at is no id. */
const reference = orAbsent(identifier(512)).catch(undefined);

const filedSchema = z.object({
  reason: z.string().trim().min(1).max(80),
  excerpt: z
    .string()
    .nullish()
    .transform((text) => cut(text ?? '', EXCERPT_CHARS)),
  chatId: reference,
  messageId: reference,
});

export const contentReportSchema = z.object({
  id: z.string(),
  visitor_id: z.string(),
  chat_id: z.string().nullable(),
  message_id: z.string().nullable(),
  reason: z.string(),
  excerpt: z.string(),
  created_at: z.iso.datetime(),
});

export type ContentReport = z.output<typeof contentReportSchema>;

export async function fileContentReport(store: Store, visitor: VisitorRef, report: unknown): Promise<void> {
  const { chatId, messageId, ...said } = parseOrRefuse(filedSchema, report, 'invalid_report');
  const body = JSON.stringify({ chat_id: chatId, message_id: messageId, ...said });
  await store.db
    .insertInto('content_reports')
    .values({ id: newId('report'), tenant_id: visitor.tenantId, visitor_id: visitor.id, body, created_at: Date.now() })
    .execute();
}

/** Newest first. */
export function listContentReports(store: Store, tenantId: string, page: PageQuery): Promise<Page<ContentReport>> {
  const query = store.db.selectFrom('content_reports').selectAll().where('tenant_id', '=', tenantId);
  return readPage(query, 'id', page, ({ id, visitor_id, body, created_at }) => ({
    id,
    visitor_id,
    chat_id: null,
    message_id: null,
    ...JSON.parse(body),
    created_at: rfc3339(created_at),
  }));
}
