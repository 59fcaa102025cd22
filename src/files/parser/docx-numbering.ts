// Word stores no paragraph's number, only the rules to count by (ECMA-376 Part 1, §17.9).
import type { Element } from '@xmldom/xmldom';
import { childrenOf, parse } from './xml.ts';

/** What mammoth reports about a paragraph's position in a list. */
export interface ListPosition {
  level: string;
  paragraphStyleId?: string;
}

interface List {
  levels: (Element | undefined)[];
  /** The counter of each level. Lists with the same definition share these, since each continues the previous one. */
  counts: number[];
  /** The start override of each level. It is removed once used. */
  restarts: Map<number, number>;
}

const LEVELS = [0, 1, 2, 3, 4, 5, 6, 7, 8];
/** Word's own limit. */
const MAX_START = 32_767;
const ROMAN = { m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 };

const attribute = (element: Element, name: string) => element.getAttributeNS(element.namespaceURI, name) ?? '';
const child = (parent: Element | undefined, name: string) => parent && childrenOf(parent, name)[0];
const atLevel = (elements: Element[], level: number) =>
  elements.find((one) => Number(attribute(one, 'ilvl')) === level);
const startAt = (text: string | undefined) => Math.max(0, Math.min(Number(text) || 0, MAX_START));

function setting(parent: Element | undefined, name: string): string | undefined {
  const element = child(parent, name);
  return element && attribute(element, 'val');
}

function roman(count: number): string {
  const [numeral, value] = Object.entries(ROMAN).find(([, value]) => value <= count) ?? [];
  return value ? numeral + roman(count - value) : '';
}

/** After z come aa and bb. */
const letter = (count: number) => String.fromCharCode(97 + ((count - 1) % 26)).repeat(Math.ceil(count / 26));

function formatNumber(count: number, format = 'decimal'): string {
  if (format === 'none') return '';
  if (format === 'decimalZero') return String(count).padStart(2, '0');
  if (!/^(lower|upper)(Roman|Letter)$/.test(format)) return String(count);
  const text = format.endsWith('Roman') ? roman(count) : letter(count);
  return format.startsWith('upper') ? text.toUpperCase() : text;
}

function listOf(instance: Element, definition: Element, counts: number[]): List {
  const restarts = new Map<number, number>();
  const levels = LEVELS.map((level) => {
    const override = atLevel(childrenOf(instance, 'lvlOverride'), level);
    const start = setting(override, 'startOverride');
    if (start !== undefined) restarts.set(level, startAt(start));
    return child(override, 'lvl') ?? atLevel(childrenOf(definition, 'lvl'), level);
  });
  return { levels, counts, restarts };
}

export class Numbering {
  /** Keyed by style name: a real style, or the one that `forMammoth` makes up for the list. */
  readonly #lists = new Map<string | undefined, List>();
  /** The numbering XML with a style name on each level. Mammoth passes on nothing else that tells lists apart. */
  readonly forMammoth: string;

  constructor(xml: string) {
    const root = parse(xml).documentElement as Element;
    const definitions = childrenOf(root, 'abstractNum').map((element) => ({ element, counts: [] }));
    const byId = new Map(definitions.map((one) => [attribute(one.element, 'abstractNumId'), one]));
    const byStyle = new Map(definitions.map((one) => [setting(one.element, 'styleLink') ?? '', one]));
    const parts = childrenOf(root, 'num').map((instance) => {
      const named = byId.get(setting(instance, 'abstractNumId') ?? '');
      const link = setting(named?.element, 'numStyleLink');
      const definition = link ? byStyle.get(link) : named;
      if (!definition) return '';
      return this.#add(attribute(instance, 'numId'), listOf(instance, definition.element, definition.counts));
    });
    this.forMammoth = `<w:numbering xmlns:w="${root.namespaceURI}">${parts.join('')}</w:numbering>`;
  }

  /** Counts a paragraph and returns its label, such as "2.1" or "-". */
  next(position: ListPosition): string {
    const [list, level] = [this.#lists.get(position.paragraphStyleId), Number(position.level)];
    if (!list) return '-';
    const { levels, counts, restarts } = list;
    const startOf = (at: number) => startAt(setting(levels[at], 'start'));
    counts[level] = restarts.get(level) ?? (counts[level] ?? startOf(level) - 1) + 1;
    restarts.delete(level);
    for (const at of LEVELS) {
      if (at < level) counts[at] ??= startOf(at);
      else if (at > level && level < Number(setting(levels[at], 'lvlRestart') ?? at)) delete counts[at];
    }
    if (setting(levels[level], 'numFmt') === 'bullet') return '-';
    const isLegal = child(levels[level], 'isLgl');
    return (setting(levels[level], 'lvlText') ?? `%${level + 1}.`).replace(/%([1-9])/g, (_, n) =>
      formatNumber(counts[n - 1] ?? startOf(n - 1), isLegal ? 'decimal' : setting(levels[n - 1], 'numFmt')),
    );
  }

  #add(id: string, list: List): string {
    const text = (value: string) => value.replace(/[&<"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
    const define = (name: string, styleOf: (level: Element) => string | undefined) => {
      const levels = list.levels.map((level, at) => {
        const style = level && styleOf(level);
        if (!style) return '';
        this.#lists.set(style, list);
        return `<w:lvl w:ilvl="${at}"><w:pStyle w:val="${text(style)}"/></w:lvl>`;
      });
      return `<w:abstractNum w:abstractNumId="${text(name)}">${levels.join('')}</w:abstractNum>`;
    };
    const unclaimed = (style?: string) => (this.#lists.has(style) ? undefined : style);
    return [
      define(id, () => `list ${id}`),
      define(`styles ${id}`, (level) => unclaimed(setting(level, 'pStyle'))),
      `<w:num w:numId="${text(id)}"><w:abstractNumId w:val="${text(id)}"/></w:num>`,
    ].join('');
  }
}
