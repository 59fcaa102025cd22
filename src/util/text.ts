/**
 * The first `length` UTF-16 units, never ending in half of a surrogate pair. They are copied, because what `slice`,
 * `trim` or a match returns keeps the whole of its source in memory, and `text` may be such a part already.
 */
export function cut(text: string, length: number): string {
  const last = text.charCodeAt(length - 1);
  const splitsPair = text.length > length && last >= 0xd800 && last <= 0xdbff;
  return structuredClone(text.slice(0, splitsPair ? length - 1 : length));
}

/** One line without control characters, for titles and labels. */
export function oneLine(text: string, length: number): string {
  return cut(text.replace(/[\s\p{Cc}\p{Cs}]+/gu, ' ').trim(), length);
}

/** Spells each UTF-16 unit as a JSON escape. */
export function asEscapes(text: string): string {
  return text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** The encoding that a byte-order mark names. */
export function bomEncoding([first, second]: Uint8Array): string | undefined {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  if (first === 0xfe && second === 0xff) return 'utf-16be';
  return first === 0xef && second === 0xbb ? 'utf-8' : undefined;
}

/** A name from code in plain words: `refund_order` and `refundOrder` give "Refund order". Other text stays as it is. */
export function readable(name: string): string {
  if (!/^[a-z][\w.-]*$/.test(name)) return name;
  const words = name
    .replace(/[_.-]+/g, ' ')
    .trimEnd()
    .replace(/(?<=[a-z\d])[A-Z](?=[a-z])/g, (start) => ` ${start.toLowerCase()}`);
  return words
    .replace(/^./, (first) => first.toUpperCase())
    .replace(/(?<=[a-z])(?=[A-Z])/g, ' ')
    .replace(/\b(id|url|sku)\b/gi, (short) => short.toUpperCase());
}

/** Letters that Unicode does not split into a plain letter and a mark. */
const PLAIN_LETTERS: Record<string, string> = { ø: 'o', ł: 'l', đ: 'd', ð: 'd', þ: 'th', æ: 'ae', œ: 'oe' };

/** Without case or accents. Going through upper case turns ß into ss, and the dotless ı into i. */
export const fold = (text: string): string =>
  text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toUpperCase()
    .toLowerCase()
    .replace(/[øłđðþæœς]/g, (letter) => PLAIN_LETTERS[letter] ?? 'σ');
