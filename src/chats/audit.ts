import type { Visitor } from '../identity/visitor.ts';
import type { Tables } from '../store/tables.ts';
import type { Call } from './transcript.ts';

/** The record of one call. It is written with the chat, outlives it, and holds no result. */
export function auditRow(
  { visitor, chatId, channel }: { visitor: Visitor; chatId: string; channel: string },
  call: Call,
  now: number,
): Tables['audit'] {
  return {
    tenant_id: visitor.tenantId,
    call_id: call.id,
    visitor_id: visitor.id,
    chat_id: chatId,
    body: JSON.stringify({
      role: visitor.role,
      channel,
      tool: call.name,
      source: call.source,
      read_only: call.readOnly,
      arguments: call.input,
      asked_because: call.card?.reason,
      decision: call.decision,
      clearance: call.clearance,
      outcome: call.result?.status ?? call.state,
    }),
    created_at: now,
    updated_at: now,
  };
}
