// Gives all of an attachment, of which the model may have seen only the start. Values stay UTF-8 bytes, since parsing
// megabytes would stall the event loop.
import { type AttachedDocument, type DocumentContent, isImage } from '../../files/attachment.ts';
import { rowsPart, TEXT_PART } from '../../files/reading.ts';
import type { Db } from '../../infra/store/store.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { documentIn, readPart } from './documents.ts';
import { type Entry, filesIn } from './transcript.ts';

/** `entries` are those in which to look for the file. */
interface Chat {
  key: string;
  entries: readonly Entry[];
}

const refusal = (message: string) => new TurnpikeError('invalid_request', message);
const notKept = (name: string) => refusal(`${JSON.stringify(name)} was not kept whole. Ask for a smaller file.`);

/** Of several files with one name, the latest counts. */
function documentNamed({ entries }: Chat, name: string): AttachedDocument {
  const files = entries.flatMap(filesIn);
  const documents = files.flatMap((file) => (isImage(file) ? [] : file));
  const document = documents.findLast((file) => file.name === name);
  if (document) return document;
  const names = JSON.stringify([...new Set(documents.map((file) => file.name))]);
  throw refusal(`This chat has no document named ${JSON.stringify(name)}. It has: ${names}.`);
}

/** A table as a JSON array with an object for each row, keyed by column. `sheet` may be left out if there is only one. */
export async function loadRows(db: Db, chat: Chat, fileName: string, sheet?: string): Promise<Buffer> {
  const { id, tables = [] } = documentNamed(chat, fileName);
  if (tables.length === 0) throw refusal(`${JSON.stringify(fileName)} has no table. Load its text.`);
  const index = tables.findIndex((table) => (sheet === undefined ? tables.length === 1 : table.sheet === sheet));
  if (index < 0) {
    const sheets = tables.flatMap((table) => table.sheet ?? []);
    const advice = sheets.length > 0 ? `Name one of its sheets: ${JSON.stringify(sheets)}` : 'It has no sheets';
    throw refusal(`Which table of ${JSON.stringify(fileName)} is meant? ${advice}.`);
  }
  const rows = await readPart(db, chat.key, id, rowsPart(index));
  if (!rows) throw notKept(fileName);
  return rows;
}

export async function loadText(db: Db, chat: Chat, fileName: string): Promise<Buffer> {
  const file = documentNamed(chat, fileName);
  if (!file.truncated) return Buffer.from(file.text);
  const whole = await readPart(db, chat.key, file.id, TEXT_PART);
  if (whole) return whole;
  // A text that was cut only to fit its message has no part of its own.
  const row = await documentIn(db, chat.key, file.id).select('body').executeTakeFirst();
  const uploaded: DocumentContent | undefined = row && JSON.parse(row.body);
  if (!uploaded || uploaded.truncated) throw notKept(fileName);
  return Buffer.from(uploaded.text);
}
