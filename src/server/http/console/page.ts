import type { App } from '../app.ts';
import { readWebFile } from '../web.ts';

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "connect-src 'self'",
  'img-src data:',
  // For an app's page in the playground. Which page that is, the server decides.
  'frame-src http: https:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

const HEADERS = {
  'content-security-policy': POLICY,
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'strict-origin',
};

const ICON =
  "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 24 24'%3E%3Crect width='24' height='24' " +
  "rx='6' fill='%234a45d6'/%3E%3Cpath d='M7 18V9M5 12l14-5' stroke='%23fff' stroke-width='2.4' stroke-linecap='round'/%3E%3C/svg%3E";

/** `root` is relative, so that the page works under a proxy's path too. */
const page = (root: string) => `<!doctype html>
<html lang="en" class="theme">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Turnpike console</title>
<link rel="icon" href="${ICON}">
<script src="${root}console/console.js" defer></script>
<script src="${root}turnpike-chat.js" defer></script>
<script src="${root}turnpike-app.js" defer></script>
<body><noscript>The console needs JavaScript.</noscript></body>
</html>`;

/** Sets the headers of every reply under /console, and serves the page with its script. */
export function pageRoutes(app: App): void {
  let script: Buffer | undefined;
  app.addHook('onRequest', async (_request, reply) => void reply.headers(HEADERS));

  app.get('/', ({ url }, reply) =>
    reply.type('text/html; charset=utf-8').send(page(url.split('?')[0]?.endsWith('/') ? '../' : '')),
  );

  app.get('/console.js', async (_request, reply) => {
    script ??= await readWebFile('console.js');
    return reply.type('text/javascript; charset=utf-8').send(script);
  });
}
