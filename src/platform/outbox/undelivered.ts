import { z } from 'zod';
import { type PageQuery, readPage } from '../../infra/store/paging.ts';
import type { Db } from '../../infra/store/store.ts';
import type { Page } from '../../protocol/page.ts';
import { notFound } from '../../util/errors.ts';
import { rfc3339 } from '../../util/time.ts';
import { NO_TENANT } from './outbox.ts';

export const undeliveredSchema = z.object({
  id: z.string(),
  tenant_id: z.string(),
  recipient: z.string(),
  body: z.record(z.string(), z.unknown()),
  attempts: z.int(),
  next_attempt_at: z.iso.datetime().nullable().describe('Null once it has been given up.'),
  last_error: z.string().nullable(),
  created_at: z.iso.datetime(),
});

export type Undelivered = z.output<typeof undeliveredSchema>;

export function listUndelivered(db: Db, page: PageQuery): Promise<Page<Undelivered>> {
  return readPage(db.selectFrom('outbox').selectAll().where('tenant_id', '!=', NO_TENANT), 'id', page, (row) => ({
    ...row,
    body: JSON.parse(row.body),
    next_attempt_at: rfc3339(row.next_attempt_at),
    created_at: rfc3339(row.created_at),
  }));
}

/** Starts a message's attempts over. */
export async function redeliver(db: Db, id: string): Promise<void> {
  await db
    .updateTable('outbox')
    .set({ attempts: 0, next_attempt_at: Date.now() })
    .where('id', '=', id)
    .returning('id')
    .executeTakeFirstOrThrow(() => notFound('undelivered webhook'));
}
