import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { z } from 'zod';
import { type AuditRecord, auditQuerySchema, listAudit } from '../../agent/chats/audit-list.ts';
import type { PageQuery } from '../../infra/store/paging.ts';
import type { Db } from '../../infra/store/store.ts';
import type { Page } from '../../protocol/page.ts';
import { tenantIdSchema } from '../../protocol/visitor.ts';
import { earliestId } from '../../util/ids.ts';
import { rfc3339 } from '../../util/time.ts';

/** A narrow filter reads many rows, so the scan yields to turns after this many. */
const ROWS_AT_ONCE = 5_000;

export const auditSearchSchema = auditQuerySchema.extend({ tenant_id: tenantIdSchema.optional() });
type AuditSearch = z.output<typeof auditSearchSchema>;

/** A call as its app's developer sees it. Nothing in it tells one customer from another. */
export type AppCall = Pick<AuditRecord, 'id' | 'tool' | 'channel' | 'outcome' | 'duration_ms' | 'created_at'> & {
  test: boolean;
  /** Why it did not succeed. It quotes nothing, since an error may hold a customer's data. */
  reason?: string;
};

const REASONS: Partial<Record<AuditRecord['outcome'], string>> = {
  failed: 'The tool reported an error, or the arguments did not fit its schema.',
  unknown: 'No answer showed whether it had run.',
  denied: 'The person rejected its card.',
  not_run: 'It was never sent: its card expired, the turn was stopped, or the platform refused it.',
};

/** The time at which the next `ROWS_AT_ONCE` rows before `cursor` start. `undefined` if fewer are left. */
async function batchStart(db: Db, { tenant_id, client_id }: AuditSearch, cursor: string) {
  const row = await db
    .selectFrom('audit')
    .select('call_id')
    .where((where) => where.and(tenant_id ? { tenant_id } : { client_id }))
    .where('call_id', '<', cursor)
    .orderBy('call_id', 'desc')
    .limit(1)
    .offset(ROWS_AT_ONCE)
    .executeTakeFirst();
  return row && Number.parseInt(row.call_id.slice('call_'.length, earliestId('call', 0).length), 36);
}

/** Every match, newest first, in batches of up to `limit`. Some batches are empty. */
export async function* scanAudit(db: Db, { until, ...search }: AuditSearch): AsyncGenerator<AuditRecord[]> {
  const earliest = search.since ? Math.max(0, Date.parse(search.since)) : 0;
  const end = earliestId('call', Date.parse(until ?? '5000-01-01'));
  let cursor = search.cursor && search.cursor < end ? search.cursor : end;
  for (;;) {
    const start = Math.max(earliest, (await batchStart(db, search, cursor)) ?? 0);
    const { data, next_cursor } = await listAudit(db, { ...search, cursor, since: rfc3339(start) });
    yield data;
    if (!next_cursor && start === earliest) return;
    cursor = next_cursor ?? earliestId('call', start);
    await yieldToOthers();
  }
}

export async function searchAudit(db: Db, search: AuditSearch): Promise<Page<AuditRecord>> {
  const { limit } = search;
  const found: AuditRecord[] = [];
  for await (const batch of scanAudit(db, { ...search, limit: limit + 1 })) {
    if (found.push(...batch) > limit) return { data: found.slice(0, limit), next_cursor: found[limit - 1]?.id ?? null };
  }
  return { data: found, next_cursor: null };
}

export async function listAppCalls(
  db: Db,
  { client_id, tenant_id: testTenant }: { client_id: string; tenant_id: string },
  page: PageQuery,
): Promise<Page<AppCall>> {
  const { data, next_cursor } = await listAudit(db, { ...page, client_id });
  return {
    data: data.map(({ id, tool, channel, outcome, duration_ms, created_at, tenant_id, cause }) => ({
      id,
      tool,
      channel,
      outcome,
      duration_ms,
      created_at,
      test: tenant_id === testTenant,
      reason: cause ? `The server ${cause}.` : REASONS[outcome],
    })),
    next_cursor,
  };
}
