import { formatOf } from '../../files/formats.ts';
import { FileProblem } from '../../files/problem.ts';
import { DocumentReader } from '../../files/reader.ts';
import { limitsSchema } from '../../infra/limits.ts';
import { ARTICLE_CHARS, type NewArticle, TITLE_CHARS } from '../../tools/knowledge/article.ts';
import { oneLine } from '../../util/text.ts';
import type { Content } from './content.ts';
import { readMarkdown } from './markdown.ts';
import { readWebPage } from './web-page.ts';

/** An article in a folder or a sitemap, before it is read. */
export interface ArticleSource {
  id: string;
  /** Rejects with the reason. `undefined` is for what is no article, such as a picture or a draft. */
  read(): Promise<(NewArticle & Pick<Content, 'gaps'>) | undefined>;
}

/** How many articles are read and sent side by side. */
export const AT_ONCE = 4;
/** No visitor is waiting, so a long document may take its time. */
export const FILE_LIMITS = limitsSchema.parse({ files: { parsers: AT_ONCE, parseMs: 300_000 } }).files;
const reader = new DocumentReader(FILE_LIMITS);

/** Reads any format that an attachment may have. Without a title of its own, it is named after its file. */
export async function readContent(
  bytes: Buffer,
  name: string,
  charset?: string,
): Promise<(Content & { title: string }) | undefined> {
  const format = formatOf(bytes, name);
  if (format === 'image') return undefined;
  const content = format === 'html' ? readWebPage(bytes, charset) : await readDocument(bytes, name, charset);
  if (!content?.text.trim()) return undefined;
  const fromName = name.replace(/^.*\/|\.\w+$/g, '').replace(/[-_]+/g, ' ');
  const title = (content.title || fromName || name).replace(/\p{Bidi_Control}/gu, '');
  return { ...content, title: oneLine(title, TITLE_CHARS) };
}

async function readDocument(bytes: Buffer, name: string, charset?: string): Promise<Content | undefined> {
  const requester = { owner: name, tenantId: '', signal: new AbortController().signal };
  try {
    const { content } = await reader.read(bytes, name, { maxChars: ARTICLE_CHARS, keptBytes: 0, charset }, requester);
    if (content.truncated) throw new Error(`It has over ${ARTICLE_CHARS} characters. Split it.`);
    const markdown = readMarkdown(content.text);
    return markdown && { ...markdown, gaps: content.gaps };
  } catch (error) {
    if (error instanceof FileProblem && error.code === 'empty') return undefined;
    throw error;
  }
}
