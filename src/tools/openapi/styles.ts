// Writes a value in one of OpenAPI's styles, which are those of RFC 6570 and a few more.
import qs from 'qs';
import { isObject, type Json } from '../../util/json.ts';
import type { Style } from './endpoint.ts';

type Encode = (text: string) => string;
export type Pair = [name: string, value: string];

const DELIMITERS: Record<string, string> = { spaceDelimited: ' ', pipeDelimited: '|', tabDelimited: '\t' };

const textOf = (value: Json) => (typeof value === 'string' ? value : value === null ? '' : JSON.stringify(value));
const asItIs: Encode = (text) => text;
const delimiterOf = ({ style }: Style, encode: Encode) => encode(DELIMITERS[style] ?? '') || ',';

/** A list's items, an object's names and values, or the value alone. */
function piecesOf(value: Json, { style, explode }: Style, encode: Encode): string[] {
  if (style === 'json') return [encode(JSON.stringify(value))];
  if (!isObject(value)) return (Array.isArray(value) ? value : [value]).map((item) => encode(textOf(item)));
  const members = Object.entries(value).map(([name, item]) => [encode(name), encode(textOf(item))]);
  return explode ? members.map((member) => member.join('=')) : members.flat();
}

/** For a path or a header. */
export function writeInline(name: string, value: Json, how: Style, encode: Encode = asItIs): string {
  const pieces = piecesOf(value, how, encode);
  if (how.style === 'label') return `.${pieces.join(how.explode ? '.' : ',')}`;
  if (how.style !== 'matrix') return pieces.join(delimiterOf(how, encode));
  if (!how.explode) return `;${encode(name)}=${pieces.join(',')}`;
  return pieces.map((piece) => (isObject(value) ? `;${piece}` : `;${encode(name)}=${piece}`)).join('');
}

/** For a query or a form. */
export function writePairs(name: string, value: Json, how: Style, encode: Encode = asItIs): Pair[] {
  const isNested =
    typeof value === 'object' && Object.values(value ?? {}).some((item) => item && typeof item === 'object');
  // No other style says how to write a nested value, and brackets are what servers read.
  if (how.style === 'deepObject' || (isNested && how.style !== 'json')) {
    const written = new URLSearchParams(qs.stringify({ [name]: value }));
    return [...written].map(([key, item]) => [encode(key), encode(item)]);
  }
  if (how.explode && how.style !== 'json' && isObject(value)) {
    return Object.entries(value).map(([key, item]) => [encode(key), encode(textOf(item))]);
  }
  const pieces = piecesOf(value, how, encode);
  if (how.explode || pieces.length === 0) return pieces.map((piece) => [encode(name), piece]);
  return [[encode(name), pieces.join(delimiterOf(how, encode))]];
}
