import { join } from 'node:path';
import { expect, it } from 'vitest';
import { tasksOf } from '../platform/tasks/support.ts';
import { checkStock } from '../support/apps.ts';
import { accessibilityViolations, describeInBrowser } from '../support/browser.ts';
import { serve, startMcpServer } from '../support/mcp.ts';
import { openChat } from './page.ts';

const TASK = { prompt: 'Tell me what is low on stock', cron: '0 8 * * mon-fri', timezone: 'Europe/Berlin' };
const LOW =
  'Two products are low:\n\n- Paper filters, **4** left\n- Decaf, **6** left\n\n![](https://other.example/pixel)';
const calling = (name, input = {}) => ({ calls: [{ name, input }] });

const SCRIPT = {
  'Schedule it': [calling('create_scheduled_task', TASK), 'It is scheduled.'],
  [TASK.prompt]: [LOW],
  'Refund what cannot be shipped': [
    calling('warehouse__check_stock'),
    calling('refund_order', { order: 7 }),
    'Refunded.',
  ],
  'Sum up the week': [{ status: 400 }],
  'Which is cheaper?': ['The filters.'],
};

const respond = ({ lastUserText, results }) =>
  Object.entries(SCRIPT).find(([asked]) => lastUserText.includes(asked))[1][results.length];

/** Set SCREENSHOTS to a folder to keep a picture of each state. */
describeInBrowser('the inbox', () => {
  it.each([
    ['light', { colorScheme: 'light', viewport: { width: 460, height: 1000 } }],
    ['narrow-dark', { colorScheme: 'dark', viewport: { width: 320, height: 640 } }],
  ])('takes a task from its card to its results and its end: %s', { timeout: 90_000 }, async (look, browser) => {
    const { page, say, shows, button, cards, turnpike, server, requests } = await openChat({
      browser,
      respond,
      chatTasks: true,
      unsafeDevAppNetworks: ['127.0.0.0/8'],
      rules: [{ source: 'host', tool: 'refund_order', action: 'run' }],
    });
    async function check(state) {
      expect(await accessibilityViolations(page), state).toEqual([]);
      const overflows = (boxes) => boxes.some((box) => box.scrollWidth > box.clientWidth);
      expect(await page.locator('.panel, .list, .card, .run').evaluateAll(overflows), state).toBe(false);
      if (process.env.SCREENSHOTS)
        await page.screenshot({ path: join(process.env.SCREENSHOTS, `${look}-${state}.png`) });
    }
    await button('Inbox').click();
    await page.getByText('will wait here').waitFor();
    await check('empty-inbox');
    await button('Back to the chat').click();
    await say('Schedule it');
    await cards.getByText(/Next runs \(Europe\/Berlin\): \w+day.* at 08:00/).waitFor();
    await check('task-card');
    await button('Approve').click();
    await shows('It is scheduled.');

    const { client, tasks, run, runOnce } = tasksOf(turnpike, 'ada');
    const app = await startMcpServer({ tools: [checkStock, { name: 'reorder', title: 'Order more' }] });
    const { client_id } = await client.apps.create({ name: 'Warehouse', development: { mcp_url: app.url } });
    await client.tenant('default').install(client_id, { env: 'development' });
    const [task] = (await tasks.list()).data;
    await runOnce('Sum up the week');
    await runOnce('Refund what cannot be shipped');
    const gone = await serve(({ res }) => res.writeHead(503).end());
    const other = await client.apps.create({ name: 'Reviews', development: { mcp_url: gone.url } });
    await client.tenant('default').install(other.client_id, { env: 'development' });
    await run(task);

    await page.reload();
    await button('Inbox, 3 unread').waitFor();
    await check('unread');
    await button('Inbox, 3 unread').click();
    const runs = page.locator('.run');
    await expect
      .poll(() => runs.locator('.state').allTextContents())
      .toEqual(['Incomplete', 'Approval needed', 'Failed']);
    expect(await runs.first().textContent()).toMatch(
      /^New.*This ran without Reviews.*Paper filters.*Order more \(Warehouse\)/,
    );
    expect(requests.filter((url) => url.includes('other.example'))).toEqual([]);
    await check('inbox');

    await button('Review').click();
    await button('Approve').click();
    await shows('Refunded.');
    expect(server.calls).toMatchObject([{ name: 'refund_order' }]);
    await button('Inbox').click();
    await button('Continue in chat').first().click();
    await shows('Paper filters');
    await say('Which is cheaper?');
    await shows('The filters.');

    await button('Inbox').click();
    await button('Scheduled tasks').click();
    await button(`Pause: ${TASK.prompt}`).click();
    await page.getByText('You paused this task.').waitFor();
    await button('Delete: Sum up the week').click();
    await check('tasks');
    await button('Delete').click();
    await button(`Resume: ${TASK.prompt}`).click();
    await expect.poll(async () => (await tasks.list()).data.map(({ paused }) => paused)).toEqual([false, false]);
  });
});
