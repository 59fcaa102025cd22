import JSZip from 'jszip';
import mammoth from 'mammoth';
import { scanned } from '../problem.ts';
import { markdownOf, type Tree } from './docx-markdown.ts';
import { Numbering } from './docx-numbering.ts';
import { headerOrFooterText, withPlainRuns } from './docx-xml.ts';
import type { DocumentJob, Parsed } from './job.ts';

const UNREAD = /\[(picture|chart or drawing|embedded document)\]/g;

async function numberingOf(zip: JSZip): Promise<Numbering | undefined> {
  const [part] = zip.file(/^word\/numbering\d*\.xml$/);
  if (!part) return undefined;
  const numbering = new Numbering(await part.async('string'));
  zip.file(part.name, numbering.forMammoth);
  return numbering;
}

async function bodyOf(zip: JSZip): Promise<string> {
  for (const part of zip.file(/^word\/(document\d*|footnotes|endnotes|comments)\.xml$/)) {
    const xml = withPlainRuns(await part.async('string'));
    if (xml) zip.file(part.name, xml);
  }
  // Empty the binary parts. They are never read, and zipping the file again would decompress each one.
  for (const { name } of zip.file(/^word\/(media|embeddings|fonts)\//)) zip.file(name, '');
  const numbering = await numberingOf(zip);
  let text = '';
  function transformDocument(tree: Tree): Tree {
    text = markdownOf(tree, numbering);
    return { ...tree, children: [] };
  }
  const buffer = await zip.generateAsync({ type: 'nodebuffer' });
  await mammoth.convertToHtml({ buffer }, { transformDocument, includeEmbeddedStyleMap: false });
  return text;
}

/** Each section has its own headers and footers, which mostly repeat. */
async function headersOrFooters(zip: JSZip, kind: 'Header' | 'Footer'): Promise<string[]> {
  const parts = zip.file(new RegExp(`^word/${kind}\\d*\\.xml$`, 'i'));
  const texts = await Promise.all(parts.map(async (part) => headerOrFooterText(await part.async('string'))));
  return [...new Set(texts)].filter(Boolean).map((text) => `[${kind}: ${text}]`);
}

function gapsOf(body: string): string[] {
  const marks = new Set(body.match(UNREAD));
  return marks.size > 0 ? [`What is not text was not read. It is marked as ${[...marks].join(', ')}.`] : [];
}

export async function readDocx({ bytes }: DocumentJob): Promise<Parsed> {
  const zip = await JSZip.loadAsync(bytes);
  const body = await bodyOf(zip);
  if (body && !body.replace(UNREAD, '').trim()) throw scanned('DOCX');
  const blocks = [...(await headersOrFooters(zip, 'Header')), body, ...(await headersOrFooters(zip, 'Footer'))];
  return { text: blocks.filter(Boolean).join('\n\n'), gaps: gapsOf(body) };
}
