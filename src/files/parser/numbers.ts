import type { Cell, Table } from './job.ts';

/** A double holds this many digits exactly. Longer numbers are ids. */
const MAX_DIGITS = 15;

/** With a decimal point, and with a decimal comma. A leading zero or plus marks a code or a telephone number. */
const NOTATIONS = [
  { pattern: /^-?(0|[1-9]\d*|[1-9]\d{0,2}([,'’ \u00a0\u202f]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?$/, decimal: '.' },
  { pattern: /^-?(0|[1-9]\d*|[1-9]\d{0,2}([.'’ \u00a0\u202f]\d{3})+)(,\d+)?$/, decimal: ',' },
];

/** Words such as "n/a" have no digits. They stay as they are, and do not keep the rest of their column text. */
const isFigure = (cell: Cell | undefined): cell is string => typeof cell === 'string' && /[\d０-９]/.test(cell);

function numbersIn(texts: string[], { pattern, decimal }: (typeof NOTATIONS)[number]): number[] | undefined {
  const numbers: number[] = [];
  for (const text of texts) {
    const [digits = '', exponent = '0'] = text.split(/E(?=[+-]\d\d$)/i);
    if (!pattern.test(digits) || digits.replace(/\D/g, '').length > MAX_DIGITS) return undefined;
    numbers.push(Number(`${digits.replace(/[^\d-]/g, (mark) => (mark === decimal ? '.' : ''))}e${exponent}`));
  }
  return numbers;
}

const inAscii = (text: string) => text.replace(/^−/, '-').replace(/[，-９]/g, (wide) => wide.normalize('NFKC'));

/** Turns a column's figures into numbers if all of them can be read so in just one way. "1.234" alone stays text. */
export function withNumbers(table: Table): Table {
  for (const place of table.columns.keys()) {
    const rows = table.rows.filter((row) => isFigure(row[place]));
    const texts = rows.map((row) => inAscii(row[place] as string));
    const [numbers, other] = NOTATIONS.map((notation) => numbersIn(texts, notation)).filter(Boolean);
    if (!numbers || other?.some((value, at) => value !== numbers[at])) continue;
    for (const [at, row] of rows.entries()) row[place] = numbers[at] as number;
  }
  return table;
}
