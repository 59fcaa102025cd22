import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'vite';
import { expect, it, onTestFinished, vi } from 'vitest';
import { describeInBrowser, openPage } from '../support/browser.ts';
import { lastStoredMessage, pausingModel, REFUND } from '../support/front-ends.ts';
import { obey, startShop } from '../support/shop.ts';
import { HOST_KEY, temporaryFolder } from '../support/turnpike.ts';

/** The example under Vite, on another origin than Turnpike's. */
async function openExample(respond) {
  const site = createHttpServer();
  await once(site.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${site.address().port}`;
  const shop = await startShop({ respond, corsOrigins: [origin], mint: { tenant_id: 'example', visitor_id: 'ada' } });
  vi.stubEnv('TURNPIKE_URL', shop.turnpike.url);
  vi.stubEnv('TURNPIKE_HOST_API_KEY', HOST_KEY);
  const vite = await createServer({
    root: 'examples/ai-sdk',
    cacheDir: temporaryFolder(),
    logLevel: 'error',
    server: { middlewareMode: true, ws: { server: site }, watch: null },
  });
  site.on('request', vite.middlewares);
  onTestFinished(async () => {
    await vite.close();
    site.close().closeAllConnections();
  });

  const { page, context, problems } = await openPage();
  await context.addInitScript(() => sessionStorage.setItem('chatId', 'chat'));
  await page.goto(origin);
  const click = (name) => page.getByRole('button', { name, exact: true }).click();
  async function say(text) {
    await page.getByLabel('Message').fill(text);
    await click('Send');
  }
  return { ...shop, page, problems, click, say, shows: (text) => page.getByText(text, { exact: true }).waitFor() };
}

describeInBrowser('the useChat example', () => {
  it('approves, reloads in mid-answer, runs a frontend tool, stops and retries', { timeout: 90_000 }, async () => {
    const [afterRefund, stopped] = [pausingModel(), pausingModel()];
    const answers = [obey, afterRefund.respond, obey, obey, stopped.respond, () => ({ status: 401 }), obey];
    const { page, problems, server, visitor, click, say, shows } = await openExample((request, index) =>
      answers[index](request, 0),
    );

    await say(REFUND);
    await click('Always allow');
    await shows('One');
    await page.reload();
    await page.locator('button:enabled', { hasText: 'Stop' }).waitFor();
    afterRefund.finish();
    await shows('One two');
    await shows('{"refunded":7}');
    expect(server.calls).toHaveLength(1);

    await say('set_page_title {"title":"Orders"}');
    await shows('Done.');
    expect(await page.title()).toBe('Orders');

    await say('Count');
    await shows('One');
    await click('Stop');
    expect(await lastStoredMessage(visitor)).toMatchObject({ content: 'One', status: 'stopped' });

    await click('Retry');
    await page.getByRole('alert').filter({ hasText: /\w/ }).waitFor();
    await click('Retry');
    await shows('Hello.');
    expect(await page.locator('article').count()).toBe(6);
    expect(problems).toEqual([]);
  });

  it('shows the whole answer when the turn ends as the page reloads', { timeout: 90_000 }, async () => {
    const { finish, respond } = pausingModel();
    const { page, visitor, say, shows } = await openExample(respond);
    await say('Count');
    await shows('One');
    await page.route('**/chat/stream', async (route) => {
      finish();
      await lastStoredMessage(visitor);
      await route.continue();
    });
    await page.reload();
    await shows('One two');
    expect(await page.locator('article').count()).toBe(2);
  });
});
