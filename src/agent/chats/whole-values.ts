// Long results and artifacts are stored as documents of their chat, and so are exported and erased with it.
import type { Db } from '../../infra/store/store.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { FILE_IDS, insertDocument, readPart } from './documents.ts';

const PART = 'json';

/** Servers can send faster than the database writes, so the process's values that wait for it are bounded. */
const MAX_UNWRITTEN_BYTES = 256 * 1024 * 1024;
let unwrittenBytes = 0;

interface WholeValue {
  chatKey: string;
  id: string;
  json: Buffer;
  keptBytes: number;
  /** JSON that can be read without the value. */
  body?: string;
}

/** Stores JSON under a call's or an artifact's id. The chat's oldest such values make room. False if there is none. */
export async function keepWholeValue(db: Db, visitor: VisitorRef, value: WholeValue): Promise<boolean> {
  const { length } = value.json;
  if (length > value.keptBytes || unwrittenBytes + length > MAX_UNWRITTEN_BYTES) return false;
  unwrittenBytes += length;
  try {
    await store(db, visitor, value);
    return true;
  } finally {
    unwrittenBytes -= length;
  }
}

async function store(
  db: Db,
  visitor: VisitorRef,
  { chatKey, id, json, keptBytes, body = '{}' }: WholeValue,
): Promise<void> {
  await insertDocument(db, visitor, { id, chat_key: chatKey, body, bytes: json.length }, new Map([[PART, json]]));
  const kept = db.selectFrom('documents').where('chat_key', '=', chatKey).where('id', 'not like', FILE_IDS);
  const { total } = await kept.select(({ fn }) => fn.sum('bytes').as('total')).executeTakeFirstOrThrow();
  let excess = Number(total) - keptBytes;
  if (excess <= 0) return;
  for (const { key, bytes } of await kept.select(['key', 'bytes']).where('id', '!=', id).orderBy('key').execute()) {
    if (excess <= 0) break;
    await db.deleteFrom('documents').where('key', '=', key).execute();
    excess -= bytes;
  }
}

export const readWholeValue = (db: Db, chatKey: string, id: string): Promise<Buffer | undefined> =>
  readPart(db, chatKey, id, PART);

/** The JSON of an artifact in one of this visitor's chats. */
export async function readArtifact(db: Db, visitor: VisitorRef, id: string): Promise<Buffer | undefined> {
  if (!id.startsWith('artifact_')) return undefined;
  const row = await db
    .selectFrom('documents')
    .select('chat_key')
    .where((where) => where.and({ tenant_id: visitor.tenantId, visitor_id: visitor.id, id }))
    .executeTakeFirst();
  return row?.chat_key ? readWholeValue(db, row.chat_key, id) : undefined;
}
