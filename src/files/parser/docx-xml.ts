// What mammoth passes over in a Word file's XML.
import { DOMParser, type Document, type Element, XMLSerializer } from '@xmldom/xmldom';
import { childrenOf, latexOf } from './equations.ts';

/** The root is in Word's namespace, of which there is a transitional and a strict one. */
function create(document: Document, name: string, ...children: (Element | string)[]): Element {
  const { namespaceURI, prefix } = document.documentElement as Element;
  const element = document.createElementNS(namespaceURI, prefix ? `${prefix}:${name}` : name);
  for (const child of children) element.appendChild(typeof child === 'string' ? document.createTextNode(child) : child);
  return element;
}

type Make = (name: string, ...children: (Element | string)[]) => Element;
type Rewrite = (element: Element, make: Make) => Element[];

const has = (element: Element, name: string) => element.getElementsByTagNameNS('*', name).length > 0;
const unwrap: Rewrite = (element) => childrenOf(element);

/** By local name, what takes an element's place. */
const REWRITES = new Map<string | null, Rewrite>(
  Object.entries<Rewrite>({
    oMath: (equation, make) => [make('r', make('t', `$${latexOf(equation)}$`))],
    oMathPara: unwrap,
    // Fields such as a date or a figure's number, text of the other direction, and text with a reading aid.
    fldSimple: unwrap,
    dir: unwrap,
    bdo: unwrap,
    ruby: (ruby) => childrenOf(ruby, 'rubyBase').flatMap((base) => childrenOf(base)),
    cr: (_, make) => [make('br')],
    ptab: (_, make) => [make('tab')],
    drawing: (drawing, make) => [has(drawing, 'pic') ? drawing : make('t', '[chart or drawing]')],
    altChunk: (_, make) => [make('p', make('r', make('t', '[embedded document]')))],
  }),
);

/** Parsing a part twice takes a third more memory, which an ordinary picture must not cost. */
const NAMES = [...REWRITES.keys()].filter((name) => name !== 'drawing').join('|');
const NEEDS_REWRITE = new RegExp(`<(\\w+:)?(${NAMES}|graphicData(?![^>]*/picture"))[\\s/>]`);

export function parse(xml: string): Document {
  return new DOMParser({ onError() {} }).parseFromString(xml.replace(/^\ufeff/, ''), 'text/xml');
}

/** A part in terms that mammoth reads, or nothing if it already is. */
export function withPlainRuns(xml: string): string | undefined {
  if (!NEEDS_REWRITE.test(xml)) return undefined;
  const document = parse(xml);
  const make: Make = (name, ...children) => create(document, name, ...children);
  // Children come first, so that a wrapper hands on what they have become. Mammoth reads through `customXml`.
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
    // The fallback beside a choice has the same text.
    case 'Choice':
    case 'moveFrom':
      return '';
    default:
      return inner();
  }
}

/** A header or a footer, on one line. */
export function marginText(xml: string): string {
  const lines = plainText(parse(xml).documentElement as Element).split('\n');
  return lines
    .map((line) => line.trim())
    .filter(Boolean)
    .join(' / ');
}
