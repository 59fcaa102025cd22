import JSZip from 'jszip';
import readWorkbook from 'read-excel-file/node';
import type { Cell, DocumentJob, Parsed } from './job.ts';
import { elements, partOf, relationsOf, targetOf } from './package.ts';
import { type Sheet, workbookOf } from './sheets.ts';

const WORKBOOK = 'xl/workbook.xml';
const DAY_MS = 86_400_000;
/** Excel counts days from here, so a time without a date falls on this day. */
const EPOCH = Date.UTC(1899, 11, 30);
const MAX_DURATION_DAYS = 366;

const ERROR_CELL = /(<(?:\w+:)?c\b[^<>]*\bt=")e"/g;
const UNCALCULATED = /<((?:\w+:)?)c( [^<>]*)><\1f\b[^<>]*>([^<]+)<\/\1f>(?:<\1v ?\/>|<\1v><\/\1v>)?<\/\1c>/g;
const MERGE = /<(?:\w+:)?mergeCell ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"/g;
const HIDDEN_CELLS = /<(?:\w+:)?(row|col) [^<>]*hidden="(1|true)"/;

/** Dates and times as ISO 8601, and numbers to the 15 digits that Excel shows. */
function cellOf(value: unknown): Cell {
  if (typeof value === 'number') return Number.isInteger(value) ? value : Number(value.toPrecision(15));
  if (!(value instanceof Date)) return value as Cell;
  const ms = Math.round(value.getTime() / 1000) * 1000;
  const iso = new Date(ms).toISOString();
  if (ms < EPOCH || ms > EPOCH + MAX_DURATION_DAYS * DAY_MS)
    return iso.slice(0, ms % DAY_MS === 0 ? 10 : 19).replace('T', ' ');
  return `${String(Math.floor((ms - EPOCH) / 3_600_000)).padStart(2, '0')}${iso.slice(13, 19)}`;
}

const columnIndex = (letters: string) =>
  [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) - 1;

/** A label merged down several rows belongs to each. A figure stays in the first, or sums would count it twice. */
function fillMerged(grid: Cell[][], merges: string[][]): void {
  for (const [, column = '', first, , last] of merges) {
    const [top, ...below] = grid.slice(Number(first) - 1, Number(last));
    const place = columnIndex(column);
    const label = top?.[place];
    if (typeof label !== 'string') continue;
    for (const row of below) if (row.some((cell) => cell !== null)) row[place] = label;
  }
}

/** The library reads an error, and a formula with no stored result, as an empty cell. This makes them text. */
function withVisibleFormulas(xml: string): { xml: string; hasUncalculated: boolean } {
  const rewritten = xml.replace(UNCALCULATED, (cell, prefix, attributes, formula) =>
    // An empty string is a result.
    attributes.includes('t="str"')
      ? cell
      : `<${prefix}c${attributes.replace(/ t="\w+"/, '')} t="str"><${prefix}v>=${formula}</${prefix}v></${prefix}c>`,
  );
  return { xml: rewritten.replace(ERROR_CELL, '$1str"'), hasUncalculated: rewritten !== xml };
}

async function commentsIn(zip: JSZip, path: string): Promise<string[]> {
  return elements(await partOf(zip, path), 'comment').map((comment) => {
    const text = elements(comment, 't').map(({ textContent }) => textContent);
    return `Comment on ${comment.getAttribute('ref')}: ${text.join('').trim()}`;
  });
}

/** What the library leaves out of a sheet. */
async function inspectSheet(zip: JSZip, path: string, name: string) {
  const original = (await zip.file(path)?.async('string')) ?? '';
  const { xml, hasUncalculated } = withVisibleFormulas(original);
  if (xml !== original) zip.file(path, xml);
  const notes = HIDDEN_CELLS.test(xml) ? ['Rows or columns that are hidden in this sheet are included'] : [];
  const gaps = hasUncalculated
    ? [`Formulas in the sheet "${name}" have no saved result. Open the file and save it again.`]
    : [];
  for (const relation of await relationsOf(zip, path)) {
    if (relation.type === 'comments') notes.push(...(await commentsIn(zip, relation.path)));
    if (relation.type === 'drawing' && (await partOf(zip, relation.path)).getElementsByTagName('*').length > 0) {
      gaps.push(`The pictures, charts and text boxes in the sheet "${name}" were not read.`);
    }
  }
  return { notes, gaps, merges: [...xml.matchAll(MERGE)].map((match) => [...match]), isRewritten: xml !== original };
}

export async function readXlsx({ bytes, maxChars }: DocumentJob): Promise<Parsed> {
  const zip = await JSZip.loadAsync(bytes);
  const relations = await relationsOf(zip, WORKBOOK);
  const details = new Map<string, Awaited<ReturnType<typeof inspectSheet>>>();
  for (const sheet of elements(await partOf(zip, WORKBOOK), 'sheet')) {
    const name = sheet.getAttribute('name') ?? '';
    const found = await inspectSheet(zip, targetOf(sheet, relations), name);
    if (/hidden/i.test(sheet.getAttribute('state') ?? '')) found.notes.unshift('This sheet is hidden');
    details.set(name, found);
  }
  const all = [...details.values()];
  const file = all.some(({ isRewritten }) => isRewritten)
    ? await zip.generateAsync({ type: 'nodebuffer' })
    : Buffer.from(bytes);
  const sheets = (await readWorkbook(file)).map(({ sheet: name, data }): Sheet => {
    const grid = data.map((row) => row.map(cellOf));
    fillMerged(grid, details.get(name)?.merges ?? []);
    return { name, grid, notes: details.get(name)?.notes };
  });
  return { ...workbookOf(sheets, maxChars), gaps: all.flatMap(({ gaps }) => gaps) };
}
