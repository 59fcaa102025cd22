import type { Json } from '../../util/json.ts';
import { textOf } from './document.ts';

/** Markup can be several times as long as its text. Nothing past this is looked at. */
const MARKUP_FACTOR = 4;
const TITLE_CHARS = 90;
const LINK = /\[([^[\]]*)\]\([^()\s]*\)/g;
const HTML_TAG = /<\/?(?:a|b|br|code|div|em|i|li|ol|p|pre|span|strong|ul|h\d)\b[^<>]*>/gi;

/** A description on one line, without markup or links' addresses. A long one ends at a sentence where it can. */
export function shortProse(given: Json | undefined, maxChars: number): string {
  const text = textOf(given)
    .slice(0, maxChars * MARKUP_FACTOR)
    .replace(LINK, '$1')
    .replace(HTML_TAG, ' ')
    .replace(/\s+/g, ' ')
    .trim();
  if (text.length <= maxChars) return text;
  const sentenceEnd = text.lastIndexOf('. ', maxChars) + 1;
  return sentenceEnd > maxChars / 3 ? text.slice(0, sentenceEnd) : `${text.slice(0, maxChars).replace(/\s\S*$/, '')}…`;
}

/** Without its full stop, and short enough for a card's heading. */
export const firstSentence = (text: string): string =>
  shortProse(text.split(/\.(?: (?=\p{Lu})|$)/u, 1)[0], TITLE_CHARS);
