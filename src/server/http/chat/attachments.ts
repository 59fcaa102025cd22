import type { FastifyReply } from 'fastify';
import { attachmentsOf } from '../../../agent/chats/attachments.ts';
import { findDocument, saveUpload } from '../../../agent/chats/documents.ts';
import { type DocumentContent, fileName, type NewAttachment } from '../../../files/attachment.ts';
import { formatOf } from '../../../files/formats.ts';
import { FileProblem } from '../../../files/problem.ts';
import type { DocumentReader } from '../../../files/reader.ts';
import { isDocumentId } from '../../../files/reading.ts';
import { isCharset } from '../../../files/text.ts';
import type { Store } from '../../../infra/store/store.ts';
import { TurnpikeError } from '../../../util/errors.ts';
import { sha256 } from '../../../util/json.ts';
import { oneLine } from '../../../util/text.ts';
import { requesterOf } from './documents.ts';

/** A file in a message, in any format. It has the text of a document, a `data:` URL, or the id of a stored file. */
export interface SentFile {
  name?: string;
  mediaType?: string;
  text?: string;
  truncated?: boolean;
  url?: string;
  id?: string;
  /** If it cannot be read, model and visitor are told why, and the turn goes on. */
  skippable?: boolean;
}

export type Attach = (
  reply: FastifyReply,
  message: { chatId: string; id?: string; files: SentFile[] },
) => Promise<NewAttachment[]>;

const PERCENT = 0x25;
const DATA_URL = /^data:([^,]{0,500}),/i;

export const hasContent = ({ text, url = '', id }: SentFile): boolean =>
  text !== undefined || DATA_URL.test(url) || id !== undefined;

function skipOrRefuse(file: SentFile, message: string, code = 'unreadable'): NewAttachment {
  if (file.skippable && code !== 'busy') {
    return documentOf(file, { text: '[This file could not be read.]', gaps: [message] });
  }
  const filename = fileName(file.name);
  throw new TurnpikeError('invalid_request', `${filename}: ${message}`, { details: { filename, code } });
}

function documentOf(file: SentFile, content: DocumentContent, id = sha256(content.text)): NewAttachment {
  const mediaType = oneLine(file.mediaType ?? '', 100) || 'text/plain';
  return { id, name: fileName(file.name), mediaType, ...content };
}

/** To bytes and not to text, which would hide a wrong encoding. */
function percentDecoded(text: string): Buffer {
  const bytes = Buffer.from(text);
  const digitAt = (at: number) => Number.parseInt(String.fromCharCode(bytes[at] ?? 0), 16);
  let length = 0;
  for (let at = 0; at < bytes.length; at++) {
    const escaped = bytes[at] === PERCENT ? digitAt(at + 1) * 16 + digitAt(at + 2) : Number.NaN;
    bytes[length++] = Number.isNaN(escaped) ? (bytes[at] as number) : escaped;
    if (!Number.isNaN(escaped)) at += 2;
  }
  return bytes.subarray(0, length);
}

function decodeDataUrl(url: string): { bytes: Buffer; charset?: string } | undefined {
  const [head, type = ''] = DATA_URL.exec(url) ?? [];
  if (!head) return undefined;
  const payload = url.slice(head.length);
  return {
    bytes: /;base64$/i.test(type) ? Buffer.from(payload, 'base64') : percentDecoded(payload),
    charset: /;\s*charset=([\w-]+)/i.exec(type)?.slice(1).find(isCharset),
  };
}

/** Reads and checks a message's files before its turn starts, so that a refusal leaves the chat as it was. */
export function attacher(reader: DocumentReader, { db }: Store): Attach {
  return async (reply, { chatId, id: messageId = '', files }) => {
    const { count, chars, keptBytes } = reader.limits;
    if (files.length > count) {
      throw new TurnpikeError('invalid_request', `The message has ${files.length} files; the limit is ${count}.`);
    }
    const requester = requesterOf(reply);
    const { visitor } = reply.request;
    async function readInline(file: SentFile): Promise<NewAttachment> {
      const sent = decodeDataUrl(file.url ?? '');
      if (!sent) return skipOrRefuse(file, 'Files are never fetched from a URL. Send its bytes in the message.');
      const name = fileName(file.name);
      if (formatOf(sent.bytes) === 'image') {
        const { mediaType, bytes } = await reader.readImage(sent.bytes, requester);
        return { id: sha256(bytes), name, mediaType, bytes: bytes.length, data: bytes.toString('base64') };
      }
      const reading = await reader.read(
        sent.bytes,
        name,
        { maxChars: chars, keptBytes, charset: sent.charset },
        requester,
      );
      await saveUpload(db, visitor, reading, keptBytes);
      return documentOf(file, reading.content, reading.id);
    }
    async function readStored(file: SentFile, id: string): Promise<NewAttachment> {
      const kept = (await attachmentsOf(db, visitor, chatId, messageId)).find((stored) => stored.id === id);
      const named = { name: file.name ?? kept?.name, mediaType: file.mediaType ?? kept?.mediaType };
      const uploaded = isDocumentId(id) && (await findDocument(db, visitor, id));
      if (uploaded) return documentOf(named, uploaded, id);
      if (!kept) return skipOrRefuse(file, 'No such file is stored with this message. Attach it again.');
      return { ...kept, name: fileName(named.name) };
    }
    async function read(file: SentFile): Promise<NewAttachment> {
      const { id, text, truncated, url = '' } = file;
      if (text !== undefined && !isDocumentId(id ?? ''))
        return documentOf(file, { text, truncated: truncated || undefined });
      return id === undefined || DATA_URL.test(url) ? readInline(file) : readStored(file, id);
    }
    async function readAll(): Promise<NewAttachment[]> {
      const attachments: NewAttachment[] = [];
      for (const file of files) {
        const attachment = await read(file).catch((error) => {
          if (error instanceof FileProblem) return skipOrRefuse(file, error.message, error.code);
          throw requester.signal.reason ?? error;
        });
        attachments.push(attachment);
      }
      return attachments;
    }
    return files.some(({ url }) => url) ? reader.admit(visitor, readAll) : readAll();
  };
}
