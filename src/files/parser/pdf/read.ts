import { inflateSync } from 'node:zlib';
import { MAX_IMAGES } from '../../images.ts';
import { scanned } from '../../problem.ts';
import type { DocumentJob, Parsed } from '../job.ts';
import { linesOf } from './lines.ts';
import { type PageContent, Pdf } from './pdfium.ts';
import { type Grid, pageText } from './tables.ts';

const LISTED_PAGES = 10;
/** About 150 dots an inch on A4, at which small print is legible. */
const PAGE_PIXELS = 1_750;
/** Every step of a turn sends all pages again. */
const PAGE_BYTES = 350 * 1024;
/** Pictures that cover less of a page than this, such as a logo, are not worth showing the page for. */
const SMALL_PICTURES = 0.03;
const SCAN = 0.6;
const MAX_CHECKED_BYTES = 8 * 1024 ** 2;
/** Two amounts alone in one cell: their columns were not told apart. */
const FUSED_AMOUNTS = /\| \S*\d[.,]\d\d \S*\d[.,]\d\d \|/;

interface Page {
  number: number;
  text: string;
  /** What the text lacks: possibly everything, a table's columns, which boxes are ticked, a picture, or a small one. */
  lacks?: 'all' | 'columns' | 'ticks' | 'picture' | 'small';
}

function lacksOf(
  { glyphs, pictureShare, hasTickBoxes, isBlank }: PageContent,
  text: string,
  isUnclear: boolean,
): Page['lacks'] {
  const garbled = glyphs.filter(({ isUnknown, char }) => isUnknown || /[\p{Co}\ufffd]/u.test(char));
  if (pictureShare > SCAN || (!text && !isBlank) || garbled.length > glyphs.length / 5) return 'all';
  if (isUnclear || FUSED_AMOUNTS.test(text)) return 'columns';
  if (hasTickBoxes) return 'ticks';
  if (pictureShare > SMALL_PICTURES) return 'picture';
  return pictureShare > 0 ? 'small' : undefined;
}

function readPages(pdf: Pdf, { maxChars, keptBytes, stopAt }: DocumentJob): Page[] {
  const pages: Page[] = [];
  let grid: Grid | undefined;
  for (let chars = 0; pages.length < pdf.pageCount && chars <= Math.max(maxChars, keptBytes); ) {
    const content = pdf.read(pages.length);
    const printed = pageText(linesOf(content.glyphs), grid);
    const text = [printed.text, ...content.notes].join('\n').trim();
    pages.push({ number: pages.length + 1, text, lacks: lacksOf(content, text, printed.isUnclear) });
    grid = printed.grid;
    chars += text.length;
    if (Date.now() > stopAt) break;
  }
  return pages;
}

/** Draws as many pages as a request holds, scans before pages that only have a picture. */
async function drawPages(pdf: Pdf, pages: Page[], { keptBytes, stopAt }: DocumentJob): Promise<Map<Page, string>> {
  const wanted = ['all', 'columns', 'ticks', 'picture'].flatMap((lacks) =>
    pages.filter((page) => page.lacks === lacks),
  );
  const drawn = new Map<Page, string>();
  if (keptBytes === 0 || wanted.length === 0) return drawn;
  const { jpegOfPixels } = await import('../pictures.ts');
  for (const page of wanted.slice(0, MAX_IMAGES)) {
    if (Date.now() > stopAt) break;
    const jpeg = pdf.render(page.number - 1, PAGE_PIXELS, (...pixels) => jpegOfPixels(...pixels, PAGE_BYTES));
    if (jpeg) drawn.set(page, jpeg.toString('base64'));
  }
  return drawn;
}

/** PDFium reads a spoiled stream as far as it can and reports nothing, so their checksums are tested here. */
function hasSpoiledStream(bytes: Uint8Array): boolean {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  for (let [start, end] = [file.indexOf('stream'), 0]; start >= 0; start = file.indexOf('stream', end + 9)) {
    const head =
      file
        .toString('latin1', Math.max(end, start - 500), start)
        .split(' obj')
        .at(-1) ?? '';
    end = file.indexOf('endstream', start);
    if (end < 0) break;
    if (!/Filter\s*\[?\s*\/FlateDecode.*>>\s*$/s.test(head) || /\/Image|\/Length1/.test(head)) continue;
    const data = file.subarray(file.indexOf('\n', start) + 1, end);
    try {
      inflateSync(data, { maxOutputLength: MAX_CHECKED_BYTES });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code?.startsWith('Z_') && data.length > 2) return true;
    }
  }
  return false;
}

function listed(pages: Page[]): string {
  const numbers = pages.slice(0, LISTED_PAGES).map(({ number }) => number);
  const more = pages.length > LISTED_PAGES ? ` and ${pages.length - LISTED_PAGES} more` : '';
  return `${pages.length > 1 ? 'pages' : 'page'} ${numbers.join(', ')}${more}`;
}

const GAPS: Record<NonNullable<Page['lacks']> | 'text', (pages: string) => string> = {
  text: (pages) => `No text was found on ${pages}.`,
  all: (pages) => `The text of ${pages} may be incomplete or wrong: it is a scan, or its font cannot be read.`,
  columns: (pages) => `Some columns on ${pages} could not be told apart.`,
  ticks: (pages) => `It is not known which boxes on ${pages} are ticked.`,
  picture: (pages) => `The pictures on ${pages} were not read.`,
  small: (pages) => `Small pictures on ${pages}, such as a logo, were not read.`,
};

function gapsOf(unseen: Page[]): string[] {
  return Object.entries(GAPS).flatMap(([kind, sentence]) => {
    const pages = unseen.filter(({ text, lacks }) => kind === (text ? lacks : 'text'));
    return pages.length > 0 ? sentence(listed(pages)) : [];
  });
}

export async function readPdf(job: DocumentJob): Promise<Parsed> {
  const pdf = new Pdf(job.bytes);
  const pages = readPages(pdf, job);
  const isSpoiled = !pdf.isEncrypted && hasSpoiledStream(job.bytes);
  if (isSpoiled && pages.some(({ text, lacks }) => !text && !lacks)) throw new Error('A page is lost.');
  const drawn = await drawPages(pdf, pages, job);
  if (drawn.size === 0 && !pages.some(({ text }) => text)) throw scanned('PDF');

  const gaps = gapsOf(pages.filter((page) => !drawn.has(page)));
  if (drawn.size === MAX_IMAGES && gaps.length > 0) gaps.push(`At most ${MAX_IMAGES} pages are shown as pictures.`);
  if (isSpoiled) gaps.push('Part of the PDF is damaged, so some of its text may be missing.');
  if (pdf.attachmentCount > 0) gaps.push('The files that are embedded in the PDF were not read.');
  if (pages.length < pdf.pageCount) gaps.push(`Only ${pages.length} of its ${pdf.pageCount} pages were read.`);
  const numbered = pages.map(({ number, text }) => `[Page ${number}${text ? `]\n${text}` : ': no text]'}`);
  return {
    text: (pdf.pageCount === 1 && pages[0]?.text) || numbered.join('\n\n'),
    gaps,
    pictures: pages.flatMap((page) =>
      drawn.has(page) ? { name: `page ${page.number}`, base64: drawn.get(page) as string } : [],
    ),
  };
}
