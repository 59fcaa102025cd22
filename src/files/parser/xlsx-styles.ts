// What a cell's style adds to its meaning: a currency, a unit, a percent sign, leading zeros, or a line through it.
import type { Element } from '@xmldom/xmldom';
import type { Cell } from './job.ts';
import { childrenOf, elements } from './xml.ts';

const BUILT_IN_FORMATS: Record<string, string> = { 9: '0%', 10: '0.00%' };
const FORMAT_TOKEN = /"[^"]*"|\[[^\]]*\]|[\\_*].|General|./giu;
const SECTION = /(?:"[^"]*"|\\.|[^;])+/g;
const CELL = /<(?:\w+:)?c( [^<>]*[^/])>/g;
const STYLED_RUN = /(<rPr>(?:(?!<\/?rPr>).)*<\/rPr>\s*<t\b[^<>]*>)([^<]+)/gs;

/** One section of a number format. Its rounding and separators are ignored, so that no digit is lost. */
interface Notation {
  before: string;
  after: string;
  isPercent: boolean;
  digits: number;
}

export interface Style {
  positive?: Notation;
  negative?: Notation;
  isStruck: boolean;
}

function literalOf(token: string): string {
  if (token.startsWith('[')) return /^\[\$([^\]-]*)/.exec(token)?.[1] ?? '';
  if (token.startsWith('"')) return token.slice(1, -1);
  return /^[_*@]/.test(token) ? '' : token.replace(/^\\/, '');
}

function notationOf(section: string): Notation | undefined {
  const tokens: string[] = section.match(FORMAT_TOKEN) ?? [];
  const isDigit = (token: string) => /^([0#?]|General)$/i.test(token);
  const [first, last] = [tokens.findIndex(isDigit), tokens.findLastIndex(isDigit)];
  // A comma after the digits divides by a thousand, and its unit would be wrong beside the whole number.
  if (first < 0 || tokens[last + 1] === ',') return undefined;
  const textOf = (some: string[]) =>
    some
      .map(literalOf)
      .join('')
      .replace(/[()+]|^\s*-|-\s*$/g, '');
  const [before, after] = [textOf(tokens.slice(0, first)).trimStart(), textOf(tokens.slice(last + 1)).trimEnd()];
  const digits = /^0{2,}$/.test(tokens.slice(first, last + 1).join('')) ? last + 1 - first : 0;
  return before || after || digits ? { before, after, digits, isPercent: tokens.includes('%') } : undefined;
}

const isOn = (flag: Element) => !/^(0|false)$/.test(flag.getAttribute('val') ?? '');

/** By the number that a cell names in `s`. A style that adds nothing is undefined. */
export function stylesOf(part: Element): (Style | undefined)[] {
  const listOf = (name: string) => childrenOf(part, name).flatMap((list) => childrenOf(list));
  const formats = new Map(
    listOf('numFmts').map((one) => [one.getAttribute('numFmtId'), one.getAttribute('formatCode')]),
  );
  const struckFonts = listOf('fonts').map((font) => elements(font, 'strike').some(isOn));
  return listOf('cellXfs').map((style) => {
    const id = style.getAttribute('numFmtId') ?? '';
    const [first = '', second = first] = (formats.get(id) ?? BUILT_IN_FORMATS[id] ?? '').match(SECTION) ?? [];
    const [positive, negative] = [notationOf(first), notationOf(second)];
    const isStruck = struckFonts[Number(style.getAttribute('fontId'))] ?? false;
    return positive || negative || isStruck ? { positive, negative, isStruck } : undefined;
  });
}

export const columnIndex = (letters: string): number =>
  [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) - 1;

function written(value: number, { before, after, isPercent, digits }: Notation): string {
  const size = isPercent ? Number((Math.abs(value) * 100).toPrecision(15)) : Math.abs(value);
  return `${value < 0 ? '-' : ''}${before}${String(size).padStart(digits, '0')}${after}`;
}

/**
 * Gives the grid as the sheet shows it. In `grid` itself, codes with leading zeros become text, and so do the amounts
 * of a column with several currencies or units, which must not be summed.
 */
export function applyStyles(grid: Cell[][], xml: string, styles: (Style | undefined)[]): Cell[][] {
  if (!styles.some(Boolean)) return grid;
  const shown = grid.map((row) => [...row]);
  const amounts: { units: Set<string>; texts: Map<Cell[], string> }[] = [];
  for (const [, attributes = ''] of xml.matchAll(CELL)) {
    const style = styles[Number(/ s="(\d+)"/.exec(attributes)?.[1] ?? 0)];
    const [, letters = '', number] = (style && / r="([A-Z]+)(\d+)"/.exec(attributes)) || [];
    const [row, shownRow, place] = [grid[Number(number) - 1], shown[Number(number) - 1], columnIndex(letters)];
    const value = row?.[place] ?? null;
    if (!style || !row || !shownRow || value === null) continue;
    const notation = typeof value === 'number' && (value < 0 ? style.negative : style.positive);
    const text = notation ? written(value, notation) : String(value);
    shownRow[place] = style.isStruck ? `<del>${text}</del>` : text;
    if (!notation || notation.isPercent || !style.positive) continue;
    const unit = `${style.positive.before}${style.positive.after}`.trim();
    if (notation.digits > 2) row[place] = text;
    else if (unit) {
      amounts[place] ??= { units: new Set(), texts: new Map() };
      amounts[place].units.add(unit);
      amounts[place].texts.set(row, text);
    }
  }
  for (const [place, column] of amounts.entries()) {
    if (column && column.units.size > 1) for (const [row, text] of column.texts) row[place] = text;
  }
  return shown;
}

/** Tags the raised, lowered and struck parts of a cell's text, or $450 with the footnote mark 1 would read as $4501. */
export function withRunsTagged(xml: string): string {
  return xml.replace(STYLED_RUN, (run, start, text) => {
    const tag = /<strike(?! val="(0|false)")/.test(start) ? 'del' : /val="(sup|sub)(er)?script"/.exec(start)?.[1];
    return tag ? `${start}&lt;${tag}&gt;${text}&lt;/${tag}&gt;` : run;
  });
}
