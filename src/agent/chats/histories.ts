import { sql } from 'kysely';
import type { PageQuery } from '../../infra/store/paging.ts';
import { type Db, durably, type Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Visitor } from '../../platform/identity/visitor.ts';
import type { CallView } from '../../protocol/calls.ts';
import type { ChatFacts, ChatSummary } from '../../protocol/histories.ts';
import type { Page } from '../../protocol/page.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { rfc3339 } from '../../util/time.ts';
import { revokeChatGrants } from '../approvals/grants.ts';
import { viewCall } from '../calls/view.ts';
import { closeAbandonedRecords, closeWaitingRecords } from './audit.ts';
import { deleteUploads, detachDocuments } from './documents.ts';
import { startOfLast } from './pieces.ts';
import { ownedBy, readEntries } from './rows.ts';
import { searchChat, searchWords } from './search.ts';
import { callsOf } from './transcript.ts';

/** A page of a search ends early once it has read this much. */
const SEARCHED_CHARS = 16_000_000;

const FACT_COLUMNS = ['id', 'title', 'tokens_used', 'version', 'created_at', 'updated_at'] as const;

export function factsOf(row: Pick<Tables['chats'], (typeof FACT_COLUMNS)[number]>): ChatFacts {
  return {
    id: row.id,
    chatId: row.id,
    title: row.title,
    tokensUsed: row.tokens_used,
    version: row.version,
    createdAt: rfc3339(row.created_at),
    updatedAt: rfc3339(row.updated_at),
  };
}

export const noSuchChat = (): TurnpikeError => new TurnpikeError('not_found', 'There is no such chat.');

export function findChat(db: Db, visitor: VisitorRef, chatId: string): Promise<Tables['chats'] | undefined> {
  return db.selectFrom('chats').selectAll().where(ownedBy(visitor, chatId)).executeTakeFirst();
}

export async function listChats(
  store: Store,
  visitor: VisitorRef,
  { limit, cursor, search = '' }: PageQuery & { search?: string },
): Promise<Page<ChatSummary>> {
  const [, time, key = ''] = /^(\d{1,15})\.(.+)$/.exec(cursor ?? '') ?? [];
  if (cursor && !key) throw new TurnpikeError('invalid_request', 'cursor: must be the next_cursor of an earlier page');
  const rows = await store.db
    .selectFrom('chats')
    .select([...FACT_COLUMNS, 'preview', 'key'])
    .where(ownedBy(visitor))
    .where('channel', '=', 'chat')
    .$if(key !== '', (query) =>
      query.where((where) => where(where.refTuple('updated_at', 'key'), '<', where.tuple(Number(time), key))),
    )
    .orderBy('updated_at', 'desc')
    .orderBy('key', 'desc')
    .limit(limit + 1)
    .execute();
  const words = searchWords(search);
  const data: ChatSummary[] = [];
  let room = SEARCHED_CHARS;
  for (const [index, row] of rows.slice(0, limit).entries()) {
    const { found, match, charsRead } = await searchChat(store.db, row, words);
    if (found) data.push({ ...factsOf(row), preview: row.preview, match });
    room -= charsRead;
    if (rows[index + 1] && (index + 1 === limit || room < 0))
      return { data, next_cursor: `${row.updated_at}.${row.key}` };
  }
  return { data, next_cursor: null };
}

/** The cards that wait for a decision. */
export async function waitingCards({ db }: Store, visitor: Visitor, chatId: string): Promise<CallView[]> {
  const chat = await findChat(db, visitor, chatId);
  const entries = chat ? await readEntries(db, chat.key, await startOfLast(db, chat.key, 1)) : [];
  return entries
    .flatMap(callsOf)
    .filter((call) => call.state === 'waiting')
    .map((call) => viewCall(call, visitor.role));
}

/** With `ifStill`, only a chat that has that title is renamed. False if none was. */
export async function renameChat(
  store: Store,
  visitor: VisitorRef,
  chatId: string,
  { title, ifStill }: { title: string; ifStill?: string },
): Promise<boolean> {
  const { numUpdatedRows } = await store.db
    .updateTable('chats')
    .set((chat) => ({ title, version: chat('version', '+', 1), updated_at: Date.now() }))
    .where(ownedBy(visitor, chatId))
    .$if(ifStill !== undefined, (update) => update.where('title', '=', ifStill ?? ''))
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0n;
}

/** An unknown cost makes the chat's unknown too. */
export async function addChatCost(db: Db, key: string, costUsd: number | null): Promise<void> {
  await db
    .updateTable('chats')
    .set({ cost_usd: sql`cost_usd + ${costUsd}` })
    .where('key', '=', key)
    .execute();
}

/** A process that is killed cannot record that its turns failed, so readers of `failed` call this first. */
export async function markAbandonedChats(db: Db): Promise<void> {
  await db
    .updateTable('chats')
    .set({ failed: 1 })
    .where('holder', 'is not', null)
    .where('held_until', '<=', Date.now())
    .where('failed', '=', 0)
    .execute();
}

/** Changes a chat in which no turn runs. False if there is no such chat. */
function whileIdle(
  store: Store,
  visitor: VisitorRef,
  chatId: string,
  change: (db: Db, chatKey: string) => Promise<void>,
): Promise<boolean> {
  return durably(store, async (db) => {
    const row = await findChat(db, visitor, chatId);
    if (!row) return false;
    if (row.held_until > Date.now()) {
      throw new TurnpikeError('chat_busy', 'A turn is running in this chat. Stop it or wait, then try again.');
    }
    await change(db, row.key);
    return true;
  });
}

export async function deleteChat(store: Store, visitor: VisitorRef, chatId: string): Promise<boolean> {
  let documents: { key: string }[] = [];
  const existed = await whileIdle(store, visitor, chatId, async (db, chatKey) => {
    documents = await detachDocuments(db, [chatKey]);
    await db.deleteFrom('chats').where('key', '=', chatKey).execute();
    await db.deleteFrom('entries').where('chat_key', '=', chatKey).execute();
    await revokeChatGrants(db, visitor.tenantId, chatKey);
    const records = { tenant_id: visitor.tenantId, visitor_id: visitor.id, chat_id: chatId };
    await closeWaitingRecords(db, records);
    await closeAbandonedRecords(db, records);
  });
  await deleteUploads(store.db, documents);
  return existed;
}

export function forgetChatGrants(store: Store, visitor: VisitorRef, chatId: string): Promise<boolean> {
  return whileIdle(store, visitor, chatId, (db, chatKey) => revokeChatGrants(db, visitor.tenantId, chatKey));
}
