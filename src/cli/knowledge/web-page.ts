import { convert, type FormatCallback, type HtmlToTextOptions } from 'html-to-text';
import { decodeHtml, textOfHtml } from '../../files/parser/html.ts';
import { sectionsOf } from '../../tools/knowledge/sections.ts';
import type { Content } from './content.ts';

/** Where a page keeps its article, from the most to the least exact. */
const CONTAINERS = ['main', '[role=main]', 'article', 'body'];
/** What surrounds an article, and the links that generators add to its headings. */
const FURNITURE = [
  'nav',
  'footer',
  'head',
  'svg',
  'button',
  '[role=navigation]',
  '[hidden]',
  'a.headerlink',
  'a.hash-link',
  'a.header-anchor',
];

/** Writes a heading as Markdown, with its anchor. */
const heading: FormatCallback = ({ name = '', attribs, children, parent }, walk, builder) => {
  const ofSection = parent?.name === 'section' && parent.children.find((child) => child.name)?.children === children;
  const inside = children.map((child) => child.attribs?.id ?? child.attribs?.name).find(Boolean);
  const id = attribs.id ?? inside ?? (ofSection ? parent.attribs.id : undefined);
  builder.openBlock({ leadingLineBreaks: 2 });
  walk(children, builder);
  builder.closeBlock({
    trailingLineBreaks: 2,
    blockTransform: (text) => `${'#'.repeat(Number(name[1]))} ${text.replace(/\s+/g, ' ')}${id ? ` {#${id}}` : ''}`,
  });
};

/** Fenced, so that a comment in it is not taken for a heading. */
const code: FormatCallback = ({ children }, walk, builder) => {
  builder.openBlock({ isPre: true, leadingLineBreaks: 2 });
  walk(children, builder);
  builder.closeBlock({ trailingLineBreaks: 2, blockTransform: (text) => `~~~~\n${text.trimEnd()}\n~~~~` });
};

const AS_MARKDOWN: HtmlToTextOptions = {
  formatters: { markdownHeading: heading, code },
  selectors: [
    ...['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((selector) => ({ selector, format: 'markdownHeading' })),
    ...FURNITURE.map((selector) => ({ selector, format: 'skip' })),
    { selector: 'pre', format: 'code' },
    { selector: 'a', options: { ignoreHref: true } },
  ],
};

/** The article on a web page, as Markdown, without the site's menus. */
export function readWebPage(bytes: Uint8Array, charset?: string): Content | undefined {
  const html = decodeHtml(bytes, charset);
  const within = (selector: string, returnDomByDefault = false) => ({ selectors: [selector], returnDomByDefault });
  let text = '';
  for (const container of CONTAINERS) {
    text ||= textOfHtml(html, { ...AS_MARKDOWN, baseElements: within(container, container === 'body') }).text.trim();
  }
  const sections = [...sectionsOf(text)];
  if (sections.every((section) => !section.text)) return undefined;
  const title = sections.find(({ headings }) => headings[0]?.level === 1)?.headings[0]?.text;
  return { text, title: title || convert(html, { baseElements: within('title'), limits: { maxBaseElements: 1 } }) };
}
