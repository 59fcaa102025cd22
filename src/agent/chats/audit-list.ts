import { sql } from 'kysely';
import { z } from 'zod';
import { pageQuerySchema, readPage } from '../../infra/store/paging.ts';
import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Page } from '../../protocol/page.ts';
import { visitorIdSchema } from '../../protocol/visitor.ts';
import { earliestId } from '../../util/ids.ts';
import { rfc3339 } from '../../util/time.ts';
import { identifier } from '../../util/validation.ts';
import { closeAbandonedRecords, closeExpiredRecords, outcomeOnExpiry } from './audit.ts';

const outcomeSchema = z.enum(['new', 'waiting', 'sent', 'in_page', 'ok', 'failed', 'unknown', 'denied', 'not_run']);
const timeSchema = z.iso.datetime({ offset: true, error: 'must be an RFC 3339 time, such as 2027-01-31T08:00:00Z' });

export const auditQuerySchema = pageQuerySchema.extend({
  visitor_id: visitorIdSchema.optional(),
  chat_id: identifier(512).optional(),
  client_id: identifier(64).optional(),
  tool: identifier(256).optional(),
  outcome: outcomeSchema.optional(),
  since: timeSchema.optional(),
  until: timeSchema.optional(),
});

export const auditRecordSchema = z.object({
  id: z.string().describe("The call's id, as in events and its Idempotency-Key."),
  tenant_id: z.string(),
  visitor_id: z.string(),
  role: z.enum(['owner', 'staff']),
  chat_id: z.string(),
  channel: z.enum(['chat', 'scheduled', 'workflow']),
  tool: z.string(),
  source: z.object({ kind: z.string(), name: z.string() }).optional(),
  client_id: z.string().nullable(),
  read_only: z.boolean(),
  arguments: z.record(z.string(), z.unknown()),
  parent_call_id: z.string().optional().describe('The script that made the call.'),
  view_id: z.string().optional().describe('The view that made the call.'),
  cause: z.string().optional().describe('What the server did, such as "answered HTTP 500". It quotes nothing.'),
  asked_because: z.string().optional().describe('Why a card was shown.'),
  decision: z.enum(['approve', 'deny', 'approve_for_chat', 'always_allow', 'approve_for_task']).optional(),
  clearance: z.string().optional().describe('Why it ran, or was refused.'),
  outcome: outcomeSchema,
  reason: z.string().optional().describe('Why it did not succeed: the start of the error that the model was given.'),
  duration_ms: z.number().optional(),
  created_at: z.iso.datetime(),
  updated_at: z.iso.datetime(),
});

export type AuditQuery = z.output<typeof auditQuerySchema>;
export type AuditRecord = z.output<typeof auditRecordSchema>;

/** For a record that was closed without its chat, by the state in which the call was left. */
const LEFT_OPEN: Record<string, string> = {
  waiting: 'Its card expired or was withdrawn before anyone decided.',
  new: 'The turn was cut off before the call was sent.',
  sent: 'The turn was cut off before the answer came.',
};

function toRecord(row: Tables['audit']): AuditRecord {
  const { call_id, tenant_id, visitor_id, chat_id, client_id, body, outcome, created_at, updated_at } = row;
  const { expiresAt, ...facts } = JSON.parse(body);
  const ended = outcome === 'waiting' && expiresAt <= Date.now() ? outcomeOnExpiry(facts) : outcome;
  return {
    id: call_id,
    tenant_id,
    visitor_id,
    chat_id,
    client_id,
    ...facts,
    outcome: ended,
    reason: facts.reason ?? (ended === facts.outcome ? undefined : LEFT_OPEN[facts.outcome]),
    created_at: rfc3339(created_at),
    updated_at: rfc3339(updated_at),
  };
}

type Filters = Omit<AuditQuery, 'limit' | 'cursor' | 'since' | 'until'> & { tenant_id?: string };

/** Filters that one index serves in the order of time. */
export type AuditIndex = readonly (keyof Filters)[];

/** The records that match the filters of `index`. */
export function auditRows(db: Db, filters: Filters, index: AuditIndex) {
  let rows = db.selectFrom('audit');
  for (const column of index) rows = rows.where(column, '=', filters[column] as string);
  // The literal lets the database use its index of calls that did not succeed.
  return index.includes('outcome') ? rows.where('outcome', '<>', sql.lit('ok')) : rows;
}

/** Gives the records of expired cards and of dead turns their outcomes, so that a filter by outcome finds them. */
export async function closeStaleRecords(db: Db, { tenant_id, visitor_id, chat_id, client_id, outcome }: Filters) {
  const whose = { tenant_id, visitor_id, chat_id, client_id };
  if (outcome === 'waiting' || outcome === 'not_run' || outcome === 'unknown') await closeExpiredRecords(db, whose);
  await closeAbandonedRecords(db, whose);
}

/** Newest first, read through `index`. A call's id starts with its time, so a span of time is a span of the key. */
export function readAudit(db: Db, query: AuditQuery & Filters, index: AuditIndex): Promise<Page<AuditRecord>> {
  const { limit, cursor, since, until, ...filters } = query;
  let rows = auditRows(db, filters, index).selectAll();
  for (const [column, value] of Object.entries(filters)) {
    if (value === undefined || index.includes(column as keyof Filters)) continue;
    // `coalesce` keeps the database from choosing this column's index.
    rows = rows.where(sql<boolean>`coalesce(${sql.ref(column)}, '') = ${value}`);
  }
  if (since) rows = rows.where('call_id', '>=', earliestId('call', Date.parse(since)));
  if (until) rows = rows.where('call_id', '<', earliestId('call', Date.parse(until)));
  return readPage(rows, 'call_id', { limit, cursor }, toRecord);
}
