// Finds the table in a grid of cells, as people lay one out: under a title, with empty rows and columns about it.
import type { Cell, Table } from './job.ts';
import { withNumbers } from './numbers.ts';

/** How far down the header is looked for. */
const TITLE_ROWS = 30;

export const isFilled = (cell: Cell | undefined): boolean => cell !== null && cell !== undefined && cell !== '';
const widthOf = (row: Cell[]) => row.filter(isFilled).length;
const isLabel = (cell: Cell) => typeof cell === 'string' && /\p{L}/u.test(cell);

const isLabels = (row: Cell[] = []) => row.filter(isFilled).every(isLabel);
const isDate = (cell?: Cell) => /^(\d{1,4}[./-]\d\d?[./-]\d{2,4}\b|\d\d?[ -]\p{L}{3}[ -]\d{2,4}$)/u.test(String(cell));
const isAmount = (cell?: Cell) => /^[-+(\p{Sc}]*\d([\d,.' ]*\d)?[.,]\d\d[-)\p{Sc} ]*$/u.test(String(cell));

/** The header is the first row about as wide as the table. Titles and lines such as "Account: 123" are narrower. */
function headerIndex(rows: Cell[][], followsEmptyRow: (row?: Cell[]) => boolean): number {
  const start = rows.slice(0, 2 * TITLE_ROWS);
  const widest = Math.max(...start.map(widthOf));
  const isWide = (row: Cell[]) => widthOf(row) > widest / 2;
  const first = start.findIndex(isWide);
  // A full row of labels beats narrower ones above it, unless one of those holds figures under its own labels.
  const full = start.findIndex((row) => widthOf(row) === widest);
  const isHeader = isLabels(start[full]) && (!isLabels(start[first]) || !isLabels(start[full + 1]));
  const isBelowPreamble = followsEmptyRow(start[full]) && full - first < rows.length - full;
  const isBelowTitle = full - first <= 1 || !isLabels(start[first]) || isBelowPreamble;
  return isHeader && full <= TITLE_ROWS && isBelowTitle ? full : first;
}

/** Many banks export no header. Years or dates are headings if the corner beside them is empty. */
function isHeadings(row: Cell[], next: Cell[] = []): boolean {
  if (row.some((cell, place) => [isDate, isAmount].some((is) => is(cell) && is(next[place])))) return false;
  const corner = row.findIndex(isFilled) - 1;
  return row.some(isLabel) || isLabel(next[corner] ?? null);
}

/** Joins headings on two rows, such as 2025 and 2026, each over Units and Sales. */
function joinedHeadings(upper: Cell[] = [], lower: Cell[] = [], next: Cell[] = []): Cell[] | undefined {
  const labels = lower.filter(isFilled);
  const hasGroup = lower.some(
    (cell, place) =>
      isFilled(cell) && isFilled(upper[place]) && isFilled(lower[place + 1]) && !isFilled(upper[place + 1]),
  );
  const spansBoth = upper.some((cell, place) => isFilled(cell) && (!isFilled(lower[place]) || cell === lower[place]));
  const needsUpper = spansBoth || new Set(labels).size < labels.length;
  if (widthOf(upper) < 2 || !hasGroup || !needsUpper || !isLabels(lower) || isLabels(next)) return undefined;
  let group: Cell | undefined;
  return Array.from({ length: Math.max(upper.length, lower.length) }, (_, place) => {
    if (isFilled(upper[place]) || !isFilled(lower[place])) group = upper[place];
    return [...new Set([group, lower[place]])].filter(isFilled).join(' ');
  });
}

/** The headings, which may be none, and the index of the first row under them. */
function headerOf(rows: Cell[][], at: number): { headings: Cell[]; end: number } {
  for (const top of [at - 1, at]) {
    const headings = joinedHeadings(rows[top], rows[top + 1], rows[top + 2]);
    if (headings) return { headings, end: top + 2 };
  }
  const row = rows[at] as Cell[];
  return isHeadings(row, rows[at + 1]) ? { headings: row, end: at + 1 } : { headings: [], end: at };
}

/** Names a column without a heading by its place, and numbers headings that repeat. */
function columnNames(headings: Cell[], places: number[]): string[] {
  const taken = new Set<string>();
  return places.map((place) => {
    const heading =
      String(headings[place] ?? '')
        .replace(/\s+/g, ' ')
        .trim() || `Column ${place + 1}`;
    const name = taken.has(heading) ? `${heading} (column ${place + 1})` : heading;
    taken.add(name);
    return name;
  });
}

export function tableOf(grid: Cell[][]): Table | undefined {
  const filled = grid.filter((row) => row.some(isFilled));
  if (filled.length === 0) return undefined;
  const followsEmptyRow = (row: Cell[] = []) => grid[grid.indexOf(row) - 1]?.some(isFilled) === false;
  const { headings, end } = headerOf(filled, headerIndex(filled, followsEmptyRow));
  const isRepeat = (row: Cell[]) => headings.length > 1 && headings.every((heading, place) => heading === row[place]);
  const body = filled.slice(end).filter((row) => !isRepeat(row));
  const used = new Set<number>();
  for (const row of [headings, ...body]) for (const [place, cell] of row.entries()) if (isFilled(cell)) used.add(place);
  const places = [...used].sort((a, b) => a - b);
  const rows = body.map((row) => places.map((place) => (isFilled(row[place]) ? (row[place] as Cell) : null)));
  return withNumbers({ columns: columnNames(headings, places), rows });
}
