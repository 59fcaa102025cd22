import type { Cell } from './job.ts';

const cellText = (cell: Cell) =>
  String(cell ?? '')
    .replaceAll('|', '\\|')
    .replaceAll('\n', ' / ');

/** A row of a Markdown table. */
export const tableRow = (cells: Cell[]): string => `| ${cells.map(cellText).join(' | ')} |`;
