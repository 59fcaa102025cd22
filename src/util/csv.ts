/** Spreadsheets in many countries split at semicolons and line breaks, quoted or not, so a cell can start there too. */
const FORMULA_START = /(?<=^|[;\r\n])(?=(?:[^\S\r\n]|")*[=+\-@＝＋－＠])/g;
const CELL = /"([^"]*(?:""[^"]*)*)"|[^,;\t\r\n]+/g;
const NUMBER = /^\s*[+-]?[\d.,]+(e[+-]?\d+)?\s*$/i;

/** How Excel learns that a file is UTF-8. */
export const BYTE_ORDER_MARK = '\uFEFF';

const asText = (cell: string) => cell.replace(FORMULA_START, "'");

/** One line of CSV. Text that a spreadsheet would run as a formula gets an apostrophe. */
export function csvLine(cells: readonly (string | number)[]): string {
  return `${cells.map((cell) => `"${typeof cell === 'number' ? cell : asText(cell).replaceAll('"', '""')}"`).join()}\r\n`;
}

/** Gives the formulas in someone else's CSV an apostrophe, and changes nothing else. */
export function withoutFormulas(csv: string): string {
  return csv.replace(CELL, (cell, quoted?: string) => {
    if (NUMBER.test(quoted ?? cell)) return cell;
    return quoted === undefined ? asText(cell) : `"${asText(quoted)}"`;
  });
}
