// The sandbox in which a view runs: the proxy page of MCP Apps, with the view in a frame inside it. Each of the two
// has an opaque origin, so no second domain is needed. The outer one's policy also governs where the inner one can
// navigate, which no policy of a page's own can.
import { z } from 'zod';
import { MAX_DOMAINS, viewOriginSchema } from '../../agent/views/domains.ts';
import { DOMAIN_KINDS, type ViewDomains } from '../../protocol/views.ts';
import type { App } from './app.ts';

const PATH = '/sveda/view-frame';

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>View</title>
<!-- The view inherits this, without which a link to one of its own anchors would leave its page. -->
<base href="about:srcdoc">
<style>html,body,iframe{display:block;width:100%;height:100%;margin:0;border:0}</style>
<body>
<script>
const OWN = 'ui/notifications/sandbox-';
const frame = document.createElement('iframe');
const tell = (name) => parent.postMessage({ jsonrpc: '2.0', method: OWN + name, params: {} }, '*');
function end() {
  frame.remove();
  tell('navigated');
}
addEventListener('securitypolicyviolation', end);
addEventListener('message', ({ source, data }) => {
  const isOwn = String(data?.method).startsWith(OWN);
  if (source !== parent) {
    if (source && source === frame.contentWindow && !isOwn) parent.postMessage(data, '*');
    return;
  }
  // A frame has an opaque background unless its colour scheme is that of the page around it.
  const theme = (data?.result?.hostContext ?? data?.params)?.theme;
  if (theme) document.documentElement.style.colorScheme = theme;
  if (!isOwn) return frame.contentWindow?.postMessage(data, '*');
  if (data.method !== OWN + 'resource-ready' || frame.title) return;
  frame.title = 'View';
  frame.sandbox = 'allow-scripts';
  frame.srcdoc = data.params.html;
  frame.onload = () => (frame.onload = end);
  document.body.append(frame);
});
if (parent !== window) tell('proxy-ready');
</script>
</html>`;

const origins = z.preprocess((given) => [given ?? []].flat(), z.array(viewOriginSchema).max(MAX_DOMAINS));
const querystring = z.object({
  connectDomains: origins,
  resourceDomains: origins,
  frameDomains: origins,
  baseUriDomains: origins,
});

/** It never names `'self'`, which would be Turnpike's origin, and where Turnpike is mounted the host's too. */
function policyOf({ connectDomains, resourceDomains, frameDomains, baseUriDomains }: ViewDomains): string {
  const inline = ["'unsafe-inline'", ...resourceDomains];
  const embedded = ['data:', 'blob:', ...resourceDomains];
  const directives = {
    sandbox: ['allow-scripts'],
    'form-action': [],
    'default-src': [],
    'script-src': inline,
    'style-src': inline,
    'img-src': embedded,
    'font-src': embedded,
    'media-src': embedded,
    'connect-src': connectDomains,
    'frame-src': frameDomains,
    'base-uri': ['about:', ...baseUriDomains],
  };
  return Object.entries(directives)
    .map(([name, sources]) => `${name} ${sources.join(' ') || "'none'"}`)
    .join('; ');
}

export function framePathFor(domains: ViewDomains): string {
  const pairs = DOMAIN_KINDS.flatMap((kind) => domains[kind].map((origin): [string, string] => [kind, origin]));
  return pairs.length > 0 ? `${PATH}?${new URLSearchParams(pairs)}` : PATH;
}

/** The page holds no data and has no origin, so it needs no token, and its address gives a view none. */
export function viewFrameRoute(app: App): void {
  app.get(PATH, { schema: { querystring } }, ({ query }, reply) =>
    reply
      .type('text/html; charset=utf-8')
      .headers({
        'content-security-policy': policyOf(query),
        'referrer-policy': 'no-referrer',
        'x-dns-prefetch-control': 'off',
      })
      .send(PAGE),
  );
}
