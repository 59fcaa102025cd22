import { equalShare, MORE_ROWS } from '../fit.ts';
import type { Cell, Parsed } from './job.ts';
import { isFilled, tableOf } from './table.ts';
import { tableRow } from './table-text.ts';

/** Room for the line that says how many rows are left out. */
const MORE_ROWS_CHARS = 40;

export interface Sheet {
  name: string;
  grid: Cell[][];
  /** The grid as the model reads it, if that has more, such as currencies. */
  shown?: Cell[][];
  /** Columns are ranges, with both ends. */
  hidden?: { rows: Set<number>; columns: [number, number][] };
  /** Lines about the sheet, such as that it is hidden. */
  notes?: string[];
}

function linesOf({ name, grid, shown = grid, hidden, notes = [] }: Sheet): string[] {
  const width = shown.reduce((most, row) => Math.max(most, row.findLastIndex(isFilled) + 1), 0);
  const places = Array.from({ length: width }, (_, place) => place);
  const rows = shown.flatMap((row, at) =>
    row.some(isFilled)
      ? tableRow(places.map((place) => row[place] ?? null)) + (hidden?.rows.has(at) ? ' [hidden]' : '')
      : [],
  );
  const unseen = places.filter((place) => hidden?.columns.some(([first, last]) => first <= place && place <= last));
  const columnNote =
    unseen.length > 0 ? [`Hidden columns, counted from the left: ${unseen.map((place) => place + 1).join(', ')}`] : [];
  return [`[Sheet: ${name}]`, ...[...notes, ...columnNote].map((note) => `[${note}]`), ...rows];
}

function startOf(lines: string[], chars: number): string {
  let used = MORE_ROWS_CHARS;
  const end = lines.findIndex(({ length }, at) => {
    used += length + 1;
    return used > chars && at > 0;
  });
  return (end < 0 ? lines : [...lines.slice(0, end), `[${lines.length - end}${MORE_ROWS}`]).join('\n');
}

/** Every sheet gets its share of the prompt, so that a long one does not crowd out those after it. */
export function workbookOf(sheets: Sheet[], maxChars: number): Parsed {
  const tables = sheets.flatMap(({ name, grid }) => {
    const table = tableOf(grid);
    return table ? { sheet: name, ...table } : [];
  });
  if (tables.length === 0) return { text: '' };
  const lines = sheets.map(linesOf);
  const texts = lines.map((sheet) => sheet.join('\n'));
  const text = texts.join('\n\n');
  if (text.length <= maxChars) return { text, tables };
  const share = equalShare(
    texts.map(({ length }) => length + MORE_ROWS_CHARS + 1),
    maxChars,
  );
  return { text, tables, excerpt: lines.map((sheet) => startOf(sheet, share)).join('\n\n') };
}
