import { createHash } from 'node:crypto';
import { cut } from '../util/text.ts';
import type { DocumentContent, TableOutline } from './attachment.ts';
import type { Parsed, Table, Wanted } from './parser/job.ts';
import { FileProblem, sizeText } from './problem.ts';

/** A document as the server handles it. Whatever can be large is in `parts`, as UTF-8 bytes. */
export interface Reading {
  id: string;
  content: DocumentContent;
  parts: Map<string, Uint8Array>;
}

const LAST_ROW_CHARS = 300;
const MAX_OUTLINE_CHARS = 200_000;
const MAX_GAPS = 10;

export const TEXT_PART = 'text';
export const rowsPart = (table: number): string => `rows ${table + 1}`;

/** Tells the id of a stored document from that of an image, or of a text that a client sent. */
export const isDocumentId = (id: string): boolean => /^file_[\w-]{43}$/.test(id);

/** PostgreSQL stores no NUL. */
const storable = (text: string) => text.replaceAll('\0', '').toWellFormed();

function outlineOf({ sheet, columns, rows }: Table): TableOutline {
  const last = rows.at(-1);
  return { sheet, columns, rowCount: rows.length, lastRow: last && cut(JSON.stringify(last), LAST_ROW_CHARS) };
}

/** Splits what a parser found into what fits the prompt and what is stored beside it. */
export function readingOf(parsed: Parsed, { maxChars, keptBytes }: Wanted): Reading {
  const { text: whole, excerpt = whole, tables = [], pictures = [], gaps = [] } = parsed;
  if (!whole.trim()) throw new FileProblem('empty', 'The file has no text.');
  const text = cut(excerpt, maxChars);
  const truncated = text !== whole;
  const parts: Reading['parts'] = new Map(pictures.map(({ name, base64 }) => [name, Buffer.from(base64)]));

  let room = [...parts.values()].reduce((left, { length }) => left - length, keptBytes - Buffer.byteLength(text));
  const tooLarge = new Set<string>();
  function keep(part: string, value: string, what: string): void {
    room -= Buffer.byteLength(value);
    if (room >= 0) parts.set(part, Buffer.from(value));
    else tooLarge.add(what);
  }
  if (keptBytes > 0) {
    for (const [index, { columns, rows }] of tables.entries()) {
      const objects = rows.map((row) =>
        JSON.stringify(Object.fromEntries(columns.map((key, at) => [key, row[at] ?? null]))),
      );
      keep(rowsPart(index), `[${objects.join(',')}]`, 'rows');
    }
    if (truncated) keep(TEXT_PART, storable(whole), 'text');
  }
  if (gaps.length > MAX_GAPS)
    gaps.splice(MAX_GAPS, gaps.length, `${gaps.length - MAX_GAPS} more parts were not read in full.`);
  if (tooLarge.size > 0) {
    gaps.push(`Its ${[...tooLarge].join(' and ')} could not be kept whole: the limit is ${sizeText(keptBytes)}.`);
  }

  const outlines = tables.map(outlineOf);
  // These are stored in the message, which every turn loads.
  if (JSON.stringify(outlines).length > MAX_OUTLINE_CHARS) {
    throw new FileProblem('too_complex', 'The file has too many sheets or columns. Attach a part of it.');
  }
  const digest = createHash('sha256').update(JSON.stringify([text, gaps, outlines]));
  for (const bytes of parts.values()) digest.update(bytes);
  const id = `file_${digest.digest('base64url')}`;
  const pages = pictures.map(({ name, base64 }) => ({
    id,
    name,
    mediaType: 'image/jpeg',
    bytes: Buffer.byteLength(base64, 'base64'),
  }));
  const unlessEmpty = <Item>(list: Item[]) => (list.length > 0 ? list : undefined);
  const details = { gaps: unlessEmpty(gaps), tables: unlessEmpty(outlines), pages: unlessEmpty(pages) };
  const flags = { truncated: truncated || undefined, partlyStored: tooLarge.size > 0 || undefined };
  return { id, content: { text, ...flags, ...details }, parts };
}
