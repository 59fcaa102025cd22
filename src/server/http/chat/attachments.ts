import type { FastifyReply } from 'fastify';
import { attachmentsOf } from '../../../agent/chats/attachments.ts';
import { fileName, type NewAttachment } from '../../../files/attachment.ts';
import { formatOf } from '../../../files/formats.ts';
import { checkImage } from '../../../files/images.ts';
import type { Requester } from '../../../files/parsers.ts';
import { FileProblem } from '../../../files/problem.ts';
import type { DocumentReader } from '../../../files/reader.ts';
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
    return { ...documentOf(file, `[This file could not be read. ${message}]`, false), gaps: message };
  }
  const filename = fileName(file.name);
  throw new TurnpikeError('invalid_request', `${filename}: ${message}`, { details: { filename, code } });
}

function documentOf(file: SentFile, text: string, truncated: boolean | undefined): NewAttachment {
  const mediaType = oneLine(file.mediaType ?? '', 100) || 'text/plain';
  return { id: sha256(text), name: fileName(file.name), mediaType, text, truncated: truncated || undefined };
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

async function readInline(reader: DocumentReader, file: SentFile, asker: Requester): Promise<NewAttachment> {
  const { url = '' } = file;
  const [head, type = ''] = DATA_URL.exec(url) ?? [];
  if (!head) return skipOrRefuse(file, 'Files are never fetched from a URL. Send its bytes in the message.');
  const payload = url.slice(head.length);
  const bytes = /;base64$/i.test(type) ? Buffer.from(payload, 'base64') : percentDecoded(payload);
  if (formatOf(bytes) === 'image') {
    const mediaType = await checkImage(bytes, reader.limits.imageBytes);
    return {
      id: sha256(bytes),
      name: fileName(file.name),
      mediaType,
      bytes: bytes.length,
      data: bytes.toString('base64'),
    };
  }
  const charset = /;\s*charset=([\w-]+)/i.exec(type)?.slice(1).find(isCharset);
  const { text, truncated, gaps } = await reader.read(bytes, { maxChars: reader.limits.chars, charset }, asker);
  return { ...documentOf(file, text, truncated), gaps };
}

/** Reads and checks a message's files before its turn starts, so that a refusal changes nothing. */
export function attacher(reader: DocumentReader, { db }: Store): Attach {
  return async (reply, { chatId, id: messageId = '', files }) => {
    const { count } = reader.limits;
    if (files.length > count) {
      throw new TurnpikeError('invalid_request', `The message has ${files.length} files; the limit is ${count}.`);
    }
    const asker = requesterOf(reply);
    async function read(file: SentFile): Promise<NewAttachment> {
      if (file.text !== undefined) return documentOf(file, file.text, file.truncated);
      if (file.id === undefined || DATA_URL.test(file.url ?? '')) return readInline(reader, file, asker);
      const stored = await attachmentsOf(db, reply.request.visitor, chatId, messageId);
      const kept = stored.find(({ id }) => id === file.id);
      if (!kept) return skipOrRefuse(file, 'No such file is stored with this message. Attach it again.');
      return { ...kept, name: fileName(file.name ?? kept.name) };
    }
    async function readAll(): Promise<NewAttachment[]> {
      const attachments: NewAttachment[] = [];
      for (const file of files) {
        const attachment = await read(file).catch((error) => {
          if (error instanceof FileProblem) return skipOrRefuse(file, error.message, error.code);
          throw asker.signal.reason ?? error;
        });
        attachments.push(attachment);
      }
      return attachments;
    }
    return files.some(({ url }) => url) ? reader.admit(reply.request.visitor, readAll) : readAll();
  };
}
