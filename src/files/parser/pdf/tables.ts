// Writes lines as text, and cells that line up as a table, so that a figure stays under its heading beside empty cells.
import { tableRow } from '../table-text.ts';
import { isRightToLeft } from './direction.ts';
import type { Line, Span, TextCell } from './lines.ts';

/** Lines that are more than this many font sizes apart belong to different blocks. */
const BLOCK_GAP = 4.5;
const WRAP_GAP = 1.5;
const ALIGNED_POINTS = 6;
const MAX_HEADING_LINES = 3;
const AMOUNT = /^\S*\d[.,]\d\d\S?$/;

/** A table's columns from the left, and its headings if it has any. */
export interface Grid {
  columns: Span[];
  header?: Line;
  /** The columns that hold only words. */
  worded: Span[];
}

const overlap = (a: Span, b: Span) => Math.min(a.right, b.right) - Math.max(a.left, b.left);
const under = (columns: Span[], cell: Span) => columns.filter((column) => overlap(column, cell) > 0);
const isRow = ({ cells }: Line) => cells.length > 1;
const isWords = ({ text }: { text: string }) => (text.match(/\p{L}/gu)?.length ?? 0) > (text.match(/\d/g)?.length ?? 0);

const isFigure = ({ text }: TextCell) => /^[^\p{L}]*\d[^\p{L}]*$/u.test(text);

function headerOf(rows: Line[]): Line | undefined {
  const most = Math.max(...rows.map(({ cells }) => cells.length));
  const isHeader = ({ cells }: Line) => cells.length >= most - 1 && cells.length > most / 2 && cells.every(isWords);
  const at = rows.findIndex(isHeader);
  const [first, next, body] = at < 0 ? [] : rows.slice(at, at + 3);
  // A line of the account's details may stand just above the headings.
  const isDetails =
    first && next && isHeader(next) && next.cells.length > first.cells.length && body && !isHeader(body);
  return isDetails ? next : first;
}

/** Undefined if a cell is over or under several, as a heading of a group of columns is. */
function stacked(upper: Line, lower: Line): Line | undefined {
  const spansSeveral = (a: Line, b: Line) => a.cells.some((cell) => under(b.cells, cell).length > 1);
  if (spansSeveral(upper, lower) || spansSeveral(lower, upper)) return undefined;
  const cells = upper.cells.map((cell) => ({ ...cell }));
  for (const cell of lower.cells) {
    const above = cells.find((one) => overlap(one, cell) > 0);
    if (!above) cells.push({ ...cell });
    else {
      const [left, right] = [Math.min(above.left, cell.left), Math.max(above.right, cell.right)];
      Object.assign(above, { left, right, text: `${above.text} ${cell.text}` });
    }
  }
  return { ...lower, cells: cells.sort((a, b) => a.left - b.left) };
}

/** Joins the lines of wrapped headings, which are closer to each other than to the first row of figures. */
function withHeadingsUnwrapped(lines: Line[]): Line[] {
  const isHeadings = (line?: Line) => line && isRow(line) && line.cells.every(({ text }) => !/\d/.test(text));
  const end = lines.findIndex((line, at) => isRow(line) && !isHeadings(line) && isHeadings(lines[at - 1]));
  const gapAbove = (at: number) => (lines[at] as Line).baseline - (lines[at - 1] as Line).baseline;
  let [start, header] = [end - 1, lines[end - 1]];
  for (; header && end - start < MAX_HEADING_LINES && isHeadings(lines[start - 1]); start--) {
    const isClose = gapAbove(start) < Math.min(WRAP_GAP * header.size, gapAbove(end) - 0.1 * header.size);
    const joined = isClose && stacked(lines[start - 1] as Line, header);
    if (!joined) break;
    header = joined;
  }
  return header ? lines.toSpliced(start, end - start, header) : lines;
}

/** A heading on the left of its column need not overlap the figures on the right, which then seem to have none. */
function withHeadingsJoined(columns: Span[], header: Line, rows: Line[]): Span[] {
  const holds = (column: Span, { cells }: Line) =>
    cells.some((cell) => overlap(column, cell) > 0 && under(columns, cell).length === 1);
  const body = rows.slice(rows.indexOf(header) + 1);
  const bareHeadings = new Set(
    columns.filter((column) => holds(column, header) && !body.some((row) => holds(column, row))),
  );
  const unheaded = columns.filter((column) => !holds(column, header) && body.some((row) => holds(column, row)));
  const joined = unheaded.filter((column) => {
    const at = columns.indexOf(column);
    const heading = [columns[at - 1], columns[at + 1]].find((beside) => beside && bareHeadings.delete(beside));
    return (
      heading &&
      Object.assign(heading, {
        left: Math.min(heading.left, column.left),
        right: Math.max(heading.right, column.right),
      })
    );
  });
  return columns.filter((column) => !joined.includes(column));
}

/** The fullest rows come first, so that a cell which spans columns cannot fuse them. */
function gridOf(rows: Line[]): Grid {
  const columns: Span[] = [];
  for (const { cells } of rows.toSorted((a, b) => b.cells.length - a.cells.length)) {
    for (const { left, right } of cells) {
      const [column, another] = under(columns, { left, right });
      if (!column) columns.push({ left, right });
      else if (!another)
        Object.assign(column, { left: Math.min(column.left, left), right: Math.max(column.right, right) });
    }
  }
  columns.sort((a, b) => a.left - b.left);
  const header = headerOf(rows);
  const joined = header ? withHeadingsJoined(columns, header, rows) : columns;
  const cells = rows.slice(header ? rows.indexOf(header) + 1 : 0).flatMap((row) => row.cells);
  const holding = (test: (cell: TextCell) => boolean) =>
    new Set(cells.filter(test).map((cell) => columnOf(joined, cell)));
  const [words, figures] = [holding(isWords), holding(isFigure)];
  return { header, columns: joined, worded: joined.filter((_, at) => words.has(at) && !figures.has(at)) };
}

function columnOf(columns: Span[], cell: Span): number {
  const overlaps = columns.map((column) => overlap(column, cell));
  const most = Math.max(...overlaps);
  return most > 0
    ? overlaps.indexOf(most)
    : Math.max(
        0,
        columns.findLastIndex(({ left }) => left <= cell.left),
      );
}

function textsOf(columns: Span[], { cells }: Line): string[] {
  const texts = columns.map(() => '');
  for (const cell of cells) {
    const at = columnOf(columns, cell);
    texts[at] = `${texts[at]} ${cell.text}`.trim();
  }
  return texts;
}

/** Whether rows go on with the table of the page before, some of whose columns may be empty on this page. */
function continues({ columns, worded }: Grid, rows: Line[]): boolean {
  const offsets = (a: Span, b: Span) => [a.left - b.left, a.right - b.right, (a.left + a.right - b.left - b.right) / 2];
  const isInColumn = (cell: TextCell) =>
    under(columns, cell).some((column) => offsets(column, cell).some((offset) => Math.abs(offset) < ALIGNED_POINTS));
  const fits = ({ cells }: Line) =>
    // Two cells of words are more likely the page's footer.
    (cells.length > 2 || (cells.every(isInColumn) && !cells.every(isWords))) &&
    !cells.some((cell) => isFigure(cell) && worded.includes(columns[columnOf(columns, cell)] as Span)) &&
    cells.filter(isInColumn).length >= cells.length - 1 &&
    new Set(cells.map((cell) => columnOf(columns, cell))).size === cells.length;
  return !headerOf(rows) && rows.filter(fits).length >= rows.length / 2;
}

function plainText({ cells }: Line): string {
  const texts = cells.map(({ text }) => text);
  return (texts.length > 1 && isRightToLeft([...texts.join('')]) ? texts.reverse() : texts).join(' ');
}

function tableText({ columns }: Grid, lines: Line[]): string[] {
  const lastRow = lines.findLastIndex(isRow);
  const written: (string | string[])[] = [];
  for (const [at, line] of lines.entries()) {
    const [cell] = line.cells as [TextCell];
    const [above, column] = [written.at(-1), columnOf(columns, cell)];
    const gap = line.baseline - (lines[at - 1]?.baseline ?? 0);
    const gapBelow = (lines[at + 1]?.baseline ?? Number.POSITIVE_INFINITY) - line.baseline;
    const isAlone = !isRow(line);
    const spans = under(columns, cell).length > 1;
    const isClose = gap < WRAP_GAP * line.size && gap < gapBelow + 0.1 * line.size;
    // A line alone in the first column may as well be a subheading, so it is never joined to the row above.
    const isWrapped = isAlone && !spans && isClose && column > 0;
    if (isWrapped && Array.isArray(above) && isWords({ text: above[column] ?? '' })) above[column] += ` ${cell.text}`;
    else if (isAlone && (spans || (at > lastRow && (column === 0 || isWords(cell))))) written.push(cell.text);
    else written.push(textsOf(columns, line));
  }
  return written.map((row) => (Array.isArray(row) ? tableRow(row) : row));
}

/** Whether amounts stand in a column that has no heading, in a table that has some. */
function hasUnheadedAmounts({ columns, header }: Grid, rows: Line[]): boolean {
  if (!header) return false;
  const isUnheaded = (cell: TextCell) => {
    const at = columnOf(columns, cell);
    return at > 0 && under(header.cells, columns[at] as Span).length === 0;
  };
  return rows
    .slice(rows.indexOf(header) + 1)
    .some(({ cells }) => cells.some((cell) => AMOUNT.test(cell.text) && isUnheaded(cell)));
}

/** Text that is printed over other text, as when a figure was painted out and retyped. */
const isOverprinted = ({ cells, size }: Line) =>
  cells.some((cell, at) => at > 0 && overlap(cells[at - 1] as Span, cell) > size / 2);

/** Each block starts at a line with several cells, or is text. A wide space ends a table. */
function blocksOf(lines: Line[]): Line[][] {
  const blocks: Line[][] = [];
  for (const [at, line] of lines.entries()) {
    const [first] = blocks.at(-1) ?? [];
    const isNear = line.baseline - (lines[at - 1]?.baseline ?? 0) < BLOCK_GAP * line.size;
    if (first && isRow(first) && isNear) blocks.at(-1)?.push(line);
    else blocks.push([line]);
  }
  return blocks;
}

/** `earlier` is the widest table of the page before. The result's `grid` is this page's. */
export function pageText(sections: Line[][], earlier?: Grid): { text: string; grid?: Grid; isUnclear: boolean } {
  let widest: Grid | undefined;
  let isUnclear = sections.flat().some(isOverprinted);
  const texts = sections
    .flatMap(blocksOf)
    .map(withHeadingsUnwrapped)
    .flatMap((lines) => {
      const rows = lines.filter(isRow);
      const carried = rows.length > 0 && [widest, earlier].find((grid) => grid && continues(grid, rows));
      if (!carried && rows.length < 2 && !(rows[0] && rows[0].cells.length > 2)) return lines.map(plainText);
      const grid = carried || gridOf(rows);
      if (grid.columns.length >= (widest?.columns.length ?? 0)) widest = grid;
      isUnclear ||= hasUnheadedAmounts(grid, rows);
      const repeated = carried && grid.header ? [tableRow(textsOf(grid.columns, grid.header))] : [];
      return [...repeated, ...tableText(grid, lines)];
    });
  return { text: texts.join('\n'), grid: widest, isUnclear };
}
