// Long results and artifacts are stored as documents of their chat, and so are exported and erased with it.
import type { Db } from '../../infra/store/store.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { FILE_IDS, insertDocument, readPart } from './documents.ts';

const PART = 'json';

/** Stores JSON under a call's or an artifact's id. The chat's oldest such values make room. False if it is too large. */
export async function keepWholeValue(
  db: Db,
  visitor: VisitorRef,
  { chatKey, id, json, keptBytes }: { chatKey: string; id: string; json: string; keptBytes: number },
): Promise<boolean> {
  const value = Buffer.from(json);
  if (value.length > keptBytes) return false;
  await insertDocument(
    db,
    visitor,
    { id, chat_key: chatKey, body: '{}', bytes: value.length },
    new Map([[PART, value]]),
  );
  const kept = db.selectFrom('documents').where('chat_key', '=', chatKey).where('id', 'not like', FILE_IDS);
  const { total } = await kept.select(({ fn }) => fn.sum('bytes').as('total')).executeTakeFirstOrThrow();
  let excess = Number(total) - keptBytes;
  for (const { key, bytes } of excess > 0
    ? await kept.select(['key', 'bytes']).where('id', '!=', id).orderBy('key').execute()
    : []) {
    if (excess <= 0) break;
    await db.deleteFrom('documents').where('key', '=', key).execute();
    excess -= bytes;
  }
  return true;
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
