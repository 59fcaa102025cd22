import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { z } from 'zod';
import { ON_DEMAND_FILES } from '../../protocol/element-files.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { sha256 } from '../../util/json.ts';
import type { Runtime } from '../runtime.ts';
import type { App } from './app.ts';
import { escapeHtml, policyHash } from './html.ts';

const PAGE_STYLE = ':root{color-scheme:light dark}html,body,main{height:100%;margin:0}h1{position:fixed;top:-9em}';

/** Any site may frame the page, since whoever has its address has the token already. */
const PAGE_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "connect-src 'self'",
  "frame-src 'self'",
  `style-src '${policyHash(PAGE_STYLE)}'`,
  "base-uri 'none'",
  "form-action 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

const pageQuery = z.object({
  token: z.string().trim().optional(),
  theme: z.enum(['light', 'dark', 'auto']).optional(),
  heading: z.string().max(100).optional(),
});

/** `root` is relative, so that the page works under a proxy's path too. */
function embedPage(root: string, attributes: z.output<typeof pageQuery>): string {
  const title = escapeHtml(attributes.heading || 'Assistant');
  const given = Object.entries(attributes).map(([name, value]) => ` ${name}="${escapeHtml(value)}"`);
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${PAGE_STYLE}</style>
<script src="${root}turnpike-chat.js" defer></script>
<main><h1>${title}</h1><turnpike-chat mode="inline"${given.join('')}></turnpike-chat></main>
</html>`;
}

/** Reads a file of `dist/web`. */
export const readWebFile = (file: string): Promise<Buffer> =>
  readFile(join(dirname(createRequire(import.meta.url).resolve('turnpike/element')), file));

async function readScript(file: string) {
  const plain = await readWebFile(file);
  return { plain, gzipped: await promisify(gzip)(plain, { level: 9 }), etag: `W/"${sha256(plain)}"` };
}

function serveScript(app: App, file: string): void {
  let script: Awaited<ReturnType<typeof readScript>> | undefined;

  app.get(`/${file}`, async ({ headers }, reply) => {
    script ??= await readScript(file);
    reply.type('text/javascript; charset=utf-8').headers({
      etag: script.etag,
      vary: 'accept-encoding',
      'cache-control': 'public, max-age=300',
      'access-control-allow-origin': '*',
      'cross-origin-resource-policy': 'cross-origin',
    });
    if (headers['if-none-match'] === script.etag) return reply.status(304).send();
    if (!headers['accept-encoding']?.includes('gzip')) return script.plain;
    return reply.header('content-encoding', 'gzip').send(script.gzipped);
  });
}

/** The elements' scripts, and a page that holds the chat for an iframe. */
export async function webRoutes(app: App, { visitors }: Runtime): Promise<void> {
  for (const name of ['chat', 'app', ...ON_DEMAND_FILES]) serveScript(app, `turnpike-${name}.js`);

  app.get('/sveda/embed', { schema: { querystring: pageQuery } }, async ({ query, url }, reply) => {
    if (!query.token) throw new TurnpikeError('malformed_request', 'Add ?token= with an embed token to the address.');
    await visitors.authenticate(query.token);
    reply.type('text/html; charset=utf-8');
    reply.headers({ 'content-security-policy': PAGE_POLICY, 'referrer-policy': 'no-referrer' });
    return embedPage(url.split('?')[0]?.endsWith('/') ? '../../' : '../', query);
  });
}
