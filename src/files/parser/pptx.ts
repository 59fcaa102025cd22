// The all-in-one readers do not say where a slide begins, or that it is hidden, so the slides' XML is read here.
import type { Element } from '@xmldom/xmldom';
import JSZip from 'jszip';
import { scanned } from '../problem.ts';
import { latexOf } from './equations.ts';
import type { DocumentJob, Parsed } from './job.ts';
import { partOf, relationsOf, targetOf } from './package.ts';
import { tableRow } from './table-text.ts';
import { childrenOf, elements } from './xml.ts';

const PRESENTATION = 'ppt/presentation.xml';
const UNREAD = /\[(picture|chart or drawing)(: .*)?\]/;
/** Placeholders that repeat on every slide and page of notes. */
const FURNITURE = /^(sldNum|sldImg)$/;

function mark(kind: string, shape: Element): string {
  const description = elements(shape, 'cNvPr')[0]?.getAttribute('descr')?.replace(/\s+/g, ' ').trim();
  return `[${kind}${description ? `: ${description}` : ''}]\n`;
}

function textOf(element: Element): string {
  const inner = (of = element) => childrenOf(of).map(textOf).join('');
  switch (element.localName) {
    case 't':
    case 'text':
      return element.textContent ?? '';
    case 'r': {
      const [style] = childrenOf(element, 'rPr');
      const shift = Number.parseInt(style?.getAttribute('baseline') ?? '', 10);
      const tag = /^(sng|dbl)/.test(style?.getAttribute('strike') ?? '') ? 'del' : shift && (shift > 0 ? 'sup' : 'sub');
      return tag ? `<${tag}>${inner()}</${tag}>` : inner();
    }
    case 'p':
    case 'br':
    case 'cm':
      return `${inner()}\n`;
    case 'oMath':
      return `$${latexOf(element)}$`;
    case 'sp':
      return FURNITURE.test(elements(element, 'ph')[0]?.getAttribute('type') ?? '') ? '' : inner();
    case 'tr':
      return `${tableRow(childrenOf(element, 'tc').map((cell) => inner(cell).trim()))}\n`;
    case 'pic':
      return mark('picture', element);
    case 'bg':
      return elements(element, 'blip').length > 0 ? mark('picture', element) : '';
    case 'graphicFrame':
      return elements(element, 'tbl').length > 0 ? inner() : mark('chart or drawing', element);
    // A Fallback repeats its Choice.
    case 'Fallback':
      return '';
    default:
      return inner();
  }
}

const tidyText = (part: Element) =>
  textOf(part)
    .replace(/\s*\n\s*/g, '\n')
    .trim();

const EXTRAS: Record<string, string> = { notesSlide: 'Notes', comments: 'Comments', diagramData: 'Text of a diagram' };

async function slideText(zip: JSZip, path: string, number: number): Promise<string> {
  if (!zip.file(path)) throw new Error('A slide is missing.');
  const slide = await partOf(zip, path);
  const lines = [
    `[Slide ${number}${/^(0|false)$/.test(slide.getAttribute('show') ?? '') ? ', hidden' : ''}]`,
    tidyText(slide),
  ];
  for (const relation of await relationsOf(zip, path)) {
    const text = Object.hasOwn(EXTRAS, relation.type) && tidyText(await partOf(zip, relation.path));
    if (text) lines.push(`[${EXTRAS[relation.type]}: ${text}]`);
  }
  return lines.filter(Boolean).join('\n');
}

export async function readPptx({ bytes }: DocumentJob): Promise<Parsed> {
  const zip = await JSZip.loadAsync(bytes);
  const relations = await relationsOf(zip, PRESENTATION);
  const paths = elements(await partOf(zip, PRESENTATION), 'sldId').map((slide) => targetOf(slide, relations));
  const slides: string[] = [];
  // A section lists its slides again, without a target.
  for (const path of paths.filter(Boolean)) slides.push(await slideText(zip, path, slides.length + 1));
  const text = slides.join('\n\n');
  const numbers = slides.flatMap((slide, at) => (UNREAD.test(slide) ? at + 1 : []));
  if (numbers.length > 0 && !text.replace(/^\[(Slide .*|picture|chart or drawing)\]$/gm, '').trim())
    throw scanned('PPTX');
  const which = `${numbers.length > 1 ? 'slides' : 'slide'} ${numbers.join(', ')}`;
  return { text, gaps: numbers.length > 0 ? [`The pictures and charts on ${which} were not read.`] : [] };
}
