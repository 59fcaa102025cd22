import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { accessibilityViolations, openPage } from '../support/browser.ts';
import { startRelay } from '../support/relay.ts';
import { startShop } from '../support/shop.ts';

/**
 * A host's page with the element on it, on another origin than Turnpike and under a strict policy. Turnpike is behind
 * `relay`. `host.visitor` is who is signed in, `script` runs before the element is defined, `scriptTag` loads the element,
 * `hostScripts` are more that the host serves, by path, `intercept` is the relay's from the start, and the other options
 * are `startShop`'s.
 */
export async function startHost({
  attributes = 'mode="inline" session="/session"',
  script = '',
  scriptTag = (origin) => `<script type="module" src="${origin}/turnpike-chat.js"></script>`,
  hostScripts = {},
  intercept = undefined,
  ...options
} = {}) {
  const host = { visitor: { visitor_id: 'ada', ...options.mint }, mints: 0, url: '' };
  const site = createServer(async ({ url }, response) => {
    const reply = (type, body, status = 200) => response.writeHead(status, { 'content-type': type }).end(body);
    if (url === '/session') {
      host.mints++;
      if (!host.visitor) return reply('text/plain', 'Sign in.', 401);
      return reply('application/json', JSON.stringify({ token: await tokenFor(host.visitor) }));
    }
    if (hostScripts[url]) return reply('text/javascript', hostScripts[url]);
    if (url === '/page.js')
      return reply('text/javascript', `const chat = document.querySelector('turnpike-chat');${script}`);
    if (url === '/page.css')
      return reply('text/css', 'html,body,main{height:100%;margin:0}h1{position:fixed;top:-9em}');
    // Images are allowed from anywhere, so that it is the element which must keep a model's from loading.
    const policy = `default-src 'self' ${relay.url}; img-src *; require-trusted-types-for 'script'; trusted-types 'none'`;
    response.setHeader('content-security-policy', policy);
    reply(
      'text/html',
      `<!doctype html><html lang="en"><title>Shop</title><meta name="viewport" content="width=device-width">
      <link rel="stylesheet" href="/page.css"><main><h1>Shop</h1><turnpike-chat ${attributes}></turnpike-chat></main>
      <script src="/page.js"></script>${scriptTag(relay.url)}`,
    );
  });
  await once(site.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => site.close().closeAllConnections());
  host.url = `http://127.0.0.1:${site.address().port}`;

  const shop = await startShop({ corsOrigins: [host.url], hostName: 'Acme Shop', ...options });
  const tokenFor = async (fields) => (await shop.turnpike.visitor({ server: shop.server, ...fields })).token;
  const relay = await startRelay(shop.turnpike.url);
  relay.intercept = intercept;
  return { ...shop, host, relay, tokenFor };
}

/** Opens `startHost`'s page in Chromium. `browser` holds the options of the browser's context. */
export async function openChat({ browser = {}, ...options } = {}) {
  const site = await startHost(options);
  const opened = await openPage({ viewport: { width: 440, height: 720 }, ...browser });
  onTestFinished(() => expect(opened.problems).toEqual([]));
  await opened.page.goto(site.host.url);
  return { ...site, ...opened, ...partsOf(opened.page) };
}

export const LOOKS = [
  ['light', { colorScheme: 'light', viewport: { width: 800, height: 720 } }],
  ['phone', { colorScheme: 'dark', viewport: { width: 340, height: 640 }, hasTouch: true, isMobile: true }],
];

/** A model that runs this script for each message, and then answers "Done." */
export const runsScript =
  (code) =>
  ({ results }) =>
    results.length > 0 ? 'Done.' : { calls: [{ name: 'run_script', input: { code } }] };

/** Set SCREENSHOTS to a folder to keep a picture of the page. */
export async function keepPicture(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}

/** Checks the page's accessibility. */
export async function inspect(page, name) {
  await keepPicture(page, name);
  expect(await accessibilityViolations(page)).toEqual([]);
}

/** The element on a page or in a frame, as a visitor finds their way around it. */
export function partsOf(page) {
  const field = page.getByRole('textbox', { name: 'Message' });
  const log = page.getByRole('log');
  return {
    field,
    log,
    cards: page.getByRole('group', { name: 'Approval needed' }),
    button: (name, within = page) => within.getByRole('button', { name, exact: true }),
    shows: (text) => log.getByText(text).first().waitFor(),
    outcomes: () => page.locator('.outcome').allTextContents(),
    async say(text) {
      await field.fill(text);
      await field.press('Enter');
    },
  };
}
