import Papa from 'papaparse';
import { decodeText } from '../text.ts';
import type { DocumentJob, Parsed } from './job.ts';
import { tableOf } from './table.ts';

const SEPARATORS = ['\t', ';', ',', '|'];
const SAMPLE_ROWS = 100;
/** One heading over figures such as 12,50 or 1,200.00, whose commas separate nothing. */
const ONE_COLUMN = /^[^,;\t|\n]+(\n+-?\d[\d.,]*)+\n*$/;

const parse = (text: string, delimiter: string, preview = 0) =>
  Papa.parse<string[]>(text, { delimiter, preview, newline: '\n', transform: (cell) => cell.trim() });

/**
 * The separator that splits the most rows alike. Papa's own choice looks at ten lines, and so is misled by a title,
 * and by decimal commas.
 */
function separatorOf(text: string): string {
  if (ONE_COLUMN.test(text.split('\n', SAMPLE_ROWS).join('\n'))) return '\t';
  const scores = SEPARATORS.map((separator) => {
    const { data, errors } = parse(text, separator, SAMPLE_ROWS);
    const widths = data.map(({ length }) => length).filter((width) => width > 1);
    return (
      Math.max(0, ...widths.map((width) => widths.filter((other) => other === width).length)) -
      errors.length / SAMPLE_ROWS
    );
  });
  return SEPARATORS[scores.indexOf(Math.max(...scores))] as string;
}

/** The text stays as it was written, and the rows are kept beside it. */
export function readCsv({ bytes, charset }: DocumentJob): Parsed {
  const text = decodeText(bytes, charset);
  const [declaration = '', declared] = /^"?sep=(.)"?[^\S\n]*\n/i.exec(text) ?? [];
  const body = text.slice(declaration.length);
  const { data, errors } = parse(body, declared ?? separatorOf(body));
  const [error] = errors;
  if (error) {
    const line = text.slice(0, declaration.length + (error.index ?? 0)).split('\n').length;
    return {
      text,
      gaps: [`A quotation mark on line ${line} is out of place, so the file was read as text and not as rows.`],
    };
  }
  const table = tableOf(data);
  return { text, tables: table && [table] };
}
