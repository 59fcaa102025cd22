import { convert, type FormatCallback, type HtmlToTextOptions } from 'html-to-text';
import { decodeText, isCharset } from '../text.ts';
import type { DocumentJob, Parsed } from './job.ts';
import { tableRow } from './table-text.ts';

const PICTURE = '[picture';
/** A noncharacter, which no text holds. */
const CELL_END = '\ufdd0';
const MAX_SPAN = 100;

const picture: FormatCallback = ({ attribs }, _walk, builder) =>
  builder.addInline(attribs?.alt ? `${PICTURE}: ${attribs.alt}]` : `${PICTURE}]`);

type Node = Parameters<FormatCallback>[0];

const spanOf = ({ attribs }: Node, name: string) => Math.max(1, Math.min(Number(attribs?.[name]) || 1, MAX_SPAN));
const descendants = (node: Node): Node[] => (node.children ?? []).flatMap((child) => [child, ...descendants(child)]);

/** What was entered in a form's field, or ticked. */
const input: FormatCallback = ({ attribs: { type = '', value, checked } }, _walk, builder) => {
  if (/^(checkbox|radio)$/i.test(type)) builder.addInline(checked === undefined ? ' [ ] ' : ' [x] ');
  else if (value && !/^(hidden|password)$/i.test(type)) builder.addInline(` ${value} `);
};

const select: FormatCallback = (list, walk, builder) => {
  const options = descendants(list).filter(({ name }) => name === 'option');
  const chosen = options.filter(({ attribs }) => attribs.selected !== undefined);
  walk(chosen.length > 0 ? chosen : options.slice(0, 1), builder);
};

/** For each group of rows, how many more rows each column's last cell reaches down. */
const rowsCovered = new WeakMap<object, number[]>();

/** Writes a row on one line with bars between its cells, so that an empty cell still takes its place. */
const row: FormatCallback = (node, walk, builder) => {
  const cells = node.children.filter(({ name }) => name === 'td' || name === 'th');
  const covered = (rowsCovered.get(node.parent ?? node) ?? []).map((rows) => rows - 1);
  rowsCovered.set(node.parent ?? node, covered);
  let [place, skipped] = [0, 0];
  builder.openBlock({ leadingLineBreaks: 1 });
  builder.openBlock();
  for (const cell of cells) {
    for (; (covered[place] ?? 0) > 0; place++, skipped++) builder.addInline(CELL_END);
    walk(cell.children, builder);
    builder.addInline(CELL_END.repeat(spanOf(cell, 'colspan')));
    for (const end = place + spanOf(cell, 'colspan'); place < end; place++) covered[place] = spanOf(cell, 'rowspan');
  }
  // A row of one cell only lays out the page.
  const write = (text: string) => {
    const texts = text
      .split(CELL_END)
      .slice(0, -1)
      .map((cell) => cell.trim());
    return cells.length + skipped > 1 ? tableRow(texts.map((cell) => cell.replace(/\n+/g, '\n'))) : texts.join('');
  };
  builder.closeBlock({ blockTransform: write });
  builder.closeBlock({ trailingLineBreaks: 1 });
};

const surrounded = (prefix: string, suffix: string, ...selectors: string[]) =>
  selectors.map((selector) => ({ selector, format: 'inlineSurround', options: { prefix, suffix } }));

/** The formatters and selectors in `more` win over those here. */
export function textOfHtml(html: string, more: HtmlToTextOptions = {}): Parsed {
  const text = convert(html, {
    ...more,
    wordwrap: false,
    limits: { maxInputLength: Number.POSITIVE_INFINITY },
    formatters: { picture, row, input, select, ...more.formatters },
    selectors: [
      ...['img', 'canvas'].map((selector) => ({ selector, format: 'picture' })),
      ...['input', 'select'].map((selector) => ({ selector, format: selector })),
      ...['dt', 'dd', 'caption', 'figcaption', 'summary', 'address'].map((selector) => ({
        selector,
        format: 'block',
      })),
      ...surrounded(`${PICTURE}] `, ' ', 'svg'),
      ...surrounded(' ', ' ', 'text', 'option', 'label', 'button', 'textarea', '[style*=flex]>span', '.flex>span'),
      ...surrounded('<del>', '</del>', 'strike', 'span[style*=line-through][style]'),
      { selector: 'a', options: { hideLinkHrefIfSameAsText: true } },
      { selector: 'tr', format: 'row' },
      ...['sup', 'sub', 'del', 's'].map((selector) => ({ selector, format: 'inlineTag' })),
      ...['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((selector) => ({ selector, options: { uppercase: false } })),
      ...(more.selectors ?? []),
    ],
  });
  return { text, gaps: text.includes(PICTURE) ? ['Its pictures were not read. They are marked as [picture].'] : [] };
}

export function decodeHtml(bytes: Uint8Array, charset?: string): string {
  const declared = /<meta[^>]+charset=["']?([\w-]+)/i.exec(Buffer.from(bytes.subarray(0, 2048)).toString('latin1'));
  return decodeText(bytes, charset ?? declared?.slice(1).find(isCharset));
}

export const readHtml = ({ bytes, charset }: DocumentJob): Parsed => textOfHtml(decodeHtml(bytes, charset));
