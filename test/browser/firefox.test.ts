import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { FIREFOX, launchFirefox } from '../support/firefox.ts';
import { obey } from '../support/shop.ts';
import { startHost } from './page.ts';

const ANSWER = 'It is **shipped**.\n\n```js\nconst order = 7;\n```';
const respond = (request) => (request.lastUserText.includes('Where') ? ANSWER : obey(request));

describe.skipIf(!FIREFOX)('the element (in Firefox)', () => {
  it('answers, asks before a write, outlasts a reload, and finds the chat again', { timeout: 240_000 }, async () => {
    const { host, server } = await startHost({ respond, attributes: 'session="/session"' });
    const page = await (await launchFirefox()).newPage();
    const errors = [];
    page.on('pageerror', ({ message }) => errors.push(message));
    const texts = (selector) => () =>
      page.evaluate(
        (wanted) =>
          [...(document.querySelector('turnpike-chat').shadowRoot?.querySelectorAll(wanted) ?? [])].map(
            (it) => it.textContent,
          ),
        selector,
      );
    async function click(selector) {
      // Puppeteer waits with a MutationObserver, which misses an element that appears inside a shadow root.
      await expect.poll(texts(selector)).not.toEqual([]);
      await page.locator(`turnpike-chat >>> ${selector}`).click();
    }
    async function say(text) {
      await click('.composer textarea');
      await page.keyboard.type(text);
      await page.keyboard.press('Enter');
    }

    await page.setViewport({ width: 900, height: 760 });
    await page.goto(host.url);
    await click('.launcher');
    await say('Where is order 7?');
    await expect.poll(texts('.markdown strong, .code-keyword')).toEqual(['shipped', 'const']);
    await expect.poll(texts('[aria-label="Answer again"]')).toHaveLength(1);

    await say('refund_order {"order":7,"amount":7.5}');
    await expect.poll(texts('.card h3')).toEqual(['Refund an order']);
    await page.reload();
    await expect.poll(texts('.card :is(dt, dd)')).toEqual(['Order', '7', 'Amount', '7.5']);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, 'firefox.png') });
    expect(server.calls).toEqual([]);
    await click('.card .primary');
    await expect.poll(texts('.markdown p')).toContain('Done.');
    expect(server.calls.map(({ input }) => input)).toEqual([{ order: 7, amount: 7.5 }]);

    await click('[aria-label="New chat"]');
    await expect.poll(texts('.welcome h3')).toEqual(['How can I help?']);
    await click('[aria-label="History"]');
    await click('.entry');
    await expect.poll(texts('.outcome')).toEqual(['Approved · Done']);
    expect(errors).toEqual([]);
  });
});
