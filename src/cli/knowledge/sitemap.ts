import { MIMEType } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { DOMParser, onErrorStopParsing } from '@xmldom/xmldom';
import { type Dispatcher, request } from 'undici';
import { tooLarge } from '../../files/problem.ts';
import { decodeText } from '../../files/text.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { VERSION } from '../../util/version.ts';
import { type ArticleSource, FILE_LIMITS, readContent } from './article-source.ts';

const TIMEOUT_MS = 30_000;
const MAX_REDIRECTS = 5;
const MAX_SITEMAPS = 1_000;
const MAX_PAGES = 50_000;

/** Whoever writes a sitemap must not be able to have another server's pages read, such as an intranet's. */
function requireSameSite(url: URL, site: URL): void {
  const isSecured = url.protocol === 'https:' && url.host === site.host;
  if (url.origin !== site.origin && !isSecured) throw new Error(`${url.href} is not on ${site.origin}.`);
}

async function download(
  address: string,
  site: URL,
  dispatcher: Dispatcher,
): Promise<{ bytes: Buffer; type?: MIMEType }> {
  const options = {
    dispatcher,
    headers: { 'user-agent': `Turnpike/${VERSION}` },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  };
  let url = new URL(address);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    requireSameSite(url, site);
    const { statusCode, headers, body } = await request(url, options);
    if (statusCode !== 200) {
      await body.dump();
      if (statusCode >= 400 || !headers.location) throw new Error(`The server answered HTTP ${statusCode}.`);
      url = new URL(String(headers.location), url);
      continue;
    }
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of body) {
      size += chunk.length;
      if (size > FILE_LIMITS.bytes) throw tooLarge(FILE_LIMITS.bytes);
      chunks.push(chunk);
    }
    const type = headers['content-type'];
    return { bytes: Buffer.concat(chunks), type: type ? new MIMEType(String(type)) : undefined };
  }
  throw new Error(`It redirects more than ${MAX_REDIRECTS} times.`);
}

function parseSitemap(bytes: Buffer): { isIndex: boolean; urls: string[] } {
  const isZipped = bytes[0] === 0x1f && bytes[1] === 0x8b;
  const xml = decodeText(isZipped ? gunzipSync(bytes, { maxOutputLength: FILE_LIMITS.bytes }) : bytes).trim();
  if (!/<(\w+:)?(urlset|sitemapindex)[\s>]/.test(xml)) throw new Error('It is no sitemap. Try /sitemap.xml.');
  const root = new DOMParser({ onError: onErrorStopParsing }).parseFromString(xml, 'text/xml').documentElement;
  // The pictures and videos of a page have a `loc` in another namespace.
  const locations = [...(root?.getElementsByTagNameNS(root.namespaceURI, 'loc') ?? [])];
  return {
    isIndex: root?.localName === 'sitemapindex',
    urls: locations.map(({ textContent }) => textContent?.trim() ?? ''),
  };
}

/** The pages that a sitemap lists, or those under `within`. Each one's id is its URL. */
export async function articlesInSitemap(
  address: string,
  dispatcher: Dispatcher,
  within = '',
): Promise<ArticleSource[]> {
  const site = new URL(address);
  const sitemaps = new Set([address]);
  const pages = new Set<string>();
  const prefix = within && `${new URL(within).href.replace(/\/+$/, '')}/`;
  for (const sitemap of sitemaps) {
    try {
      const { isIndex, urls } = parseSitemap((await download(sitemap, site, dispatcher)).bytes);
      for (const url of urls) {
        if (isIndex) sitemaps.add(url);
        else if (`${url}/`.startsWith(prefix)) pages.add(url);
      }
      if (sitemaps.size > MAX_SITEMAPS || pages.size > MAX_PAGES) {
        throw new Error(`The limits are ${MAX_SITEMAPS} sitemaps and ${MAX_PAGES} pages.`);
      }
    } catch (error) {
      throw new TurnpikeError('invalid_setting', `The sitemap ${sitemap} cannot be read: ${(error as Error).message}`);
    }
  }
  return [...pages].map((url) => ({
    id: url,
    async read() {
      const { bytes, type } = await download(url, site, dispatcher);
      const name = new URL(url).pathname.replace(/\/$/, '') + (type?.essence === 'text/html' ? '.html' : '');
      const content = await readContent(bytes, name, type?.params.get('charset') ?? undefined);
      return content && { title: content.title, url: new URL(url).href, text: content.text, gaps: content.gaps };
    },
  }));
}
