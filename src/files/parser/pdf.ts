import { getDocumentProxy } from 'unpdf';
import { FileProblem, scanned } from '../problem.ts';
import type { Parsed } from './job.ts';
import { textOfItems } from './lines.ts';

type Page = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>['getPage']>>;

const LISTED_PAGES = 10;

/** The values of form fields, which are not part of the page's text. */
async function fieldsOf(page: Page): Promise<string[]> {
  const filled = (await page.getAnnotations()).filter(({ fieldValue }) => fieldValue?.length);
  const lines = filled.map((field) => `${field.alternativeText || field.fieldName}: ${field.fieldValue}`);
  return [...new Set(lines)];
}

async function textOf(page: Page): Promise<string> {
  const { items } = await page.getTextContent();
  const printed = textOfItems(items.filter((item) => 'str' in item));
  return [printed, ...(await fieldsOf(page))].join('\n').trim();
}

function gapsText(pages: number[]): string | undefined {
  if (pages.length === 0) return undefined;
  const more = pages.length > LISTED_PAGES ? ` and ${pages.length - LISTED_PAGES} more` : '';
  const which = `${pages.length > 1 ? 'pages' : 'page'} ${pages.slice(0, LISTED_PAGES).join(', ')}${more}`;
  return `No text was found on ${which}. Scans and pictures are not read.`;
}

export async function readPdf(data: Uint8Array, maxChars: number): Promise<Parsed> {
  let lacksFont = false;
  /** PDF.js asks this for East Asian character maps that a file lacks. Without them it drops text silently. */
  class NoBundledData {
    async fetch({ kind }: { kind: string }): Promise<never> {
      lacksFont ||= kind === 'cMapUrl';
      throw new Error('No fonts are bundled.');
    }
  }
  const pages: string[] = [];
  try {
    const pdf = await getDocumentProxy(new Uint8Array(data), { stopAtErrors: true, BinaryDataFactory: NoBundledData });
    for (let chars = 0; pages.length < pdf.numPages && chars <= maxChars; chars += pages.at(-1)?.length ?? 0) {
      const page = await pdf.getPage(pages.length + 1);
      pages.push(await textOf(page));
      page.cleanup();
    }
  } catch (error) {
    if ((error as Error).name === 'PasswordException') {
      throw new FileProblem('encrypted', 'The PDF needs a password to open. Save a copy without it.');
    }
    if (!lacksFont) throw error;
  }
  if (lacksFont) {
    const message = 'The PDF relies on an East Asian character map that it does not hold. Print it to a new PDF.';
    throw new FileProblem('unsupported_type', message);
  }
  if (!pages.some(Boolean)) throw scanned('PDF');
  const numbered = pages.map((text, index) => `[Page ${index + 1}${text ? `]\n${text}` : ': no text]'}`);
  return {
    text: (pages.length > 1 ? numbered : pages).join('\n\n'),
    gaps: gapsText(pages.flatMap((text, index) => (text ? [] : index + 1))),
  };
}
