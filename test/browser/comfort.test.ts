import { expect, it } from 'vitest';
import { tasksOf } from '../platform/tasks/support.ts';
import { describeInBrowser } from '../support/browser.ts';
import { offline } from '../support/relay.ts';
import { refundOrder } from '../support/shop.ts';
import { inspect, LOOKS, openChat, partsOf } from './page.ts';

const CODE =
  "// Totals\nconst total = orders.reduce((sum, order) => sum + order.amount, 0);\nconsole.log('Total', total);";
const COLUMNS = ['Order', 'Customer', 'Ordered', 'Shipped', 'Warehouse', 'Carrier', 'Total'];
const TABLE = [COLUMNS, COLUMNS.map(() => '---'), COLUMNS].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
const LAUNCHER = 'session="/session"';
const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true };

const canCopy = (browser = {}) => ({ ...browser, permissions: ['clipboard-read', 'clipboard-write'] });
const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());
const focused = (page) =>
  page
    .locator(':focus')
    .last()
    .evaluate((it) => it.ariaLabel ?? it.textContent);

describeInBrowser('an answer', () => {
  it.each(LOOKS)('has its code highlighted, and each one can be copied: %s', async (look, browser) => {
    const answer = `Like this:\n\n\`\`\`js\n${CODE}\n\`\`\``;
    const respond = ({ lastUserText }) => (lastUserText.includes('Thanks') ? 'Any time.' : answer);
    const { page, say, button, shows, log, requests } = await openChat({ respond, browser: canCopy(browser) });
    await shows('How can I help?');
    expect(requests.filter((url) => /highlight|panels|cards/.test(url))).toEqual([]);
    await say('How do I add up orders?');
    await button('Answer again').waitFor();
    await say('Thanks');
    await expect.poll(() => button('Copy').count()).toBe(2);
    await expect.poll(() => log.locator('.code-keyword').allTextContents()).toContain('const');
    await inspect(page, `code-${look}`);
    await button('Copy code').click();
    await expect.poll(() => clipboard(page)).toBe(CODE);
    await button('Copy').first().click();
    await expect.poll(() => clipboard(page)).toBe(answer);
  });

  it('has one Copy for a long block of code that is drawn in parts', async () => {
    const long = Array.from({ length: 600 }, (_, index) => `x${index} = ${index}${index % 7 ? '' : '\n'}`).join('\n');
    const respond = () => `\`\`\`\nfirst\n\`\`\`\n\n\`\`\`python\n${long}\n\`\`\`\n\nDone.`;
    const { page, say, button, log } = await openChat({ respond, browser: canCopy() });
    await say('Code');
    await button('Answer again').waitFor();
    await expect.poll(() => log.locator('pre').count()).toBe(4);
    await expect.poll(() => button('Copy code').count()).toBe(2);
    await button('Copy code').last().click();
    await expect.poll(() => clipboard(page)).toBe(long);
  });

  it('can be read while the Markdown parser cannot be loaded, and is drawn once it can', async () => {
    const intercept = (request, response) => request.url.includes('turnpike-markdown') && offline(request, response);
    const { page, say, shows, log, relay } = await openChat({ respond: () => 'It is **late**.', intercept });
    await say('Hi');
    await shows('It is **late**.');
    relay.intercept = undefined;
    const afterOnline = async () => {
      await page.evaluate(() => dispatchEvent(new Event('online')));
      return log.locator('strong').allTextContents();
    };
    await expect.poll(afterOnline).toEqual(['late']);
  });

  it('widens the panel for a table, until the visitor narrows it', async () => {
    const browser = { viewport: { width: 1100, height: 760 } };
    const { page, say, button } = await openChat({ respond: () => TABLE, attributes: `${LAUNCHER} open`, browser });
    const width = async () => (await page.getByRole('dialog').boundingBox()).width;
    await say('List the orders');
    await expect.poll(width).toBe(820);
    await inspect(page, 'wide');
    await button('Narrow').click();
    await say('Again');
    await expect.poll(() => page.getByRole('table').count()).toBe(2);
    await inspect(page, 'narrowed');
    expect(await width()).toBe(420);
  });
});

describeInBrowser('a sent message', () => {
  it.each(LOOKS)('can be edited, and the edit outlasts a failure and a reload: %s', async (look, browser) => {
    const { page, say, button, log, relay } = await openChat({ browser });
    const editor = page.getByRole('textbox', { name: 'Edited text' });
    for (const [index, text] of ['One', 'Two'].entries()) {
      await say(text);
      await expect.poll(() => button('Copy').count()).toBe(index + 1);
    }
    await button('Edit').first().click();
    await editor.press('Escape');
    await expect.poll(() => focused(page)).toBe('Edit');
    await page.keyboard.press('Enter');
    await editor.fill('Three');
    await inspect(page, `edit-${look}`);
    relay.intercept = (request, response) => request.method === 'POST' && offline(request, response);
    await editor.press('Enter');
    await button('Try again').waitFor();
    relay.intercept = undefined;
    await page.reload();
    await button('Send again').click();
    await expect.poll(() => log.locator('.bubble, .markdown').allInnerTexts()).toEqual(['Three', 'Hello.']);
    await button('Edit').click();
    await editor.fill('Four');
    await button('Cancel').click();
    await page.reload();
    await button('Edit').click();
    expect(await editor.inputValue()).toBe('Three');
  });
});

describeInBrowser('a chat that fills its panel', () => {
  it('keeps in view what the visitor unfolds or edits, and follows the next answer', async () => {
    const hostTools = [{ name: 'get_order', annotations: { readOnlyHint: true } }];
    const input = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`field${index}`, index]));
    const respond = ({ lastUserText, results }) => {
      if (lastUserText.includes('Order again')) return `${'A line.\n\n'.repeat(40)}The end.`;
      return results.length > 0 ? 'Done.' : { calls: [{ name: 'get_order', input }] };
    };
    const { page, say, button, log } = await openChat({ hostTools, respond });
    const isInView = async (locator) => {
      await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))));
      const [inner, outer] = [await locator.boundingBox(), await log.boundingBox()];
      return inner.y >= outer.y && inner.y + inner.height <= outer.y + outer.height;
    };
    await say('Order');
    await button('Answer again').waitFor();
    await log.locator('summary').click();
    await log.getByText('Field39').first().waitFor();
    expect(await isInView(log.locator('summary'))).toBe(true);

    await button('Edit').click();
    await page.getByRole('textbox', { name: 'Edited text' }).fill('Order again');
    await button('Send again').click();
    await expect.poll(() => isInView(log.getByText('The end.'))).toBe(true);
  });
});

describeInBrowser('a card', () => {
  const refund = {
    ...refundOrder,
    inputSchema: { type: 'object', properties: { order: { title: 'Order number' }, amount: { 'x-currency': 'USD' } } },
    _meta: { 'turnpike/preview': 'Pay {amount} back for order {order}.' },
  };

  it.each(LOOKS)('is in plain words, and closes in a second tab too: %s', async (look, browser) => {
    const { page, say, cards, button, context, host } = await openChat({ hostTools: [refund], browser });
    await say('refund_order {"order":1042,"amount":7.5,"extra_field":1}');
    expect(await cards.innerText()).toMatch(
      /Pay \$7.50 back for order 1042.\s+Order number\s+1042\s+Amount\s+\$7.50\s+Extra field\s+1/,
    );
    await inspect(page, `worded-${look}`);
    const tab = await context.newPage();
    await tab.goto(host.url);
    const other = partsOf(tab);
    await other.button('History').click();
    await tab.getByRole('button', { name: /^refund_order/ }).click();
    await other.cards.waitFor();
    await button('Approve').click();
    await other.shows('Done.');
    expect([await other.cards.count(), await other.outcomes()]).toEqual([0, ['Approved · Done']]);
  });

  it('gives the sentence of the first of many calls', async () => {
    const { page, say, cards, button } = await openChat({ hostTools: [refund] });
    await say([1, 2, 3, 4, 5].map((order) => `refund_order {"order":${order},"amount":2}`).join('\n'));
    await button('Approve 5').waitFor();
    expect(await cards.innerText()).toContain('The first of 5: Pay $2.00 back for order 1.');
    await inspect(page, 'worded-many');
  });

  it('has a schedule in words, and a refused write says why', async () => {
    const { page, say, shows, cards, turnpike } = await openChat({ chatTasks: true });
    await say('create_scheduled_task {"prompt":"Check the stock","cron":"0 8 * * mon-fri","timezone":"UTC"}');
    expect(await cards.innerText()).toMatch(/Repeats\s+At 08:00, Monday through Friday/);
    await inspect(page, 'schedule');
    await cards.getByRole('button', { name: 'Approve' }).click();
    await shows('Done.');
    await page.locator('.call summary').click();
    expect(await page.locator('.folded').innerText()).not.toContain('* *');
    await turnpike.host('PATCH', '/api/v1/deployment', { writes_paused: true });
    await say('refund_order {"order":1}');
    await shows('Changes through the assistant are paused');
    await inspect(page, 'paused');
  });
});

describeInBrowser('History', () => {
  it.each(LOOKS)('is searched and dated, and refuses a blank title: %s', async (look, browser) => {
    const { page, say, button, shows } = await openChat({ browser });
    for (const text of ['Stock', 'Orders']) {
      await button('New chat').click();
      await shows('How can I help?');
      await say(text);
      await button('Answer again').waitFor();
    }
    await say('Where is the crème?');
    await expect.poll(() => button('Copy').count()).toBe(2);
    await button('History').click();
    await page
      .getByRole('heading', { name: /Today|Yesterday/ })
      .first()
      .waitFor();
    await page.getByRole('searchbox').fill('CREME');
    await expect.poll(() => page.locator('.entry bdi').allTextContents()).toEqual(['Orders', 'Where is the crème?']);
    await inspect(page, `search-${look}`);
    await button('Rename: Orders').click();
    await page.getByRole('textbox', { name: 'Title' }).fill('  ');
    await button('Save').click();
    expect(await page.getByRole('alert').textContent()).toContain('Type a title');
    await inspect(page, `blank-title-${look}`);
    await page.getByRole('textbox', { name: 'Title' }).fill('Desserts');
    await button('Save').click();
    await button('Rename: Desserts').waitFor();
    await button('Back to the chat').click();
    await page.locator('.header').getByText('Desserts').waitFor();
    await button('More').click();
    await inspect(page, `menu-${look}`);
  });

  it('offers to try again if its code cannot be loaded', async () => {
    const intercept = (request, response) => request.url.includes('turnpike-panels') && offline(request, response);
    const { page, button, relay } = await openChat({ intercept });
    await button('History').click();
    expect(await page.getByRole('alert').textContent()).toContain('could not be loaded');
    relay.intercept = undefined;
    await button('Try again').click();
    await page.getByText('Your chats will be listed here.').waitFor();
  });
});

describeInBrowser('an open inbox', () => {
  it("puts the task in the field if a run's chat is empty", async () => {
    const { page, turnpike, button, field, tokenFor, host } = await openChat();
    await field.waitFor();
    const { chat_id } = await tasksOf(turnpike, 'ada').runOnce('Check the stock');
    await turnpike.withToken(await tokenFor(host.visitor)).request('DELETE', `/sveda/chat-histories/${chat_id}`);
    await page.getByRole('button', { name: /^Inbox/ }).click();
    await button('Continue in chat').click();
    await expect.poll(() => field.inputValue()).toBe('Check the stock');
  });

  it('shows a new result', async () => {
    const { page, turnpike } = await openChat();
    await page.getByRole('button', { name: /^Inbox/ }).click();
    await page.getByText('will wait here').waitFor();
    await tasksOf(turnpike, 'ada').runOnce('Check the stock');
    await expect
      .poll(() => page.locator('.run').allInnerTexts())
      .toEqual([expect.stringMatching(/^New.*Check the stock/s)]);
  });
});

describeInBrowser('the panel', () => {
  it("gives the field the focus from its first stop, and on the page's call", async () => {
    const { page, field, button } = await openChat({ attributes: LAUNCHER });
    await button('Open the assistant').waitFor();
    await page.locator('turnpike-chat').evaluate((chat) => chat.focus());
    await expect.poll(() => focused(page)).toBe('Message');
    await page.reload();
    await field.waitFor();
    await page.keyboard.press('Tab');
    await inspect(page, 'skip');
    await page.keyboard.press('Enter');
    expect(await focused(page)).toBe('Message');
  });

  it('keeps Tab inside on a phone, and closes on Back', async () => {
    const { page, button, host } = await openChat({ attributes: LAUNCHER, browser: PHONE });
    const isPanelEntry = () => page.evaluate(() => Boolean(history.state));
    await button('Open the assistant').click();
    await expect.poll(isPanelEntry).toBe(true);
    await button('Send').press('Tab');
    expect(await focused(page)).toBe('Skip to the message field');
    await page.keyboard.press('Shift+Tab');
    expect(await focused(page)).toBe('Send');
    await page.reload();
    await page.locator('[aria-modal]').waitFor();
    await inspect(page, 'phone');
    await page.goBack();
    await button('Open the assistant').click();
    await expect.poll(isPanelEntry).toBe(true);
    await button('Close').click();
    await expect.poll(isPanelEntry).toBe(false);
    expect(page.url()).toBe(`${host.url}/`);
  });
});
