import type { NewAttachment } from '../../files/attachment.ts';
import { FileProblem } from '../../files/problem.ts';
import type { DocumentReader } from '../../files/reader.ts';
import type { Db } from '../../infra/store/store.ts';
import { type VisitorRef, visitorKey } from '../../protocol/visitor.ts';
import type { ResultMedia } from '../../tools/source.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { sha256 } from '../../util/json.ts';
import { saveUpload } from '../chats/documents.ts';

interface Reading {
  db: Db;
  reader: DocumentReader;
  visitor: VisitorRef;
  signal: AbortSignal;
  maxChars: number;
}

/** Reads a result's images and documents as a message's are read. A document that cannot be read says why. */
export async function readResultMedia(
  { images = [], files = [] }: ResultMedia,
  reading: Reading,
): Promise<NewAttachment[]> {
  const attachments: NewAttachment[] = images.map(({ mediaType, data }, index) => {
    const bytes = Buffer.from(data, 'base64');
    return { id: sha256(bytes), name: `Image ${index + 1}`, mediaType, bytes: bytes.length, data };
  });
  for (const { name, mediaType, data } of files) {
    attachments.push({ name, mediaType, ...(await readDocument(Buffer.from(data, 'base64'), name, reading)) });
  }
  return attachments;
}

async function readDocument(bytes: Buffer, name: string, { db, reader, visitor, signal, maxChars }: Reading) {
  const { keptBytes } = reader.limits;
  const requester = { owner: visitorKey(visitor), tenantId: visitor.tenantId, signal };
  try {
    const reading = await reader.read(bytes, name, { maxChars, keptBytes }, requester);
    await saveUpload(db, visitor, reading, keptBytes);
    return { id: reading.id, ...reading.content };
  } catch (error) {
    // The call has run, so nothing that goes wrong here may lose its result.
    const isExplained = error instanceof FileProblem || error instanceof TurnpikeError;
    return { id: sha256(bytes), text: '[This file could not be read.]', gaps: isExplained ? [error.message] : [] };
  }
}
