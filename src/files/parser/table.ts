// Finds the table in a grid of cells, as people lay one out: under a title, with empty rows and columns about it.
import type { Cell, Table } from './job.ts';
import { withNumbers } from './numbers.ts';

/** How far down the header is looked for. */
const TITLE_ROWS = 30;

export const isFilled = (cell: Cell | undefined): boolean => cell !== null && cell !== undefined && cell !== '';
const widthOf = (row: Cell[]) => row.filter(isFilled).length;
const isLabel = (cell: Cell) => typeof cell === 'string' && /\p{L}/u.test(cell);

/** The header is the first row about as wide as the table. Titles and lines such as "Account: 123" are narrower. */
function headerIndex(rows: Cell[][]): number {
  const start = rows.slice(0, 2 * TITLE_ROWS);
  const widest = Math.max(...start.map(widthOf));
  const isWide = (row: Cell[]) => widthOf(row) > widest / 2;
  const first = start.findIndex(isWide);
  // A full row of labels beats narrower ones above it, unless one of those holds figures under its own labels.
  const full = start.findIndex((row) => widthOf(row) === widest);
  const isLabels = (row: Cell[] = []) => row.filter(isFilled).every(isLabel);
  const isHeader = isLabels(start[full]) && (!isLabels(start[first]) || !isLabels(start[full + 1]));
  return isHeader && full <= TITLE_ROWS && (full - first <= 1 || !isLabels(start[first])) ? full : first;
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
  const at = headerIndex(filled);
  // A first row with no word in it is data.
  const headings = filled[at]?.some(isLabel) ? (filled[at] as Cell[]) : [];
  const isRepeat = (row: Cell[]) => headings.length > 1 && headings.every((heading, place) => heading === row[place]);
  const body = filled.slice(headings.length > 0 ? at + 1 : at).filter((row) => !isRepeat(row));
  const used = new Set<number>();
  for (const row of [headings, ...body]) for (const [place, cell] of row.entries()) if (isFilled(cell)) used.add(place);
  const places = [...used].sort((a, b) => a - b);
  const rows = body.map((row) => places.map((place) => (isFilled(row[place]) ? (row[place] as Cell) : null)));
  return withNumbers({ columns: columnNames(headings, places), rows });
}
