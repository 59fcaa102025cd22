// Work that is unfinished in a backup may have been finished after the backup was made. Each step here can be repeated,
// and changes a row only if it is still as it was read, since other replicas may be serving.

import { sql } from 'kysely';
import type { Call } from '../../agent/calls/call.ts';
import { startOfLast } from '../../agent/chats/pieces.ts';
import { memoryJson, parseEntry, parseMemory } from '../../agent/chats/stored.ts';
import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import { ASK_REASONS, type Decision } from '../../protocol/approvals.ts';
import { bodyOf, type RunBody, runRows } from '../tasks/run.ts';
import { scan } from './scan.ts';

const CHATS_PER_PAGE = 5000;

const RESTORED_CARD = { reason: 'restored', choices: ['approve', 'deny'] as Decision[] } as const;

/** Makes every write of an unfinished run or answer ask first, and counts those. */
export async function markUnfinishedWork(db: Db): Promise<{ runs: number; chats: number }> {
  const { keys, lastChangeAt } = await findUnfinishedChats(db);
  for (const key of keys) await markChat(db, key, lastChangeAt);
  return { runs: await markRuns(db), chats: keys.size };
}

/** The chats in which a turn was running or a card was waiting. `lastChangeAt` is about when the backup was made. */
async function findUnfinishedChats(db: Db): Promise<{ keys: Set<string>; lastChangeAt: number }> {
  const keys = new Set<string>();
  let lastChangeAt = 0;
  const pages = scan(db, 'chats', { key: ['key'], columns: ['holder', 'updated_at'], pageRows: CHATS_PER_PAGE });
  for await (const chats of pages) {
    for (const { key, holder, updated_at } of chats) {
      if (holder !== null) keys.add(key);
      lastChangeAt = Math.max(lastChangeAt, updated_at);
    }
  }
  const waiting = await db
    .selectFrom('audit')
    .innerJoin('chats', (join) =>
      join
        .onRef('chats.tenant_id', '=', 'audit.tenant_id')
        .onRef('chats.visitor_id', '=', 'audit.visitor_id')
        .onRef('chats.id', '=', 'audit.chat_id'),
    )
    .select('chats.key')
    .where('outcome', '=', sql.lit('waiting'))
    .execute();
  for (const { key } of waiting) keys.add(key);
  return { keys, lastChangeAt: Math.min(lastChangeAt, Date.now()) };
}

async function markChat(db: Db, key: string, backedUpAt: number): Promise<void> {
  const chat = await db.selectFrom('chats').select(['tenant_id', 'memory']).where('key', '=', key).executeTakeFirst();
  if (!chat) return;
  await markOpenCalls(db, { key, tenant_id: chat.tenant_id }, backedUpAt);
  const memory = memoryJson({ ...parseMemory(chat.memory), afterRestore: true });
  await db
    .updateTable('chats')
    .set((row) => ({ memory, version: row('version', '+', 1) }))
    .where((where) => where.and({ key, memory: chat.memory }))
    .execute();
}

/** Only the answer to a chat's last message can have open calls. */
async function markOpenCalls(db: Db, chat: { key: string; tenant_id: string }, backedUpAt: number): Promise<void> {
  const rows = db.selectFrom('entries').select(['chat_key', 'seq', 'body']).where('chat_key', '=', chat.key);
  for (const row of await rows.where('seq', '>=', await startOfLast(db, chat.key, 1)).execute()) {
    await markEntry(db, chat.tenant_id, row, backedUpAt);
  }
}

async function markEntry(
  db: Db,
  tenantId: string,
  row: Omit<Tables['entries'], 'user_message_id'>,
  backedUpAt: number,
): Promise<void> {
  const entry = parseEntry(row.body);
  if (entry.kind === 'user') return;
  for (const [index, part] of entry.parts.entries()) {
    const call = part.type === 'call' && asRestored(part, backedUpAt);
    if (!call) continue;
    entry.parts[index] = call;
    await markRecord(db, tenantId, call);
  }
  await db
    .updateTable('entries')
    .set({ body: JSON.stringify(entry) })
    .where((where) => where.and(row))
    .execute();
}

/** A write that was about to be sent counts as sent, so its outcome becomes unknown. Undefined if nothing changes. */
function asRestored(call: Call, backedUpAt: number): Call | undefined {
  if (call.state === 'new' && !call.readOnly) return { ...call, state: 'sent' };
  if (call.state !== 'waiting' || call.card.expiresAt <= backedUpAt) return undefined;
  return { ...call, card: { ...call.card, ...RESTORED_CARD } };
}

async function markRecord(db: Db, tenant_id: string, { id: call_id, state, card }: Call): Promise<void> {
  const record = await db
    .selectFrom('audit')
    .select(['tenant_id', 'call_id', 'body'])
    .where((where) => where.and({ tenant_id, call_id }))
    .where('outcome', 'in', ['new', 'waiting'])
    .executeTakeFirst();
  if (!record) return;
  const body = JSON.stringify({ ...JSON.parse(record.body), asked_because: card?.reason, outcome: state });
  await db
    .updateTable('audit')
    .set({ outcome: state, body })
    .where((where) => where.and(record))
    .execute();
}

async function markRuns(db: Db): Promise<number> {
  // A queued run has a place, and a running or parked one has a lease. Each has an index.
  const queued = await runRows(db, {}).where('place', 'is not', null).execute();
  const begun = await runRows(db, {}).where('held_until', 'is not', null).execute();
  for (const run of [...queued, ...begun]) {
    const body: RunBody = { ...bodyOf(run), afterRestore: true };
    body.pending_approvals &&= body.pending_approvals.map((card) => ({
      ...card,
      ...RESTORED_CARD,
      explanation: ASK_REASONS.restored,
    }));
    await db
      .updateTable('task_runs')
      .set({ body: JSON.stringify(body) })
      .where((where) => where.and({ id: run.id, body: run.body }))
      .execute();
  }
  return queued.length + begun.length;
}
