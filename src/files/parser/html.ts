import { convert, type FormatCallback } from 'html-to-text';
import { decodeText, isCharset } from '../text.ts';
import type { DocumentJob, Parsed } from './job.ts';
import { tableRow } from './table-text.ts';

const PICTURE = '[picture';
/** A noncharacter, which no text holds. */
const CELL_END = '\ufdd0';
const MAX_SPAN = 100;

const picture: FormatCallback = ({ attribs }, _walk, builder) =>
  builder.addInline(attribs?.alt ? `${PICTURE}: ${attribs.alt}]` : `${PICTURE}]`);

/** Writes a row on one line with bars between its cells, so that an empty cell still takes its place. */
const row: FormatCallback = ({ children }, walk, builder) => {
  const cells = children.filter(({ name }) => name === 'td' || name === 'th');
  builder.openBlock({ leadingLineBreaks: 1 });
  builder.openBlock();
  for (const cell of cells) {
    walk(cell.children, builder);
    builder.addInline(CELL_END.repeat(Math.min(Number(cell.attribs?.colspan) || 1, MAX_SPAN)));
  }
  // A row of one cell only lays out the page.
  const write = (text: string) => {
    const texts = text
      .split(CELL_END)
      .slice(0, -1)
      .map((cell) => cell.trim());
    return cells.length > 1 ? tableRow(texts.map((cell) => cell.replace(/\n+/g, '\n'))) : texts.join('');
  };
  builder.closeBlock({ blockTransform: write });
  builder.closeBlock({ trailingLineBreaks: 1 });
};

export function textOfHtml(html: string): Parsed {
  const text = convert(html, {
    wordwrap: false,
    limits: { maxInputLength: Number.POSITIVE_INFINITY },
    formatters: { picture, row },
    selectors: [
      { selector: 'img', format: 'picture' },
      { selector: 'a', options: { hideLinkHrefIfSameAsText: true } },
      { selector: 'tr', format: 'row' },
      ...['sup', 'sub', 'del', 's'].map((selector) => ({ selector, format: 'inlineTag' })),
      ...['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((selector) => ({ selector, options: { uppercase: false } })),
    ],
  });
  return { text, gaps: text.includes(PICTURE) ? ['Its pictures were not read. They are marked as [picture].'] : [] };
}

export function readHtml({ bytes, charset }: DocumentJob): Parsed {
  const declared = /<meta[^>]+charset=["']?([\w-]+)/i.exec(Buffer.from(bytes.subarray(0, 2048)).toString('latin1'));
  return textOfHtml(decodeText(bytes, charset ?? declared?.slice(1).find(isCharset)));
}
