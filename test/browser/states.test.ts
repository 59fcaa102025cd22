import { join } from 'node:path';
import { expect, it } from 'vitest';
import { accessibilityViolations, describeInBrowser } from '../support/browser.ts';
import { offline } from '../support/relay.ts';
import { gate, getOrder, refundOrder } from '../support/shop.ts';
import { openChat } from './page.ts';

const ANSWER = `Order **1042** was delivered on 28 December, and Maya reports a cracked teapot.

| Item | Qty | Price |
|---|--:|--:|
| Stoneware teapot | 1 | $48.00 |
| Espresso cup | 4 | $36.00 |

- It is inside the 30-day window of the [returns policy](https://shop.example/returns).
- The payment \`pay_81c2\` can be refunded in part.

\`\`\`json
{ "order": 1042, "refundable": 84.00 }
\`\`\``;

const REFUND = { order: 1042, amount: 48, reason: 'Teapot arrived cracked', notify_customer: true };
const EMAIL = {
  to: ['maya@example.com', 'billing@\u202Emoc.elpmaxe'],
  body: 'Hello Maya,\nwe have refunded the teapot.\u200B',
  options: { track: false, code: '007' },
};

const SCRIPT = {
  'What happened with order 1042?': [
    { reasoning: 'I should read the order first.', calls: [{ name: 'get_order', input: { order: 1042 } }] },
    ANSWER,
  ],
  'Refund the teapot': [
    { text: 'I can refund $48.00 to her card.', calls: [{ name: 'refund_order', input: REFUND }] },
    'The refund is on its way to Maya.',
  ],
  'Tell her and restock': [
    {
      calls: [
        { name: 'send_email', input: EMAIL },
        { name: 'restock', input: { sku: 'TEAPOT-01' } },
      ],
    },
    { text: 'I could not tell whether the email', end: 'cut' },
  ],
};

/** Set SCREENSHOTS to a folder to keep a picture of each state. */
describeInBrowser('every state', () => {
  it.each([
    ['light', { colorScheme: 'light', viewport: { width: 560, height: 740 } }],
    ['dark', { colorScheme: 'dark', viewport: { width: 560, height: 740 } }],
    ['narrow', { viewport: { width: 320, height: 640 }, hasTouch: true, isMobile: true }],
  ])('has no axe violation and fits its width: %s', { timeout: 90_000 }, async (look, browser) => {
    const restocked = gate();
    const anything = { type: 'object' };
    const { page, say, shows, button, cards, relay, server, outcomes } = await openChat({
      attributes: 'session="/session"',
      script: `chat.suggestions = ${JSON.stringify([Object.keys(SCRIPT)[0], 'Which products are low on stock?'])}`,
      browser: { ...browser, deviceScaleFactor: process.env.SCREENSHOTS ? 2 : 1 },
      welcomeMessage: 'I can look up orders, issue refunds and keep an eye on stock.',
      respond: ({ lastUserText, results }) =>
        Object.entries(SCRIPT).find(([asked]) => lastUserText.includes(asked))[1][Math.min(results.length, 1)],
      hostTools: [
        { ...getOrder, title: 'Look up an order' },
        refundOrder,
        { name: 'send_email', title: 'Send an email', inputSchema: anything, run: () => server.disconnect() },
        {
          name: 'restock',
          title: 'Restock a product',
          inputSchema: anything,
          async run(_input, { progress }) {
            await progress(2, 5, 'Asking the second supplier');
            await restocked.opened;
            throw new Error('No supplier has it.');
          },
        },
      ],
    });
    async function check(state) {
      expect(await accessibilityViolations(page), state).toEqual([]);
      const overflowing = (boxes) =>
        boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className);
      expect(await page.locator('.panel, .scroller, .list, .card').evaluateAll(overflowing), state).toEqual([]);
      if (process.env.SCREENSHOTS)
        await page.screenshot({ path: join(process.env.SCREENSHOTS, `${look}-${state}.png`) });
    }

    await button('Open the assistant').waitFor();
    await check('launcher');
    await button('Open the assistant').click();
    await shows('keep an eye on stock');
    await check('welcome');
    await button('What happened with order 1042?').click();
    await button('Answer again').waitFor();
    await check('answer');
    await say('Refund the teapot');
    await cards.waitFor();
    await check('card');
    await button('Always allow').click();
    await shows('on its way');
    await page.locator('summary', { hasText: 'Refund an order' }).click();
    await shows('Result');
    await check('result');
    await say('Tell her and restock');
    await button('Approve all').waitFor();
    await check('cards');
    await button('Approve', cards.last()).click();
    await shows('second supplier');
    await check('progress');
    restocked.open();
    await expect.poll(outcomes).toContain('Approved · Failed');
    await button('Approve').click();
    await shows('This answer was interrupted.');
    await check('outcomes');
    relay.intercept = offline;
    await say('Are you there?');
    await page.getByText('Your message is still here.').waitFor();
    await check('offline');
    relay.intercept = undefined;
    await button('History').click();
    await page.getByRole('button', { name: 'Rename' }).waitFor();
    await check('history');
    await page.getByRole('button', { name: 'Rename' }).click();
    await check('rename');
    await button('Back to the chat').click();
    await button('More').click();
    await button('Permissions').click();
    await page.getByRole('button', { name: 'Revoke' }).waitFor();
    await check('permissions');
  });
});
