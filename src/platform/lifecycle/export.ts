import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { JsonObject } from '../../util/json.ts';
import { rfc3339 } from '../../util/time.ts';
import { toFeedback } from '../conversations/feedback.ts';
import { SPENDING_COLUMNS } from '../usage/spending.ts';
import { authorizationsOf } from './authorizations.ts';
import { findOwned, OWNED_TABLES, type OwnedTable, type Subject } from './owners.ts';
import { type Column, scan, type Table } from './scan.ts';

/** How a table's rows are shown. Columns are listed, so that a new one that holds a credential cannot slip out. */
interface View<T extends Table> {
  type: string;
  plain: readonly Column<T>[];
  json?: readonly Column<T>[];
  times?: readonly Column<T>[];
}

const CHANGED = ['created_at', 'updated_at'] as const;

/** `null` for what holds only short-lived credentials or bookkeeping. */
const VIEWS = {
  tenants: { type: 'tenant', plain: ['id', 'name', 'suspended', 'writes_paused'], json: ['instructions'] },
  budgets: { type: 'budget', plain: ['tenant_tokens', 'visitor_tokens', 'tenant_usd', 'visitor_usd'] },
  installations: { type: 'installation', plain: ['id', 'client_id', 'env'], json: ['scopes'], times: ['created_at'] },
  visitors: { type: 'visitor', plain: ['id'], json: ['claims', 'notes'], times: ['minted_at'] },
  chats: { type: 'chat', plain: ['id', 'visitor_id', 'title', 'channel', 'tokens_used', 'cost_usd'], times: CHANGED },
  documents: { type: 'document', plain: ['key', 'id', 'visitor_id'], json: ['body'] },
  // Without its URL, which may hold a key.
  connectors: { type: 'connector', plain: ['id'], times: ['created_at'] },
  connections: { type: 'connection', plain: ['visitor_id', 'connector_id', 'reconnect'], times: ['signed_in_at'] },
  grants: { type: 'grant', plain: ['id', 'given_by', 'tool'], json: ['label'], times: ['created_at'] },
  audit: {
    type: 'call',
    plain: ['call_id', 'visitor_id', 'chat_id', 'client_id', 'outcome'],
    json: ['body'],
    times: CHANGED,
  },
  content_reports: { type: 'content_report', plain: ['id', 'visitor_id'], json: ['body'], times: ['created_at'] },
  tasks: {
    type: 'task',
    plain: ['id', 'visitor_id', 'paused_reason', 'last_error'],
    json: ['body'],
    times: ['next_run_at', ...CHANGED],
  },
  task_runs: {
    type: 'run',
    plain: ['id', 'task_id', 'visitor_id', 'status'],
    json: ['body'],
    times: ['due_at', 'created_at', 'started_at', 'finished_at'],
  },
  usage: {
    type: 'usage',
    plain: ['visitor_id', 'model', 'turns', ...SPENDING_COLUMNS],
    times: ['day'],
  },
  problems: { type: 'problem', plain: ['code', 'count'], times: ['at'] },
  tenant_totals: null,
  outbox: { type: 'webhook', plain: ['id', 'recipient', 'attempts'], json: ['body'], times: ['created_at'] },
  knowledge_articles: { type: 'article', plain: ['id', 'title', 'url', 'text'], times: ['updated_at'] },
  knowledge_revisions: null,
  connector_clients: null,
  console_passes: null,
  oauth_tickets: null,
  signals: null,
} as const satisfies { [T in OwnedTable]: View<T> | null };

/** One line of an export. */
export interface ExportRecord {
  type:
    | NonNullable<(typeof VIEWS)[OwnedTable]>['type']
    | 'entry'
    | 'feedback'
    | 'image'
    | 'document_part'
    | 'authorization'
    | 'end';
  data: JsonObject;
}

function show<T extends Table>({ type, plain, json = [], times = [] }: View<T>, row: Tables[T]): ExportRecord {
  const data = Object.fromEntries([
    ...plain.map((column) => [column, row[column]]),
    ...json.map((column) => [column, JSON.parse(row[column] as string)]),
    ...times.map((column) => [column, rfc3339(row[column] as number | null)]),
  ]);
  return { type, data } as ExportRecord;
}

async function* contentsOf(db: Db, { key, id, visitor_id }: Tables['chats']): AsyncGenerator<ExportRecord[]> {
  const [where, chat] = [{ chat_key: key }, { visitor_id, chat_id: id }];
  for await (const rows of scan(db, 'entries', { key: ['seq'], where })) {
    yield rows.map(({ seq, body }) => ({ type: 'entry', data: { ...chat, seq, body: JSON.parse(body) } }));
  }
  for await (const rows of scan(db, 'ratings', { key: ['message_id'], where })) {
    yield rows.map((row) => ({ type: 'feedback', data: { ...chat, ...toFeedback(row) } }));
  }
  for await (const rows of scan(db, 'images', { key: ['id'], where })) {
    yield rows.map(({ id, data }) => ({ type: 'image', data: { ...chat, id, base64: data } }));
  }
}

async function* partsOf(db: Db, { key }: Tables['documents']): AsyncGenerator<ExportRecord[]> {
  for await (const rows of scan(db, 'document_parts', { key: ['part', 'seq'], where: { document_key: key } })) {
    yield rows.map((row) => ({ type: 'document_part', data: { ...row } }));
  }
}

async function* recordsIn<T extends OwnedTable>(db: Db, table: T, subject: Subject): AsyncGenerator<ExportRecord[]> {
  const [view, owned] = [VIEWS[table] as View<T> | null, findOwned(table, subject)];
  if (!view || !owned) return;
  for await (const rows of scan(db, table, owned)) {
    for (const row of rows) {
      yield [show(view, row)];
      if (table === 'chats') yield* contentsOf(db, row as Tables['chats']);
      if (table === 'documents') yield* partsOf(db, row as Tables['documents']);
    }
  }
}

async function* recordsOf(db: Db, subject: Subject): AsyncGenerator<ExportRecord[]> {
  for (const table of OWNED_TABLES) yield* recordsIn(db, table, subject);
  const view: View<'oauth_authorizations'> = {
    type: 'authorization',
    plain: ['installation_id'],
    json: ['visitor', 'scopes'],
    times: ['refreshed_at'],
  };
  for await (const rows of authorizationsOf(db, subject)) yield rows.map((row) => show(view, row));
}

/** All that is stored of a subject, as JSON Lines. Only a whole export closes with a record of the type `end`. */
export async function* exportLines(db: Db, subject: Subject): AsyncGenerator<string> {
  let count = 0;
  for await (const records of recordsOf(db, subject)) {
    count += records.length;
    for (const record of records) yield `${JSON.stringify(record)}\n`;
  }
  yield `${JSON.stringify({ type: 'end', data: { records: count } } satisfies ExportRecord)}\n`;
}
