import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { z } from 'zod';
import {
  type AuditIndex,
  type AuditRecord,
  auditQuerySchema,
  auditRows,
  closeStaleRecords,
  readAudit,
} from '../../agent/chats/audit-list.ts';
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

/** The indexes that serve some of the search's filters. With none, all records are read in the order of time. */
function indexesFor({ tenant_id, visitor_id, client_id, tool, outcome }: AuditSearch): AuditIndex[] {
  const indexes: AuditIndex[] = [];
  if (tenant_id) indexes.push(visitor_id ? ['tenant_id', 'visitor_id'] : ['tenant_id']);
  else if (visitor_id) indexes.push(['visitor_id']);
  if (client_id) indexes.push(['client_id']);
  if (tool) indexes.push(['tool']);
  if (outcome && outcome !== 'ok') indexes.push(['outcome']);
  return indexes.length > 0 ? indexes : [[]];
}

/** The index whose next `ROWS_AT_ONCE` rows before `cursor` reach furthest back, and the time at which they start. */
async function nextBatch(db: Db, search: AuditSearch, cursor: string): Promise<{ index: AuditIndex; start: number }> {
  let sparsest = { index: [] as AuditIndex, start: Number.POSITIVE_INFINITY };
  for (const index of indexesFor(search)) {
    const row = await auditRows(db, search, index)
      .select('call_id')
      .where('call_id', '<', cursor)
      .orderBy('call_id', 'desc')
      .limit(1)
      .offset(ROWS_AT_ONCE)
      .executeTakeFirst();
    if (!row) return { index, start: 0 };
    const start = Number.parseInt(row.call_id.slice('call_'.length, earliestId('call', 0).length), 36);
    if (start < sparsest.start) sparsest = { index, start };
  }
  return sparsest;
}

/** Every match, newest first, in batches of up to `limit`. Some batches are empty. */
export async function* scanAudit(db: Db, { until, ...search }: AuditSearch): AsyncGenerator<AuditRecord[]> {
  const earliest = search.since ? Math.max(0, Date.parse(search.since)) : 0;
  const end = earliestId('call', Date.parse(until ?? '5000-01-01'));
  let cursor = search.cursor && search.cursor < end ? search.cursor : end;
  await closeStaleRecords(db, search);
  for (;;) {
    const batch = await nextBatch(db, search, cursor);
    const start = Math.max(earliest, batch.start);
    const { data, next_cursor } = await readAudit(db, { ...search, cursor, since: rfc3339(start) }, batch.index);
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
  const { data, next_cursor } = await searchAudit(db, { ...page, client_id });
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
