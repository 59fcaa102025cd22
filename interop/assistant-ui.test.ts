import { build, preview } from 'vite';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { describeInBrowser, openPage } from '../test/support/browser.ts';
import { REFUND } from '../test/support/front-ends.ts';
import { gate, getOrder, startShop } from '../test/support/shop.ts';
import { inInterop } from './support/paths.ts';

describeInBrowser('assistant-ui', () => {
  let site;
  beforeAll(async () => {
    const outDir = inInterop('.build/assistant-ui');
    const config = { root: inInterop('assistant-ui'), logLevel: 'error', build: { outDir, emptyOutDir: true } };
    await build(config);
    site = await preview({ ...config, preview: { host: '127.0.0.1', port: 0 } });
  }, 60_000);
  afterAll(() => site.close());

  async function open({ clientTools = [], ...options } = {}) {
    const { origin } = new URL(site.resolvedUrls.local[0]);
    const shop = await startShop({ corsOrigins: [origin], ...options });
    const { page, context, problems } = await openPage();
    const session = { turnpikeUrl: shop.turnpike.url, token: shop.visitor.token, chatId: 'chat', clientTools };
    await context.addInitScript((session) => Object.assign(window, { session }), session);
    await page.goto(origin);
    const click = (name) => page.getByRole('button', { name, exact: true }).click();
    async function say(text) {
      await page.getByLabel('Message').fill(text);
      await click('Send');
    }
    const shows = (text) => page.getByText(text, { exact: true }).waitFor();
    return { ...shop, page, problems, click, say, shows, notes: () => page.locator('aside').allTextContents() };
  }

  it("runs a page's tool once, and not again when the chat is restored", async () => {
    const { page, problems, model, say, shows, notes } = await open();
    await say('add_note {"text":"Call Ada"}');
    await shows('Done.');
    expect(await notes()).toEqual(['Call Ada']);
    expect(model.requests[0].schemas.add_note).toMatchObject({ required: ['text'] });
    expect(model.requests[1].results).toEqual([expect.stringContaining('Added.')]);

    await page.reload();
    await shows('"Added."');
    await say('Hi');
    await shows('Hello.');
    expect(model.requests[2].allResults).toHaveLength(1);
    expect([await notes(), problems]).toEqual([[], []]);
  });

  it("runs a page's tool that shares its step with a slow one of the server's", async () => {
    const { open: finish, opened } = gate();
    const { say, shows, notes } = await open({ hostTools: [{ ...getOrder, run: () => opened }] });
    await say('add_note {"text":"Call Ada"}\nget_order {"order":7}');
    await shows('get_order');
    finish({ status: 'shipped' });
    await shows('Done.');
    expect(await notes()).toEqual(['Call Ada']);
  });

  it('shows a card that is still there after a reload, and runs its call once', async () => {
    const { page, problems, server, click, say, shows } = await open();
    await say(REFUND);
    await shows('Allow');
    await page.reload();
    await shows('Allow');
    expect(server.calls).toEqual([]);
    await click('Allow');
    await shows('Done.');
    await shows('{"refunded":7}');
    expect(server.calls).toHaveLength(1);
    expect([await page.getByRole('article').count(), problems]).toEqual([2, []]);
  });

  it('runs nothing when a card is rejected', async () => {
    const { server, click, say, shows } = await open();
    await say(REFUND);
    await click('Reject');
    await shows('Done.');
    expect(server.calls).toEqual([]);
  });

  it("runs a page's tool that asks only after its card", async () => {
    const { click, say, shows, notes } = await open({ clientTools: [{ name: 'add_note', confirmation: 'required' }] });
    await say('add_note {"text":"Call Ada"}');
    await shows('Allow');
    expect(await notes()).toEqual([]);
    await click('Allow');
    await shows('Done.');
    expect(await notes()).toEqual(['Call Ada']);
  });
});
