import multipart, { type MultipartFile } from '@fastify/multipart';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { CUT_NOTE } from '../../../agent/chats/attachments.ts';
import { saveUpload } from '../../../agent/chats/documents.ts';
import { fileName } from '../../../files/attachment.ts';
import type { Requester } from '../../../files/parsers.ts';
import { FileProblem, tooLarge } from '../../../files/problem.ts';
import type { DocumentReader } from '../../../files/reader.ts';
import { isCharset } from '../../../files/text.ts';
import type { Db } from '../../../infra/store/store.ts';
import type { ExtractedItem } from '../../../protocol/files.ts';
import { visitorKey } from '../../../protocol/visitor.ts';
import { TurnpikeError } from '../../../util/errors.ts';
import { orAbsent } from '../../../util/validation.ts';
import type { App } from '../app.ts';
import { onHangUp } from '../readers.ts';

const MAX_PARTS = 100;

const querystring = z.object({
  charset: orAbsent(z.string().refine(isCharset, 'must name an encoding, such as windows-1252')),
  keep: orAbsent(z.stringbool()),
});

export function requesterOf(reply: FastifyReply): Requester {
  const hungUp = new AbortController();
  onHangUp(reply, () => hungUp.abort(new TurnpikeError('malformed_request', 'The request was given up.')));
  const { visitor } = reply.request;
  return { owner: visitorKey(visitor), tenantId: visitor.tenantId, signal: hungUp.signal };
}

const brokenUpload = (cause?: unknown) =>
  new TurnpikeError(
    'invalid_request',
    `The upload could not be read. Send multipart/form-data with a "files[]" field for each file, and at most ${MAX_PARTS} parts.`,
    { cause },
  );

/** One file at a time, so that the rest wait on the network and not in memory. */
async function* uploads(parts: AsyncIterable<MultipartFile>) {
  try {
    for await (const part of parts) {
      if (!part.fieldname.startsWith('files')) {
        part.file.resume();
        continue;
      }
      // The part's own `toBuffer` would keep every file until the request ends.
      const bytes = Buffer.concat(await part.file.toArray());
      yield { filename: fileName(part.filename), bytes, isWhole: !part.file.truncated };
    }
  } catch (error) {
    throw brokenUpload(error);
  }
}

async function extract(reader: DocumentReader, db: Db, reply: FastifyReply, query: z.output<typeof querystring>) {
  const { request } = reply;
  const requester = requesterOf(reply);
  const { limits } = reader;
  const items: ExtractedItem[] = [];
  const keptBytes = query.keep ? limits.keptBytes : 0;
  let maxChars = limits.chars;
  for await (const { filename, bytes, isWhole } of uploads(request.files())) {
    try {
      if (items.length >= limits.count) {
        throw new FileProblem('too_many_files', `The limit is ${limits.count} files at a time. Send this one apart.`);
      }
      if (!isWhole) throw tooLarge(limits.bytes);
      if (maxChars === 0) {
        const message = `The files before this one took all ${limits.chars} characters. Send it apart.`;
        throw new FileProblem('quota_exceeded', message);
      }
      const reading = await reader.read(bytes, filename, { maxChars, keptBytes, charset: query.charset }, requester);
      if (query.keep) await saveUpload(db, request.visitor, reading, keptBytes);
      const { text, gaps = [] } = reading.content;
      const truncated = reading.content.truncated || undefined;
      const cutNote = query.keep ? CUT_NOTE : `Only the first ${text.length} characters were read.`;
      const notice = [...(truncated ? [cutNote] : []), ...gaps].join(' ') || undefined;
      items.push({ filename, ok: true, id: query.keep ? reading.id : undefined, text, truncated, notice });
      // Files that are kept share the limit later, in their message.
      if (!query.keep) maxChars = truncated ? 0 : maxChars - text.length;
    } catch (error) {
      if (!(error instanceof FileProblem)) throw requester.signal.reason ?? error;
      items.push({ filename, ok: false, code: error.code, error: error.message });
    }
  }
  if (items.length === 0) throw brokenUpload();
  return { items };
}

export function documentRoutes(app: App, reader: DocumentReader, db: Db): void {
  // A scope of its own, so that no other route takes multipart.
  app.register(async (scope: App) => {
    await scope.register(multipart, {
      throwFileSizeLimit: false,
      limits: { fileSize: reader.limits.bytes, parts: MAX_PARTS, fieldSize: 1024 },
    });
    scope.post('/sveda/documents/extract', { schema: { querystring } }, (request, reply) =>
      reader.admit(request.visitor, () => extract(reader, db, reply, request.query)),
    );
  });
}
