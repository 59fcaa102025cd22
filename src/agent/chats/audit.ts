import { type ExpressionBuilder, sql } from 'kysely';
import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Visitor } from '../../platform/identity/visitor.ts';
import { cut } from '../../util/text.ts';
import type { Call } from '../calls/call.ts';
import { NOT_RUN } from '../calls/result.ts';

const REASON_CHARS = 300;

export const outcomeOf = (call: Call) =>
  call.state === 'done' ? call.result.status : call.state === 'paused' ? 'waiting' : call.state;

/** The record of one call. It is written with the chat, outlives it, and holds no result but the start of an error. */
export function auditRow(
  { visitor, chatId, channel }: { visitor: Visitor; chatId: string; channel: string },
  chatKey: string,
  call: Call,
  now: number,
): Tables['audit'] {
  const { source, card, result } = call;
  const outcome = outcomeOf(call);
  return {
    tenant_id: visitor.tenantId,
    call_id: call.id,
    visitor_id: visitor.id,
    chat_id: chatId,
    chat_key: chatKey,
    tool: source ? call.name : null,
    client_id: source?.clientId ?? null,
    outcome,
    body: JSON.stringify({
      role: visitor.role,
      channel,
      tool: call.name,
      source: source && { kind: source.kind, name: source.name },
      read_only: call.readOnly,
      arguments: call.input,
      asked_because: card?.reason,
      cause: call.result?.status === 'ok' ? undefined : call.result?.cause,
      parent_call_id: call.parentCallId,
      view_id: call.viewId,
      expiresAt: card?.expiresAt ?? call.pausedUntil,
      decision: call.decision,
      clearance: call.clearance,
      reason: result && result.status !== 'ok' ? cut(result.error.replace(NOT_RUN, ''), REASON_CHARS) : undefined,
      duration_ms: call.durationMs,
      // The outcome is repeated in the body, so that comparing bodies finds every changed row.
      outcome,
    }),
    created_at: now,
    updated_at: now,
  };
}

type Whose = Partial<Pick<Tables['audit'], 'tenant_id' | 'visitor_id' | 'chat_id' | 'call_id'>> & {
  client_id?: string;
};

/** Filters open calls. `coalesce` makes SQLite use their small index, and not one that covers all of a visitor's calls. */
const amongOpen =
  ({ tenant_id, call_id, ...others }: Whose) =>
  (where: ExpressionBuilder<Tables, 'audit'>) =>
    where.and([
      where.and({ tenant_id, call_id }),
      ...Object.entries(others)
        .filter(([, value]) => value !== undefined)
        .map(([column, value]) => sql<boolean>`coalesce(${sql.ref(column)}, '') = ${value}`),
    ]);

/** The literal lets the database use its index of waiting records. */
const waiting = (which: Whose) => (where: ExpressionBuilder<Tables, 'audit'>) =>
  where.and([amongOpen(which)(where), where('outcome', '=', sql.lit('waiting'))]);

/** Marks waiting audit records as not run. The cards themselves close when their chats are next opened. */
export async function closeWaitingRecords(
  db: Db,
  which: Whose & { tenant_id: string },
  outcome: 'not_run' | 'unknown' = 'not_run',
): Promise<void> {
  await db.updateTable('audit').set({ outcome, updated_at: Date.now() }).where(waiting(which)).execute();
}

/** A write whose card was waiting in a restored backup may have been approved after that backup. */
export function outcomeOnExpiry(facts: { asked_because?: string; read_only: boolean }): 'not_run' | 'unknown' {
  return facts.asked_because === 'restored' && !facts.read_only ? 'unknown' : 'not_run';
}

/** No timer fires when a card expires, so its audit record is closed when it is next read. */
export async function closeExpiredRecords(db: Db, which: Whose): Promise<void> {
  const rows = await db.selectFrom('audit').select(['tenant_id', 'call_id', 'body']).where(waiting(which)).execute();
  for (const { body, ...record } of rows) {
    const facts = JSON.parse(body);
    if (facts.expiresAt <= Date.now()) await closeWaitingRecords(db, record, outcomeOnExpiry(facts));
  }
}

/** Matches the calls that a dead turn left open: new or sent, in a chat whose lease has expired. */
const abandoned = (which: Whose) => (where: ExpressionBuilder<Tables, 'audit'>) => {
  const holders = where
    .selectFrom('chats')
    .select('key')
    .whereRef('chats.tenant_id', '=', 'audit.tenant_id')
    .whereRef('chats.visitor_id', '=', 'audit.visitor_id')
    .whereRef('chats.id', '=', 'audit.chat_id')
    .where('held_until', '>', Date.now());
  return where.and([
    amongOpen(which)(where),
    sql<boolean>`outcome in ('new', 'sent')`,
    where.not(where.exists(holders)),
  ]);
};

/** Gives a dead turn's audit records the outcomes that its calls will get when the chat is next opened. */
export async function closeAbandonedRecords(db: Db, which: Whose): Promise<void> {
  const rows = await db.selectFrom('audit').selectAll().where(abandoned(which)).execute();
  for (const { tenant_id, call_id, outcome, body } of rows) {
    const lost = JSON.parse(body).read_only ? 'failed' : 'unknown';
    await db
      .updateTable('audit')
      .set({ outcome: outcome === 'new' ? 'not_run' : lost, updated_at: Date.now() })
      .where((where) => where.and({ tenant_id, call_id, outcome }))
      .execute();
  }
}
