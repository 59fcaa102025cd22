// The example servers of MCP Apps, as they are published, each with its view in the chat element.
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { createServer as basic } from '@modelcontextprotocol/server-basic-vanillajs';
import { createServer as budget } from '@modelcontextprotocol/server-budget-allocator';
import { createServer as cohorts } from '@modelcontextprotocol/server-cohort-heatmap';
import { createServer as monitor } from '@modelcontextprotocol/server-system-monitor';
import { expect, it } from 'vitest';
import { keepPicture, openChat } from '../test/browser/page.ts';
import { describeInBrowser } from '../test/support/browser.ts';
import { serve } from '../test/support/mcp.ts';

/** Asks for the server's one tool that a model may call. None says that it only reads, so each gets a card. */
async function show(createServer) {
  const handler = toNodeHandler(createMcpHandler(createServer));
  const server = await serve(({ message, req, res }) => handler(req, res, message));
  const chat = await openChat({
    servers: [{ name: 'Example', url: server.url, shared: true }],
    hostTools: [],
    browser: { viewport: { width: 800, height: 1100 } },
    respond: ({ results, tools }) => (results.length > 0 ? 'Done.' : { calls: [{ name: tools[0], input: {} }] }),
  });
  await chat.say('Show it');
  await chat.button('Approve').click();
  await chat.shows('Done.');
  expect(chat.model.requests[0].tools).toHaveLength(1);
  return { ...chat, server, view: chat.page.frameLocator('.view-stage > iframe').frameLocator('iframe') };
}

describeInBrowser('the example view', () => {
  it('basic-vanillajs calls its tool, suggests a message and offers a link', async () => {
    const { page, view, button, field, server } = await show(basic);
    const time = view.locator('#server-time');
    await time.getByText(/^\d{4}-/).waitFor();
    const first = await time.textContent();
    await button('Get Server Time', view).click();
    await button('Approve').click();
    await time
      .filter({ hasNotText: first })
      .getByText(/^\d{4}-/)
      .waitFor();
    await button('Send Message', view).click();
    await expect.poll(() => field.inputValue(), { timeout: 15_000 }).toBe('This is message text.');
    await button('Send Log', view).click();
    await button('Open Link', view).click();
    await page.getByRole('link', { name: 'modelcontextprotocol.io' }).waitFor();
    await keepPicture(page, 'example-basic');
    expect(server.calls).toHaveLength(2);
  });

  it('budget-allocator draws its sliders, also after a reload', async () => {
    const { page, view, server } = await show(budget);
    await view.getByText('Allocated: $100,000 / $100,000').waitFor();
    await page.reload();
    await view.getByRole('slider').first().fill('90');
    await view.getByText(/over/i).waitFor();
    await keepPicture(page, 'example-budget');
    expect(server.calls).toHaveLength(1);
  });

  it('cohort-heatmap fetches other data when its metric changes', async () => {
    const { page, view, button, server } = await show(cohorts);
    await button('Allow for this chat').click();
    await view.getByText('100').first().waitFor();
    await view.getByRole('combobox').first().selectOption('revenue');
    await expect.poll(() => server.calls.at(-1).input.metric, { timeout: 15_000 }).toBe('revenue');
    await view.getByText('100').first().waitFor();
    await keepPicture(page, 'example-cohorts');
  });

  it('system-monitor polls its app-only tool after one card', async () => {
    const { page, view, button, cards, server } = await show(monitor);
    await button('Allow for this chat').click();
    await view
      .locator('#memory-percent')
      .getByText(/^\d+%$/)
      .waitFor();
    const polls = () => server.calls.filter(({ name }) => name === 'poll-system-stats').length;
    await expect.poll(polls, { timeout: 30_000 }).toBeGreaterThan(2);
    await keepPicture(page, 'example-monitor');
    expect(await cards.count()).toBe(0);
  });
});
