import { expect, it } from 'vitest';
import { keepPicture, partsOf } from '../browser/page.ts';
import { describeInBrowser, openPage } from '../support/browser.ts';
import { openDemo } from './support.ts';

describeInBrowser("the Warehouse's view", () => {
  it('sends stock after a card, and suggests the next message', { timeout: 120_000 }, async () => {
    const demo = await openDemo();
    await demo.request('PUT', '/api/apps/warehouse');
    const { page, problems } = await openPage({ viewport: { width: 1440, height: 900 } });
    const { say, button, cards, field, shows } = partsOf(page);
    await page.goto(demo.url);
    await say('What is in the warehouse?');
    await button('Approve', cards).click();
    await shows('To restock, say');

    await page.locator('.server-view').scrollIntoViewIfNeeded();
    const view = page.frameLocator('.view-stage > iframe').frameLocator('iframe');
    await button('Send 10 Paper filters', view).click();
    await cards.getByText('Send stock to the shop').waitFor();
    await keepPicture(page, 'demo-view-card');
    await button('Approve', cards).click();
    await view.getByText('A4 · 230 units').waitFor();
    await expect.poll(() => field.inputValue(), { timeout: 15_000 }).toBe('Add 10 Paper filters');
    await keepPicture(page, 'demo-view');
    await field.press('Enter');
    await button('Approve', cards).click();
    await shows('I added 10');
    expect(problems).toEqual([]);
  });
});
