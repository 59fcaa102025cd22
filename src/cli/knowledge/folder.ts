import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { tooLarge } from '../../files/problem.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { type ArticleSource, FILE_LIMITS, readContent } from './article-source.ts';

/** A site's folder also holds its styles, scripts and settings, which are text too. */
const DOCUMENT = /\.(mdx?|markdown|txt|text|rst|adoc|html?|pdf|docx?|pptx?|xlsx?|od[tsp]|rtf|csv|tsv|eml|mht|mhtml)$/i;
/** What a site generator turns into a page. */
const PAGE_SOURCE = /(?:(^|\/)(?:_?index|readme))?\.(?:mdx?|markdown|rst|adoc)$/i;
/** Hidden files, Office's lock files, Jekyll's drafts and installed packages. */
const LEFT_OUT = /^(\.|~\$|_drafts$|node_modules$)/;

export interface Publication {
  baseUrl?: string;
  extension?: string;
}

/** Links are not followed, so that nothing outside the folder is published. */
function pathsIn(folder: string, prefix = ''): string[] {
  return readdirSync(join(folder, prefix), { withFileTypes: true }).flatMap((entry) => {
    if (LEFT_OUT.test(entry.name)) return [];
    if (entry.isDirectory()) return pathsIn(folder, `${prefix}${entry.name}/`);
    return entry.isFile() && DOCUMENT.test(entry.name) ? prefix + entry.name : [];
  });
}

function urlOf(path: string, link: string | undefined, { baseUrl, extension = '' }: Publication): string | undefined {
  if (link && /^https?:\/\//i.test(link)) return link;
  if (!baseUrl) return undefined;
  const suffix = extension.replace(/^(?=\w)/, '.');
  const page = path.replace(PAGE_SOURCE, (ending, folderEnd) => (suffix === '.md' ? ending : (folderEnd ?? suffix)));
  const base = new URL(baseUrl);
  base.pathname = base.pathname.replace(/\/*$/, '/');
  const url = new URL(`./${page.split('/').map(encodeURIComponent).join('/')}`, base);
  if (!link) return url.href;
  return (link.startsWith('/') ? new URL(`.${link}`, base) : new URL(`./${link}`, url)).href;
}

/** The documents in a folder. Each one's id is its path. */
export function articlesInFolder(folder: string, publication: Publication): ArticleSource[] {
  let paths: string[];
  try {
    paths = pathsIn(folder).sort();
  } catch (error) {
    throw new TurnpikeError('invalid_setting', `The folder cannot be read: ${(error as Error).message}`);
  }
  return paths.map((path) => {
    // macOS spells accents in names otherwise than other systems do.
    const id = path.normalize('NFC');
    return {
      id,
      async read() {
        const file = join(folder, path);
        if (statSync(file).size > FILE_LIMITS.bytes) throw tooLarge(FILE_LIMITS.bytes);
        const content = await readContent(readFileSync(file), id);
        if (!content) return undefined;
        const { link, ...article } = content;
        return { ...article, url: urlOf(id, link, publication) };
      },
    };
  });
}
