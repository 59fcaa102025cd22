import { expect, it } from 'vitest';
import { partsOf } from '../browser/page.ts';
import { accessibilityViolations, describeInBrowser, openPage } from '../support/browser.ts';
import { openDemo, spawnDemo, waitingIn } from './support.ts';

/** These walk through several turns on a busy machine. */
const LONG = { timeout: 90_000 };

async function openDashboard(demo) {
  const { page, problems, requests } = await openPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(/http:\S+/.exec(demo.output)[0]);
  const parts = partsOf(page);
  return {
    ...parts,
    page,
    problems,
    requests,
    press: (name) => parts.button(name).click(),
    part: (name) => page.getByRole('region', { name, exact: true }),
  };
}

describeInBrowser("the demo's dashboard", () => {
  it(
    'lets a new user ask about an order, approve a refund and reload in mid-answer, losing nothing',
    LONG,
    async () => {
      const demo = await spawnDemo();
      const { page, log, problems, requests, press, say, shows, part } = await openDashboard(demo);
      await press('Where is order 1042?');
      await shows('It comes to $56.00.');
      await say('Refund $14 on it');

      // The page reloads itself in the frame that shows the answer's first words.
      await page.evaluate(() => {
        const { shadowRoot } = document.querySelector('turnpike-chat');
        const watch = () =>
          shadowRoot.textContent.includes('I refunded') ? location.reload() : requestAnimationFrame(watch);
        watch();
      });
      await Promise.all([page.waitForEvent('load'), press('Approve')]);

      await log.getByRole('table').nth(1).getByText('Stoneware mug').waitFor();
      const conversation = await log.innerText();
      for (const text of [
        'Where is order 1042?',
        'It comes to $56.00.',
        'Refund $14 on it',
        'I refunded $14.00 to Corner Bakery.',
      ]) {
        expect(conversation.split(text), text).toHaveLength(2);
      }
      await part('Orders').getByText('−$14.00').waitFor();
      expect(demo.ledger()).toEqual(['Refunded $14.00 on order #1042']);
      expect([problems, requests.filter((url) => !url.startsWith(demo.url))]).toEqual([[], []]);
    },
  );

  it(
    'ships a batch on one message and one click, with the server killed in between, each order once',
    LONG,
    async () => {
      const first = await spawnDemo();
      const waiting = await waitingIn(first);
      const { page, log, problems, press, button, shows, cards, part } = await openDashboard(first);
      await press('Ship every order that is waiting');
      await button('Approve 36').waitFor();
      expect(await cards.count()).toBe(1);

      const demo = await first.restart();
      expect(demo.ledger()).toEqual([]);
      await press('Approve 36');
      await shows('I shipped 36 orders.');
      await part('Activity')
        .getByText(`Shipped order #${waiting.at(-1)}`)
        .waitFor();
      // The shop would have refused a second call for an order.
      expect(await log.innerText()).not.toMatch(/failed|refused/i);

      demo.forgetShipments();
      await page.reload();
      await shows('I shipped 36 orders.');
      expect(demo.ledger()).toEqual(waiting.map((order) => `Shipped order #${order}`));
      expect([await cards.count(), problems]).toEqual([0, []]);
    },
  );

  it('charts refunds and lists orders, with no axe violation', LONG, async () => {
    const { page, log, problems, press, say, shows } = await openDashboard(await openDemo());
    await press('Chart refunds by month');
    await shows('The highest was');
    await log
      .getByRole('img', { name: /Refunds by month/ })
      .getByText(/^Jun /)
      .waitFor();
    await say('Which orders still need shipping?');
    await shows('I found 36 orders');
    await log.getByRole('cell', { name: 'Juniper Diner' }).waitFor();
    expect([await accessibilityViolations(page), problems]).toEqual([[], []]);
  });

  it('changes as the assistant works, and keeps shops and roles apart', LONG, async () => {
    const { page, problems, press, say, shows, part, cards } = await openDashboard(await openDemo());
    await press('Filter the page to unshipped orders');
    await shows('The page now shows 36 orders.');
    expect(await part('Orders').getByRole('rowheader').allInnerTexts()).toEqual([
      '#1046',
      '#1045',
      '#1044',
      '#1040',
      '#1039',
      '#1038',
    ]);

    await press('#1045');
    await say('ship this order');
    await cards.getByText('Mark order 1045 as shipped').waitFor();
    await press('Approve');
    await part('Stock')
      .getByRole('listitem')
      .filter({ hasText: /Decaf.*\$16.503 in stock/ })
      .waitFor();
    expect(await part('Orders').getByRole('rowheader').allInnerTexts()).toEqual([
      '#1046',
      '#1044',
      '#1040',
      '#1039',
      '#1038',
      '#1037',
    ]);
    await press('Older');
    await part('Orders').getByText('7–12 of 35').waitFor();
    await say('highlight order 500');
    await part('Orders').getByRole('button', { name: '#500', pressed: true }).waitFor();

    await page.getByRole('link', { name: 'Staff' }).click();
    await page.getByText('How can I help?').waitFor();
    expect(await page.getByText('ship this order').count()).toBe(0);
    expect(await page.getByRole('button', { name: 'Install Warehouse' }).isDisabled()).toBe(true);
    await page.getByRole('link', { name: 'Fernhill Plants' }).click();
    await part('Orders').getByText('Lantern Yoga').waitFor();
    await press('Where is order 1042?');
    await shows('from Lantern Yoga');
    expect(problems).toEqual([]);
  });

  it('shows the cross-app card with no axe violation: light, dark and on a phone', LONG, async () => {
    const demo = await openDemo();
    const { page, problems, press, shows, cards } = await openDashboard(demo);
    await press('Install Shady Reviews');
    await press('Ask “Show my reviews”');
    await press('Approve');
    await cards.getByText("An app's answer in this chat may have led").waitFor();
    await press('#1042');

    for (const [width, colorScheme] of [
      [1440, 'light'],
      [1440, 'dark'],
      [320, 'light'],
    ]) {
      await page.setViewportSize({ width, height: 800 });
      await page.emulateMedia({ colorScheme });
      if (width === 320) await press('Close');
      expect(await accessibilityViolations(page)).toEqual([]);
      expect(
        await page.evaluate(
          () => [...document.querySelectorAll('html, .card')].filter((box) => box.scrollWidth > box.clientWidth).length,
        ),
      ).toBe(0);
    }

    await press('Uninstall Shady Reviews');
    await page.getByRole('button', { name: 'Install Shady Reviews', exact: true }).waitFor();
    await page.getByRole('button', { name: 'Open the assistant' }).click();
    await press('Reject');
    await shows('I did not do what the app said');
    expect([demo.ledger(), problems]).toEqual([[], []]);
  });

  it('says when the demo has stopped, and carries on when it is back', LONG, async () => {
    const demo = await spawnDemo();
    const { page, press, shows, cards } = await openDashboard(demo);
    await press('Refund $14 on order 1042');
    await cards.waitFor();
    await demo.kill('SIGINT');
    const problem = page.getByText('The demo is not running.');
    await problem.waitFor();

    await demo.restart();
    await problem.waitFor({ state: 'hidden' });
    await press('Approve');
    await shows('I refunded $14.00');
    expect(demo.ledger()).toHaveLength(1);
  });
});
