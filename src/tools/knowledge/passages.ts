import { hash } from 'node:crypto';
import { TurnpikeError } from '../../util/errors.ts';
import { cut } from '../../util/text.ts';
import type { NewArticle, Passage } from './article.ts';
import { sectionsOf } from './sections.ts';

const PASSAGE_CHARS = 1_500;
const MAX_PASSAGES = 5_000;
const TITLE_CHARS = 300;
/** Where a long section is best cut, in order. */
const BREAKS = ['\n\n', '\n', '. ', '。', ' '];

/** Cuts a text into pieces of about equal length, so that the last is no scrap. */
function* piecesOf(text: string): Generator<string> {
  let rest = text;
  while (rest.length > PASSAGE_CHARS) {
    const even = rest.length / Math.ceil(rest.length / PASSAGE_CHARS);
    const room = cut(rest, Math.min(Math.ceil(even * 1.25), PASSAGE_CHARS));
    const ends = BREAKS.map((mark) => room.lastIndexOf(mark) + mark.length);
    const end = ends.find((at) => at > room.length / 2) ?? room.length;
    yield rest.slice(0, end).trim();
    rest = rest.slice(end).trimStart();
  }
  yield rest;
}

/** Splits an article at its headings. The passages of one section share its link and its ref. */
export function passagesOf(tenantId: string, articleId: string, article: NewArticle): Passage[] {
  const passages: Passage[] = [];
  const isTitle = ({ text }: { text: string }) => !text || text.toLowerCase() === article.title.toLowerCase();
  for (const section of sectionsOf(article.text)) {
    const headings = section.headings.filter((heading, depth) => depth > 0 || !isTitle(heading));
    // A URL with a fragment already names a part of a page, or a route of a single-page site.
    const anchor = article.url?.includes('#') ? undefined : headings.at(-1)?.anchor;
    const title = cut([article.title, ...headings.map(({ text }) => text)].join(' › '), TITLE_CHARS);
    const link = article.url ? new URL(anchor ? `#${anchor}` : article.url, article.url).href : null;
    const ref = `k${hash('sha256', JSON.stringify([tenantId, articleId, link ?? title])).slice(0, 7)}`;
    for (const text of piecesOf(section.text)) if (text) passages.push({ ref, title, url: link, text });
    if (passages.length > MAX_PASSAGES) {
      throw new TurnpikeError('invalid_request', `text: it has over ${MAX_PASSAGES} passages. Split the article.`);
    }
  }
  if (passages.length === 0) throw new TurnpikeError('invalid_request', 'text: it has only headings.');
  return passages;
}
