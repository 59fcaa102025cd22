import type { Cell, Table } from './job.ts';

/** A double holds this many digits exactly. Longer numbers are ids. */
const MAX_DIGITS = 15;

/** With a decimal point, and with a decimal comma. A leading zero or plus marks a code or a telephone number. */
const NOTATIONS = [
  { pattern: /^-?(0|[1-9]\d*|[1-9]\d{0,2}([,'’ \u00a0\u202f]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?$/, decimal: '.' },
  { pattern: /^-?(0|[1-9]\d*|[1-9]\d{0,2}([.'’ \u00a0\u202f]\d{3})+)(,\d+)?$/, decimal: ',' },
];

function numbersIn(texts: (string | null)[], { pattern, decimal }: (typeof NOTATIONS)[number]): Cell[] | undefined {
  const isNumber = (text: string) => pattern.test(text) && text.replace(/\D/g, '').length <= MAX_DIGITS;
  if (!texts.every((text) => text === null || isNumber(text))) return undefined;
  return texts.map((text) => text && Number(text.replace(/[^\d-]/g, (mark) => (mark === decimal ? '.' : ''))));
}

/** Turns a column of text into numbers if all of it can be read so in just one way. "1.234" alone stays text. */
export function withNumbers(table: Table): Table {
  for (const place of table.columns.keys()) {
    const texts = table.rows.map(({ [place]: cell = null }) =>
      cell === null ? null : String(cell).replace(/^−/, '-'),
    );
    const [numbers, other] = NOTATIONS.map((notation) => numbersIn(texts, notation)).filter(Boolean);
    if (!numbers || other?.some((value, at) => value !== numbers[at])) continue;
    for (const [at, row] of table.rows.entries()) row[place] = numbers[at] as Cell;
  }
  return table;
}
