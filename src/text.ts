/** The first `length` UTF-16 units, never ending in half of a surrogate pair. */
export function cut(text: string, length: number): string {
  if (text.length <= length) return text;
  const last = text.charCodeAt(length - 1);
  return text.slice(0, last >= 0xd800 && last <= 0xdbff ? length - 1 : length);
}

/** One line without control characters, for titles and labels. */
export function oneLine(text: string, length: number): string {
  return cut(text.replace(/[\s\p{Cc}\p{Cs}]+/gu, ' ').trim(), length);
}
