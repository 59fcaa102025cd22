import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { accessibilityViolations, describeInBrowser } from '../support/browser.ts';
import { startModel } from '../support/model.ts';
import { startShop } from '../support/shop.ts';
import { openChat, partsOf } from './page.ts';

describe('the files for the browser', () => {
  it('include a script of at most 60 kB gzipped, which any origin may load and keep', async () => {
    const { turnpike } = await startShop();
    const reply = await fetch(`${turnpike.url}/turnpike-chat.js`);
    expect(Object.fromEntries(reply.headers)).toMatchObject({
      'content-encoding': 'gzip',
      'access-control-allow-origin': '*',
    });
    expect(gzipSync(await reply.text()).length).toBeLessThanOrEqual(60_000);
    const again = await fetch(reply.url, { headers: { 'if-none-match': reply.headers.get('etag') } });
    expect(again.status).toBe(304);
  });

  it('include an iframe page, for a valid token alone', async () => {
    const { turnpike, visitor } = await startShop();
    const get = (query) => fetch(`${turnpike.url}/sveda/embed${query}`);
    expect([(await get('')).status, (await get('?token=sveda_embed_x')).status]).toEqual([400, 401]);
    const page = await get(`?token=${visitor.token}&heading="><b>`);
    expect(page.headers.get('referrer-policy')).toBe('no-referrer');
    expect(await page.text()).not.toContain('<b>');
  });

  it('can be imported where there is no DOM', async () => {
    await expect(import('turnpike/element')).resolves.toBeDefined();
  });
});

describeInBrowser('the element', () => {
  it('works by keyboard alone, and announces cards and answers', async () => {
    const { page, button, host, server } = await openChat({ attributes: 'session="/session"' });
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const focused = () =>
      page
        .locator(':focus')
        .last()
        .evaluate((it) => it.ariaLabel ?? it.className);
    const announced = () => page.getByRole('status').textContent();
    await button('Open the assistant').waitFor();
    expect(host.mints).toBe(0);
    await press('Tab', 'Enter');
    await expect.poll(focused).toBe('Message');
    await page.keyboard.insertText('refund_order {"order":1}');
    await press('Shift+Enter');
    await page.keyboard.insertText('refund_order {"order":2}');
    await press('Enter');
    await expect.poll(announced).toBe('Approval needed: Refund an order. Approval needed: Refund an order.');
    await button('Approve all').waitFor();
    // Back past both "all" buttons and the four of the second card.
    await press(...Array(6).fill('Shift+Tab'), 'Enter');
    await expect.poll(focused).toBe('card');
    await press('Tab', 'Tab', 'Enter');
    await expect.poll(announced).toBe('Done.');
    expect([await focused(), server.calls.map(({ input }) => input)]).toEqual(['Message', [{ order: 2 }]]);
    await press('Escape');
    await expect.poll(focused).toBe('Open the assistant');
  });

  it('does not send on the Enter that ends a composition', async () => {
    const { page, context, field, shows, model } = await openChat();
    const input = await context.newCDPSession(page);
    await field.focus();
    await input.send('Input.imeSetComposition', { text: 'にほん', selectionStart: 3, selectionEnd: 3 });
    await input.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 13 });
    await input.send('Input.insertText', { text: '日本' });
    await input.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 229 });
    expect(await field.inputValue()).toBe('日本');
    await field.press('Enter');
    await shows('Hello.');
    expect(model.requests).toHaveLength(1);
  });

  it("takes the page's context, tools and strings, and tells it what happened", async () => {
    const { page, model, button } = await openChat({
      attributes: 'heading="Hilfe"',
      script: `
        window.heard = [];
        chat.getToken = () => fetch('/session', { method: 'POST' }).then((reply) => reply.json());
        chat.context = () => ({ view: 'orders' });
        chat.tools = [{ name: 'highlight', confirmation: true, run: ({ id }) => ({ shown: id }) }];
        chat.strings = { 'choice.approve': 'Erlauben', 'reason.confirmation_required': 'Fragt immer.' };
        for (const type of ['turnpike-tool-result', 'turnpike-turn-end']) addEventListener(type, ({ detail }) => heard.push(detail));
        customElements.whenDefined('turnpike-chat').then(() => chat.send('highlight {"id":7}'));`,
    });
    await page.getByRole('dialog', { name: 'Hilfe' }).getByText('Fragt immer.').waitFor();
    await button('Erlauben').click();
    await expect
      .poll(() => page.evaluate(() => window.heard))
      .toMatchObject([
        { waiting: true },
        { toolName: 'highlight', status: 'ok', output: { shown: 7 } },
        { waiting: false, text: 'Done.' },
      ]);
    expect(model.requests[0].lastUserText).toContain('"view":"orders"');
  });

  it('does not run a frontend tool again after a reload, and says that its outcome is unknown', async () => {
    const { page, say, outcomes } = await openChat({
      script: `chat.tools = [{ name: 'leave', run() { sessionStorage.runs = [sessionStorage.runs] + 'x'; location.reload(); return new Promise(() => {}); } }];`,
    });
    await say('leave {}');
    await page.locator('.markdown').getByText('Done.').waitFor();
    expect([await outcomes(), await page.evaluate(() => sessionStorage.runs)]).toEqual([['Outcome unknown'], 'x']);
  });

  it('opens, renames and deletes chats', async () => {
    const { page, say, button, shows, log } = await openChat();
    for (const text of ['First', 'Second']) {
      await button('New chat').click();
      await shows('How can I help?');
      await say(text);
      await button('Answer again').waitFor();
    }
    await button('History').click();
    await button('Rename: First').click();
    await page.getByRole('textbox', { name: 'Title' }).fill('Kept');
    await page.keyboard.press('Enter');
    await button('Delete: Second').click();
    await button('Delete').click();
    await expect.poll(() => page.locator('.name').allTextContents()).toEqual(['Kept']);
    await page.getByRole('button', { name: /^Kept/ }).click();
    await shows('First');
    expect(await log.innerText()).not.toContain('Second');
  });

  it('asks the chosen model, folds its reasoning and shows notices', async () => {
    const first = await startModel(() => ({ text: 'From the first.', reasoning: 'Pondering.' }));
    const second = await startModel(() => ({ status: 503 }));
    const { page, say, shows, log } = await openChat({
      models: [first.setting, { ...second.setting, label: 'Second' }],
    });
    await page.getByRole('combobox', { name: 'Model' }).selectOption('Second');
    await say('Hi');
    await shows('From the first.');
    expect(second.requests).not.toEqual([]);
    expect(await log.locator('.callout').innerText()).toContain('Second');
    expect(await log.innerText()).not.toContain('Pondering.');
    await log.getByText('Reasoning').click();
    await shows('Pondering.');
    expect(await accessibilityViolations(page)).toEqual([]);
  });

  it("follows the theme and the page's variables", async () => {
    const { page } = await openChat({ attributes: 'mode="inline" theme="dark"' });
    const background = () => page.locator('.panel').evaluate((panel) => getComputedStyle(panel).backgroundColor);
    expect(await background()).toBe('rgb(23, 24, 28)');
    await page.evaluate(() => document.body.style.setProperty('--turnpike-background', 'rgb(1, 2, 3)'));
    expect(await background()).toBe('rgb(1, 2, 3)');
  });

  it('has the properties that frameworks look for, and mirrors its attributes in them', async () => {
    const { page } = await openChat({ attributes: '', script: `chat.mode = 'inline'; chat.heading = 'Early';` });
    await page.getByRole('region', { name: 'Early' }).waitFor();
    const names = ['origin', 'token', 'session', 'open', 'getToken', 'context', 'tools', 'strings', 'suggestions'];
    const missing = (all) => all.filter((name) => !(name in document.createElement('turnpike-chat')));
    expect(await page.evaluate(missing, names)).toEqual([]);
  });

  it('runs in an iframe, styled by the settings', async () => {
    const { page, relay, tokenFor } = await openChat({
      appearance: { variables: { background: 'rgb(250, 250, 240)' } },
    });
    const src = `${relay.url}/sveda/embed?token=${await tokenFor({})}`;
    await page.evaluate((to) => {
      document.body.replaceChildren(
        Object.assign(document.createElement('iframe'), { src: to, width: 400, height: 600 }),
      );
    }, src);
    const frame = page.frameLocator('iframe');
    await partsOf(frame).say('Hi');
    await partsOf(frame).shows('Hello.');
    expect(await frame.locator('.panel').evaluate((panel) => getComputedStyle(panel).backgroundColor)).toBe(
      'rgb(250, 250, 240)',
    );
    expect(await accessibilityViolations(page.frames()[1])).toEqual([]);
  });
});
