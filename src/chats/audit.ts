import { sql } from 'kysely';
import type { Visitor } from '../identity/visitor.ts';
import type { Db } from '../store/store.ts';
import type { Tables } from '../store/tables.ts';
import type { Call } from './transcript.ts';

/** The record of one call. It is written with the chat, outlives it, and holds no result. */
export function auditRow(
  { visitor, chatId, channel }: { visitor: Visitor; chatId: string; channel: string },
  call: Call,
  now: number,
): Tables['audit'] {
  const { source, card } = call;
  const outcome = call.result?.status ?? call.state;
  return {
    tenant_id: visitor.tenantId,
    call_id: call.id,
    visitor_id: visitor.id,
    chat_id: chatId,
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
      expiresAt: card?.expiresAt,
      decision: call.decision,
      clearance: call.clearance,
      duration_ms: call.durationMs,
      // Here too, so that the body alone shows whether the row has changed.
      outcome,
    }),
    created_at: now,
    updated_at: now,
  };
}

/** Cards close in their chats when those are next opened. The record says so at once. */
export async function closeWaitingRecords(
  db: Db,
  which: { tenant_id: string; client_id?: string; visitor_id?: string },
): Promise<void> {
  await db
    .updateTable('audit')
    .set({ outcome: 'not_run', updated_at: Date.now() })
    .where((where) => where.and(which))
    .where('outcome', '=', sql.lit('waiting'))
    .execute();
}
