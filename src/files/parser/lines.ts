/** A run of text as PDF.js gives it. `transform[4]` is its distance from the left. */
interface TextItem {
  str: string;
  dir: string;
  transform: number[];
  hasEOL: boolean;
}

/** Shaped Arabic and Hebrew letters and Kangxi radicals, which fonts report in place of the ordinary characters. */
const PRESENTATION_FORMS = /[\u2f00-\u2fd5\ufb1d-\ufdff\ufe70-\ufefc]+/g;

const isRtl = ({ dir }: TextItem) => dir === 'rtl';

/** Chromium draws Arabic letter by letter from the left, and PDF.js reorders only within an item. */
function inReadingOrder(line: TextItem[]): TextItem[] {
  const [first, last] = [line.findIndex(isRtl), line.findLastIndex(isRtl)];
  if ((line[first]?.transform[4] ?? 0) >= (line[last]?.transform[4] ?? 0)) return line;
  const balance = line.reduce((sum, item) => sum + item.str.trim().length * (isRtl(item) ? 1 : -1), 0);
  if (balance > 0) return line.toReversed();
  return [...line.slice(0, first), ...line.slice(first, last + 1).reverse(), ...line.slice(last + 1)];
}

export function textOfItems(items: TextItem[]): string {
  const lines: TextItem[][] = [[]];
  for (const item of items) {
    lines.at(-1)?.push(item);
    if (item.hasEOL) lines.push([]);
  }
  const texts = lines.map((line) => inReadingOrder(line).reduce((text, { str }) => text + str, ''));
  return texts.join('\n').replace(PRESENTATION_FORMS, (forms) => forms.normalize('NFKC'));
}
