import JSZip from 'jszip';
import readWorkbook from 'read-excel-file/node';
import { DAY_MS, HOUR_MS } from '../../util/time.ts';
import type { Cell, DocumentJob, Parsed } from './job.ts';
import { partOf, relationsOf, targetOf } from './package.ts';
import { type Sheet, workbookOf } from './sheets.ts';
import { applyStyles, columnIndex, stylesOf, withRunsTagged } from './xlsx-styles.ts';
import { elements } from './xml.ts';

const WORKBOOK = 'xl/workbook.xml';
/** Excel counts days from one of these, so a time without a date falls on that day. */
const EPOCHS = { usual: Date.UTC(1899, 11, 30), date1904: Date.UTC(1904, 0, 1) };
const MAX_DURATION_DAYS = 366;

const ERROR_CELL = /(<(?:\w+:)?c\b[^<>]*\bt=")e"/g;
const UNCALCULATED = /<((?:\w+:)?)c( [^<>]*)><\1f\b[^<>]*>([^<]+)<\/\1f>(?:<\1v ?\/>|<\1v><\/\1v>)?<\/\1c>/g;
const MERGE = /<(?:\w+:)?mergeCell ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"/g;
const HIDDEN_CELLS = /<(?:\w+:)?(row|col) [^<>]*hidden="(?:1|true)"[^<>]*>/g;
const SHEET = /<(?:\w+:)?sheet [^<>]*:id="([^"]*)"[^<>]*\/>/g;

/** Dates and times as ISO 8601, and numbers to the 15 digits that Excel shows. */
function cellOf(value: unknown, epoch: number): Cell {
  if (typeof value === 'number') return Number.isInteger(value) ? value : Number(value.toPrecision(15));
  if (!(value instanceof Date)) return value as Cell;
  const ms = Math.round(value.getTime() / 1000) * 1000;
  const iso = new Date(ms).toISOString();
  if (ms < epoch || ms > epoch + MAX_DURATION_DAYS * DAY_MS)
    return iso.slice(0, ms % DAY_MS === 0 ? 10 : 19).replace('T', ' ');
  return `${String(Math.floor((ms - epoch) / HOUR_MS)).padStart(2, '0')}${iso.slice(13, 19)}`;
}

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
  return { xml: withRunsTagged(rewritten.replace(ERROR_CELL, '$1str"')), hasUncalculated: rewritten !== xml };
}

async function commentsIn(zip: JSZip, path: string): Promise<string[]> {
  return elements(await partOf(zip, path), 'comment').map((comment) => {
    const text = elements(comment, 't').map(({ textContent }) => textContent);
    return `Comment on ${comment.getAttribute('ref')}: ${text.join('').trim()}`;
  });
}

/** The places of the rows and columns that are hidden or filtered out. */
function hiddenIn(xml: string): Required<Sheet>['hidden'] {
  const hidden = { rows: new Set<number>(), columns: [] as [number, number][] };
  for (const [tag, kind] of xml.matchAll(HIDDEN_CELLS)) {
    const place = (name: string) => Number(tag.split(` ${name}="`)[1]?.split('"')[0]) - 1;
    if (kind === 'row') hidden.rows.add(place('r'));
    else hidden.columns.push([place('min'), place('max')]);
  }
  return hidden;
}

/** Changes a part before the library reads it, and says whether anything changed. */
async function rewrite(zip: JSZip, path: string, change: (xml: string) => string): Promise<boolean> {
  const original = (await zip.file(path)?.async('string')) ?? '';
  const xml = change(original);
  if (xml !== original) zip.file(path, xml);
  return xml !== original;
}

/** What the library leaves out of a sheet. */
async function inspectSheet(zip: JSZip, path: string, name: string) {
  const original = (await zip.file(path)?.async('string')) ?? '';
  const { xml, hasUncalculated } = withVisibleFormulas(original);
  if (xml !== original) zip.file(path, xml);
  const notes: string[] = [];
  const gaps = hasUncalculated
    ? [`Formulas in the sheet "${name}" have no saved result. Open the file and save it again.`]
    : [];
  for (const relation of await relationsOf(zip, path)) {
    if (relation.type === 'comments') notes.push(...(await commentsIn(zip, relation.path)));
    if (relation.type === 'drawing' && (await partOf(zip, relation.path)).getElementsByTagName('*').length > 0) {
      gaps.push(`The pictures, charts and text boxes in the sheet "${name}" were not read.`);
    }
  }
  return { xml, notes, gaps, isRewritten: xml !== original };
}

export async function readXlsx({ bytes, maxChars }: DocumentJob): Promise<Parsed> {
  const zip = await JSZip.loadAsync(bytes);
  const [workbook, relations] = [await partOf(zip, WORKBOOK), await relationsOf(zip, WORKBOOK)];
  const pathOf = (type: string) => relations.find((relation) => relation.type === type)?.path ?? '';
  const details = new Map<string, Awaited<ReturnType<typeof inspectSheet>>>();
  for (const sheet of elements(workbook, 'sheet')) {
    const name = sheet.getAttribute('name') ?? '';
    const found = await inspectSheet(zip, targetOf(sheet, relations), name);
    if (/hidden/i.test(sheet.getAttribute('state') ?? '')) found.notes.unshift('This sheet is hidden');
    details.set(name, found);
  }
  const all = [...details.values()];
  // The library fails on a sheet that has no cells, such as one that is only a chart.
  const hasCells = (id: string) => relations.some((relation) => relation.id === id && relation.type === 'worksheet');
  const changes = [
    await rewrite(zip, WORKBOOK, (xml) => xml.replace(SHEET, (sheet, id) => (hasCells(id) ? sheet : ''))),
    await rewrite(zip, pathOf('sharedStrings'), withRunsTagged),
    ...all.map(({ isRewritten }) => isRewritten),
  ];
  const file = changes.includes(true) ? await zip.generateAsync({ type: 'nodebuffer' }) : Buffer.from(bytes);
  const styles = stylesOf(await partOf(zip, pathOf('styles')));
  const is1904 = /^(1|true)$/.test(elements(workbook, 'workbookPr')[0]?.getAttribute('date1904') ?? '');
  const sheets = (await readWorkbook(file)).map(({ sheet: name, data }): Sheet => {
    const { xml = '', notes } = details.get(name) ?? {};
    const grid = data.map((row) => row.map((value) => cellOf(value, is1904 ? EPOCHS.date1904 : EPOCHS.usual)));
    fillMerged(grid, [...xml.matchAll(MERGE)]);
    return { name, grid, notes, shown: applyStyles(grid, xml, styles), hidden: hiddenIn(xml) };
  });
  return { ...workbookOf(sheets, maxChars), gaps: all.flatMap(({ gaps }) => gaps) };
}
