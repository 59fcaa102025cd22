import { cut } from '../util/text.ts';
import { type Attachment, isImage } from './attachment.ts';
import { MAX_IMAGE_BYTES, MAX_IMAGES } from './images.ts';

/** At three bytes a token, this leaves half of a model's context for everything else. */
const BYTES_PER_CONTEXT_TOKEN = 1.5;

/** A page's picture costs about 1,500 tokens, and pages may take a quarter of the context. */
const CONTEXT_TOKENS_PER_PAGE = 6_000;

/** Room for a title, the header and a few rows. */
const SAMPLE_LINES = 8;
const SAMPLE_CHARS = 8_000;

/** Ends the text of a sheet that was cut. */
export const MORE_ROWS = ' more rows are not shown]';

export interface DocumentLimit {
  chars: number;
  contextTokens: number;
}

/** The most that each may have of `room`, where short ones stay whole and long ones share the rest equally. */
export function equalShare(lengths: number[], room: number): number {
  const ascending = lengths.toSorted((a, b) => a - b);
  let left = room;
  for (const [index, length] of ascending.entries()) {
    const share = Math.floor(left / (ascending.length - index));
    if (length > share) return share;
    left -= length;
  }
  return Number.POSITIVE_INFINITY;
}

/** Truncates a message's documents to fit its limit. */
export function fitDocuments(files: Attachment[], { chars, contextTokens }: DocumentLimit): Attachment[] {
  const texts = files.flatMap((file) => (isImage(file) ? [] : file.text));
  const whole = texts.join('');
  const share = (contextTokens * BYTES_PER_CONTEXT_TOKEN) / Math.max(1, Buffer.byteLength(whole));
  const lengths = texts.map(({ length }) => length);
  const each = equalShare(lengths, Math.min(chars, whole.length * share));
  return files.map((file) =>
    isImage(file) || file.text.length <= each ? file : { ...file, text: cut(file.text, each), truncated: true },
  );
}

/**
 * A table that cannot be shown whole has to be read by a script anyway, so its first few rows serve as well as its first
 * thousands. Other sheets of its workbook stay as they are.
 */
export function sampleRows(file: Attachment): Attachment {
  if (isImage(file) || !file.truncated || !file.tables || file.partlyStored) return file;
  const sheets = file.text.split(/\n\n(?=\[Sheet: )/);
  const sampled = sheets.map((sheet) => {
    const lines = sheet.split('\n');
    const isCut = sheets.length === 1 || lines.at(-1)?.endsWith(MORE_ROWS);
    if (!isCut) return sheet;
    const notes = lines.findIndex((line) => !line.startsWith('['));
    return `${cut(lines.slice(0, notes + SAMPLE_LINES).join('\n'), SAMPLE_CHARS)}\n[A script can read all the rows]`;
  });
  return { ...file, text: sampled.join('\n\n') };
}

/** Leaves out the pictures of pages for which a request has no room, once the message's own images are in it. */
export function fitPages(files: Attachment[], { contextTokens }: DocumentLimit): Attachment[] {
  const images = files.filter(isImage);
  const room = Math.min(MAX_IMAGES, Math.ceil(contextTokens / CONTEXT_TOKENS_PER_PAGE)) - images.length;
  const counts = files.map((file) => (isImage(file) ? 0 : (file.pages?.length ?? 0)));
  const each = Math.max(0, equalShare(counts, room));
  let total = images.reduce((sum, { bytes }) => sum + bytes, 0);
  return files.map((file) => {
    if (isImage(file) || !file.pages) return file;
    const pages = file.pages.slice(0, each).filter(({ bytes }) => {
      total += bytes;
      return total <= MAX_IMAGE_BYTES;
    });
    const firstLeftOut = file.pages[pages.length];
    if (!firstLeftOut) return file;
    const gap = `The message has no room for the pictures of its pages from ${firstLeftOut.name} on. Send those apart.`;
    return { ...file, pages, gaps: [...(file.gaps ?? []), gap] };
  });
}
