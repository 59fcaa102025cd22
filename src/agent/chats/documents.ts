// Stores what was read from a document. It starts as its visitor's upload, and moves to the chat that it is sent in.
import { StringDecoder } from 'node:string_decoder';
import { setImmediate as otherWork } from 'node:timers/promises';
import type { DocumentContent } from '../../files/attachment.ts';
import type { Reading } from '../../files/reading.ts';
import type { Db } from '../../infra/store/store.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { newId } from '../../util/ids.ts';

export const DOCUMENT_KEY_PREFIX = 'doc';

/** Tells files from the results and artifacts that are stored in the same table. */
export const FILE_IDS = 'file%';

const CHUNK_BYTES = 256 * 1024;
/** A visitor's unsent uploads may number this many, and take this many times `keptBytes`. The oldest go first. */
const MAX_UPLOADS = 50;
const UPLOAD_ALLOWANCE = 3;
/** A tenant's may be this many visitors' worth, since a new visitor costs an outsider nothing. */
const TENANT_VISITORS = 20;

const documentsOf = (db: Db, { tenantId, id }: VisitorRef) =>
  db.selectFrom('documents').where('tenant_id', '=', tenantId).where('visitor_id', '=', id);

/** One chunk at a time, since deleting megabytes in one statement stalls the event loop on SQLite. */
async function deleteParts(db: Db, key: string): Promise<void> {
  const parts = db.selectFrom('document_parts').select(['part', 'seq']).where('document_key', '=', key);
  for (const { part, seq } of await parts.execute()) {
    await db
      .deleteFrom('document_parts')
      .where((row) => row.and({ document_key: key, part, seq }))
      .execute();
    await otherWork();
  }
}

/** Takes the documents out of chats that are being deleted, for `deleteUploads` to remove after the transaction. */
export function detachDocuments(db: Db, chatKeys: string[]): Promise<{ key: string }[]> {
  return db
    .updateTable('documents')
    .set({ chat_key: null, id: '' })
    .where('chat_key', 'in', chatKeys)
    .returning('key')
    .execute();
}

export async function deleteUploads(db: Db, uploads: { key: string }[]): Promise<void> {
  for (const { key } of uploads) {
    // Without its id, no message can take it any more.
    const upload = db.updateTable('documents').set({ id: '' }).where('key', '=', key).where('chat_key', 'is', null);
    if (!(await upload.executeTakeFirst()).numUpdatedRows) continue;
    await deleteParts(db, key);
    await db.deleteFrom('documents').where('key', '=', key).execute();
  }
}

type Chunk = { part: string; seq: number; data: string };

export async function insertDocument(
  db: Db,
  visitor: VisitorRef,
  { id, body, bytes, chat_key = null }: { id: string; body: string; bytes: number; chat_key?: string | null },
  parts: Reading['parts'] | AsyncIterable<Chunk>,
): Promise<string> {
  const key = newId(DOCUMENT_KEY_PREFIX);
  const row = { key, tenant_id: visitor.tenantId, visitor_id: visitor.id, id: '', chat_key, body, bytes };
  await db.insertInto('documents').values(row).execute();
  for await (const chunk of parts instanceof Map ? chunksOf(parts) : parts) {
    await db
      .insertInto('document_parts')
      .values({ ...chunk, document_key: key })
      .execute();
    await otherWork();
  }
  await db.updateTable('documents').set({ id }).where('key', '=', key).execute();
  return key;
}

function* chunksOf(parts: Reading['parts']): Generator<Chunk> {
  for (const [part, bytes] of parts) {
    const decoder = new StringDecoder();
    for (let seq = 0; seq * CHUNK_BYTES < bytes.length; seq++) {
      yield { part, seq, data: decoder.write(bytes.subarray(seq * CHUNK_BYTES, (seq + 1) * CHUNK_BYTES)) };
    }
  }
}

async function* storedChunks(db: Db, key: string, only?: string): AsyncGenerator<Chunk> {
  const all = db.selectFrom('document_parts').where('document_key', '=', key);
  const wanted = only === undefined ? all : all.where('part', '=', only);
  for (const { part, seq } of await wanted.select(['part', 'seq']).orderBy('part').orderBy('seq').execute()) {
    const chunk = all.select('data').where('part', '=', part).where('seq', '=', seq);
    yield { part, seq, ...(await chunk.executeTakeFirstOrThrow()) };
    await otherWork();
  }
}

export async function saveUpload(db: Db, visitor: VisitorRef, reading: Reading, keptBytes: number): Promise<void> {
  const { id, content, parts } = reading;
  const body = JSON.stringify(content);
  const bytes = [...parts.values()].reduce((sum, { length }) => sum + length, Buffer.byteLength(body));
  const ofTenant = db.selectFrom('documents').where('tenant_id', '=', visitor.tenantId);
  for (const [documents, visitors] of [
    [documentsOf(db, visitor), 1],
    [ofTenant, TENANT_VISITORS],
  ] as const) {
    const earlier = await documents
      .select(['key', 'bytes'])
      .where('chat_key', 'is', null)
      .orderBy('key', 'desc')
      .execute();
    let total = bytes;
    const excess = earlier.filter((upload, index) => {
      total += upload.bytes;
      return index + 1 >= visitors * MAX_UPLOADS || total > visitors * UPLOAD_ALLOWANCE * keptBytes;
    });
    await deleteUploads(db, excess);
  }
  await insertDocument(db, visitor, { id, body, bytes }, parts);
}

/** Finds a document among the visitor's uploads and chats. */
export async function findDocument(db: Db, visitor: VisitorRef, id: string): Promise<DocumentContent | undefined> {
  const row = await documentsOf(db, visitor).select('body').where('id', '=', id).limit(1).executeTakeFirst();
  return row && JSON.parse(row.body);
}

/** Moves an upload to a chat, or copies it from another chat. False if it is gone, or the chat has no room for it. */
export async function keepDocument(
  db: Db,
  visitor: VisitorRef,
  { chatKey, id, keptBytes }: { chatKey: string; id: string; keptBytes: number },
): Promise<boolean> {
  const copies = await documentsOf(db, visitor).select(['key', 'chat_key', 'bytes']).where('id', '=', id).execute();
  const uploads = copies.filter(({ chat_key }) => chat_key === null);
  try {
    if (copies.some(({ chat_key }) => chat_key === chatKey)) return true;
    const source = uploads[0] ?? copies[0];
    const kept = await db
      .selectFrom('documents')
      .select('bytes')
      .where('chat_key', '=', chatKey)
      .where('id', 'like', FILE_IDS)
      .execute();
    if (!source || kept.reduce((sum, { bytes }) => sum + bytes, source.bytes) > keptBytes) return false;
    const moveToChat = async (key: string) => {
      const upload = db
        .updateTable('documents')
        .where((row) => row.and({ key, id }))
        .where('chat_key', 'is', null);
      return (await upload.set({ chat_key: chatKey }).executeTakeFirst()).numUpdatedRows > 0;
    };
    if (await moveToChat(source.key)) return true;
    const original = documentsOf(db, visitor).select(['id', 'body', 'bytes']).where('key', '=', source.key);
    const row = await original.executeTakeFirst();
    return (
      row !== undefined && (await moveToChat(await insertDocument(db, visitor, row, storedChunks(db, source.key))))
    );
  } finally {
    // No copy of a file that was sent may outlive its chat.
    await deleteUploads(db, uploads);
  }
}

export const documentIn = (db: Db, chatKey: string, id: string) =>
  db.selectFrom('documents').where('chat_key', '=', chatKey).where('id', '=', id);

/** One part of a chat's document, as UTF-8. */
export async function readPart(db: Db, chatKey: string, id: string, part: string): Promise<Buffer | undefined> {
  const document = await documentIn(db, chatKey, id).select('key').executeTakeFirst();
  if (!document) return undefined;
  const chunks: Buffer[] = [];
  for await (const { data } of storedChunks(db, document.key, part)) chunks.push(Buffer.from(data));
  return chunks.length > 0 ? Buffer.concat(chunks) : undefined;
}
