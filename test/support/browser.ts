import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { chromium } from 'playwright-core';
import { describe, onTestFinished, test } from 'vitest';
import { CHROMIUM, launchOptions } from './chromium.js';

const AXE = createRequire(import.meta.url).resolve('axe-core/axe.min.js');

// One browser serves all the files that a worker runs.
// biome-ignore lint/correctness/noEmptyPattern: Vitest reads what a fixture needs from this pattern.
const withChromium = test.extend('launched', { scope: 'worker' }, async ({}, { onCleanup }) => {
  const launched = await chromium.launch({ ...launchOptions, executablePath: CHROMIUM });
  onCleanup(() => launched.close());
  return launched;
});

let browser;

/** `describe` for tests that need Chromium. Without one they are skipped, and the run ends by saying so. */
export function describeInBrowser(name, tests) {
  describe.skipIf(!CHROMIUM)(`${name} (in Chromium)`, () => {
    withChromium.beforeAll(({ launched }) => {
      browser = launched;
    });
    tests();
  });
}

/**
 * A page in a browser profile of its own; `options` are Playwright's for a context. `problems` collects uncaught
 * errors and breaches of the Content-Security-Policy, and `requests` every URL asked for, from all its tabs.
 */
export async function openPage(options = {}) {
  const context = await browser.newContext({ reducedMotion: 'reduce', ...options });
  onTestFinished(() => context.close());
  context.setDefaultTimeout(15_000);
  const problems = [];
  const requests = [];
  context.on('weberror', (failure) => problems.push(failure.error().message));
  context.on('console', (line) => /Content.Security.Policy|Trusted/i.test(line.text()) && problems.push(line.text()));
  context.on('request', (request) => requests.push(request.url()));
  return { page: await context.newPage(), context, problems, requests };
}

/** What axe finds wrong with the page as it stands, one line for each element. */
export async function accessibilityViolations(page) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(readFileSync(AXE, 'utf8'));
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ['violations'] }));
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
  );
}

/** Follows a link of the console. The click returns before the view changes, when the old one's fields still match. */
export async function followLink(page, name) {
  const link = page.getByRole('link', { name, exact: true }).first();
  await link.evaluate(({ pathname, hash }) => {
    const changesView = pathname === location.pathname && hash !== location.hash;
    const changed = new Promise((resolve) => addEventListener('hashchange', resolve, { once: true }));
    window.viewShown = changesView && changed.then(() => new Promise((resolve) => setTimeout(resolve)));
  });
  await link.click();
  await page.evaluate('window.viewShown');
}

/** Makes a tab hear nothing from the others, as if it were in another browser. */
export const deafen = (page) =>
  page.addInitScript(`Object.defineProperty(BroadcastChannel.prototype, 'onmessage', { set() {} })`);
