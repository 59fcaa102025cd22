import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { extname, join } from 'node:path';
import type { FastifyInstance } from 'fastify';

/** The build does not copy these files, so they are found from the package's root. */
const FOLDER = join(createRequire(import.meta.url).resolve('turnpike/package.json'), '../demo/public');

const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
};

/** The policy that `<turnpike-chat>` needs. If Turnpike has another origin, add it to script-src and connect-src. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "connect-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
].join('; ');

export const readPublicFile = (path: string): string => readFileSync(join(FOLDER, path), 'utf8');

/** Gives each file in a folder a route of its own, so no request ever names a path on disk. */
export function servePages(site: FastifyInstance, folder: string, framing: string): void {
  for (const name of readdirSync(join(FOLDER, folder))) {
    const type = TYPES[extname(name)];
    if (!type) continue;
    site.get(name === 'index.html' ? '/' : `/${name}`, (_request, reply) =>
      reply
        .type(`${type}; charset=utf-8`)
        .header('content-security-policy', `${POLICY}; ${framing}`)
        .send(readPublicFile(join(folder, name))),
    );
  }
}
