import type { AuditRecord } from '../../agent/chats/audit-list.ts';
import { BYTE_ORDER_MARK, csvLine } from '../../util/csv.ts';
import { asEscapes } from '../../util/text.ts';

const COLUMNS = [
  'created_at',
  'id',
  'tenant_id',
  'visitor_id',
  'role',
  'chat_id',
  'channel',
  'source',
  'client_id',
  'tool',
  'read_only',
  'asked_because',
  'decision',
  'clearance',
  'outcome',
  'duration_ms',
  'arguments',
  'reason',
] as const;

/** Characters that would control a terminal, or break or reorder a line. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

function lineOf(record: AuditRecord): string {
  const flat = { ...record, source: record.source?.name, arguments: JSON.stringify(record.arguments) };
  return csvLine(COLUMNS.map((column) => String(flat[column] ?? '').replace(UNPRINTABLE, asEscapes)));
}

export async function* auditCsv(batches: AsyncIterable<AuditRecord[]>): AsyncGenerator<string> {
  yield `${BYTE_ORDER_MARK}${COLUMNS.join()}\r\n`;
  for await (const batch of batches) yield batch.map(lineOf).join('');
}
