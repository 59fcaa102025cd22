// Handles the parts of a Word file's XML that mammoth ignores.
import { type Document, type Element, XMLSerializer } from '@xmldom/xmldom';
import { latexOf } from './equations.ts';
import { childrenOf, elements, parse } from './xml.ts';

/** Creates an element in the root's namespace, which may be Word's transitional or strict one. */
function create(document: Document, name: string, ...children: (Element | string)[]): Element {
  const { namespaceURI, prefix } = document.documentElement as Element;
  const element = document.createElementNS(namespaceURI, prefix ? `${prefix}:${name}` : name);
  for (const child of children) element.appendChild(typeof child === 'string' ? document.createTextNode(child) : child);
  return element;
}

type Make = (name: string, ...children: (Element | string)[]) => Element;
type Rewrite = (element: Element, make: Make) => Element[];

const unwrap: Rewrite = (element) => childrenOf(element);

/** In half points. Files that were converted from PDF nudge ordinary text by less. */
const MIN_SHIFT = 6;

/** The replacement for each element, keyed by its local name. */
const REWRITES = new Map<string | null, Rewrite>(
  Object.entries<Rewrite>({
    oMath: (equation, make) => [make('r', make('t', `$${latexOf(equation)}$`))],
    oMathPara: unwrap,
    // Fields such as a date or a figure's number, bidirectional text, and ruby annotations.
    fldSimple: unwrap,
    dir: unwrap,
    bdo: unwrap,
    ruby: (ruby) => childrenOf(ruby, 'rubyBase').flatMap((base) => childrenOf(base)),
    cr: (_, make) => [make('br')],
    ptab: (_, make) => [make('tab')],
    drawing: (drawing, make) => [elements(drawing, 'pic').length > 0 ? drawing : make('t', '[chart or drawing]')],
    // LibreOffice, and Word's "Raised by", shift text in this way instead of with `vertAlign`.
    position: (position, make) => {
      const shift = Number.parseFloat(position.getAttributeNS(position.namespaceURI, 'val') ?? '');
      if (!(Math.abs(shift) >= MIN_SHIFT)) return [position];
      const alignment = make('vertAlign');
      alignment.setAttributeNS(
        position.namespaceURI,
        `${position.prefix}:val`,
        shift > 0 ? 'superscript' : 'subscript',
      );
      position.parentNode?.appendChild(alignment);
      return [position];
    },
    altChunk: (_, make) => [make('p', make('r', make('t', '[embedded document]')))],
  }),
);

/** A rewrite parses the part twice, which takes a third more memory. An ordinary picture must not trigger it. */
const NAMES = [...REWRITES.keys()].filter((name) => name !== 'drawing' && name !== 'position').join('|');
const NEEDS_REWRITE = new RegExp(`<(\\w+:)?(${NAMES}|position(?! \\w+:val="0")|graphicData(?![^>]*/picture"))[\\s/>]`);

/** Rewrites a part into elements that mammoth reads. Returns `undefined` if no rewrite is needed. */
export function withPlainRuns(xml: string): string | undefined {
  if (!NEEDS_REWRITE.test(xml)) return undefined;
  const document = parse(xml);
  const make: Make = (name, ...children) => create(document, name, ...children);
  // Rewrite children first, so that unwrapping a parent keeps their replacements. Mammoth reads inside `customXml`.
  for (const element of Array.from(document.getElementsByTagName('*')).reverse()) {
    const replacement = REWRITES.get(element.localName)?.(element, make);
    if (replacement && replacement[0] !== element) {
      element.parentNode?.replaceChild(make('customXml', ...replacement), element);
    }
  }
  return new XMLSerializer().serializeToString(document);
}

function plainText(element: Element): string {
  const inner = () => childrenOf(element).map(plainText).join('');
  switch (element.localName) {
    case 't':
      return element.textContent ?? '';
    case 'oMath':
      return `$${latexOf(element)}$`;
    // A watermark.
    case 'textpath':
      return `\n${element.getAttribute('string') ?? ''}\n`;
    case 'p':
    case 'br':
      return `\n${inner()}\n`;
    case 'tab':
    case 'ptab':
      return ' ';
    // Skip a Choice, since its Fallback has the same text, and moved text at its old position.
    case 'Choice':
    case 'moveFrom':
      return '';
    default:
      return inner();
  }
}

/** A header or a footer, on one line. */
export function headerOrFooterText(xml: string): string {
  const lines = plainText(parse(xml).documentElement as Element).split('\n');
  return lines
    .map((line) => line.trim())
    .filter(Boolean)
    .join(' / ');
}
