import { expect, it } from 'vitest';
import { inspect, partsOf } from '../browser/page.ts';
import { describeInBrowser, openPage } from '../support/browser.ts';
import { openDemo } from './support.ts';

describeInBrowser("the demo's supplier", () => {
  it.for(['127.0.0.1', 'localhost'])(
    'is connected from a card, with the dashboard at %s',
    { timeout: 90_000 },
    async (host) => {
      const demo = await openDemo();
      const { page, context, problems } = await openPage();
      await page.goto(demo.url.replace('127.0.0.1', host));
      const { say, button, shows } = partsOf(page);
      await say('What is my supplier sending?');
      const [popup] = await Promise.all([context.waitForEvent('page'), button('Connect: Trade Supply').click()]);
      const choice = popup.getByRole('link', { name: 'Continue as the market stall' });
      await choice.waitFor();
      await inspect(popup, 'supplier');
      await choice.click({ noWaitAfter: true });
      await button('Approve').click();
      await shows('Paper bags');
      await inspect(page, 'supplier-answer');

      const staff = await demo.signIn({ role: 'staff' });
      expect((await staff.say('What is my supplier sending?')).cards).toMatchObject([{ toolName: 'connect_service' }]);
      expect(problems).toEqual([]);
    },
  );
});
