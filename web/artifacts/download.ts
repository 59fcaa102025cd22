import { BYTE_ORDER_MARK, csvLine, withoutFormulas } from '../../src/util/csv.ts';
import type { Json } from '../../src/util/json.ts';

const KEEP_URL_MS = 60_000;

export function cellText(cell: Json | undefined): string {
  return typeof cell === 'string' ? cell : cell === null || cell === undefined ? '' : JSON.stringify(cell);
}

/** The type keeps a browser from showing the text as a page of the host's origin. */
function save(name: string, parts: string[]): void {
  const href = URL.createObjectURL(new Blob(parts, { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_URL_MS);
}

export function saveFile(name: string, text: string): void {
  save(name, [/\.[ct]sv\W*$/i.test(name) ? withoutFormulas(text) : text]);
}

export function saveTable(title: string, rows: Json[][]): void {
  const lines = rows.map((row) => csvLine(row.map((cell) => (typeof cell === 'number' ? cell : cellText(cell)))));
  save(`${title || 'table'}.csv`, [BYTE_ORDER_MARK, ...lines]);
}
