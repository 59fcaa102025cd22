import type { AuditRecord } from '../../agent/chats/audit-list.ts';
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
] as const;

/** Characters that would control a terminal, or break or reorder a line. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
/** Spreadsheets in many countries split a line at semicolons, quoted or not, so a cell can start there too. */
const FORMULA_START = /(?<=^|;)(?=[\s"]*[=+\-@＝＋－＠])/g;

function cell(value: string | number | boolean | null | undefined): string {
  const text = String(value ?? '')
    .replace(UNPRINTABLE, asEscapes)
    .replace(FORMULA_START, "'");
  return `"${text.replaceAll('"', '""')}"`;
}

function lineOf(record: AuditRecord): string {
  const flat = { ...record, source: record.source?.name, arguments: JSON.stringify(record.arguments) };
  return `${COLUMNS.map((column) => cell(flat[column])).join()}\r\n`;
}

/** The byte order mark is how Excel learns that this is UTF-8. */
export async function* auditCsv(batches: AsyncIterable<AuditRecord[]>): AsyncGenerator<string> {
  yield `\uFEFF${COLUMNS.join()}\r\n`;
  for await (const batch of batches) yield batch.map(lineOf).join('');
}
