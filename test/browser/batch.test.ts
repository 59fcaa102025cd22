import { expect, it, onTestFinished } from 'vitest';
import { deafen, describeInBrowser } from '../support/browser.ts';
import { offline } from '../support/relay.ts';
import { gate, getOrder, refundOrder } from '../support/shop.ts';
import { inspect, LOOKS, openChat, partsOf, runsScript } from './page.ts';

const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);
const calls = (name, count) =>
  upTo(count)
    .map((order) => `${name} {"order":${order}}`)
    .join('\n');
const ordersOf = (server) => server.calls.map(({ input }) => input.order).sort((a, b) => a - b);
const row = (page, number) => page.getByRole('checkbox', { name: `Row ${number}`, exact: true });
const refundAll = (count, more = '') =>
  `await Promise.allSettled(Array.from({ length: ${count} }, (_, at) => tools.refund_order({ order: at + 1, ${more} })));`;

describeInBrowser('one card for many calls', () => {
  it('keeps unticked rows through a failed request and a reload, and rejects them', async () => {
    const { page, say, cards, button, shows, outcomes, server, relay } = await openChat();
    await say(calls('refund_order', 40));
    await button('Approve 40').waitFor();
    expect(await cards.count()).toBe(1);
    await row(page, 2).uncheck();
    relay.intercept = (request, response) => request.method === 'POST' && offline(request, response);
    await button('Approve 39, reject 1').click();
    await button('Try again').waitFor();
    await button('Approve 39, reject 1').waitFor();
    relay.intercept = undefined;
    await page.reload();
    await button('Approve 39, reject 1').click();
    await shows('Done.');
    expect(ordersOf(server)).toEqual(upTo(40).filter((order) => order !== 2));
    expect(await outcomes()).toEqual(['39 done · 1 rejected']);
  });

  it('works from the keyboard, and a late click in an old tab changes nothing', async () => {
    const { page, say, button, shows, server, context, host } = await openChat();
    await say(calls('refund_order', 5));
    await button('Approve 5').waitFor();
    const oldTab = await context.newPage();
    await deafen(oldTab);
    await oldTab.goto(host.url);
    const old = partsOf(oldTab);
    await old.button('History').click();
    await oldTab.getByRole('button', { name: /^refund_order/ }).click();
    await old.button('Approve 5').waitFor();

    await page.getByRole('checkbox', { name: 'All rows' }).focus();
    // Untick all, tick the second row, then pass the two permissions.
    for (const key of ['Space', 'ArrowDown', 'ArrowDown', 'Space', 'Tab', 'Tab', 'Tab']) await page.keyboard.press(key);
    await button('Approve 1, reject 4').and(page.locator(':focus')).press('Enter');
    await shows('Done.');
    await old.button('Approve 5').click();
    await expect.poll(old.outcomes).toEqual(['1 done · 4 rejected']);
    expect(ordersOf(server)).toEqual([2]);
  });

  it('takes a second click for rows with a warning, also to give a permission', async () => {
    const note = { ...refundOrder, name: 'add_note', title: 'Add a note' };
    const { page, say, button, cards, server } = await openChat({ hostTools: [getOrder, refundOrder, note] });
    await say(calls('get_order', 1));
    await button('Answer again').waitFor();
    await say('refund_order {"order":9}');
    await button('Always allow').click();
    await button('Answer again').waitFor();
    await say(`${calls('add_note', 2)}\n${calls('refund_order', 3)}`);
    await button('Approve 5').click();
    await page.getByRole('alert').getByText('a warning on 3 of these 5').waitFor();
    expect(await cards.innerText()).toMatch(/Add a note × 2, Refund an order × 3.*It has read:/s);
    expect(await cards.locator('.primary').count()).toBe(0);
    await inspect(page, 'batch-warning');

    const refunds = cards.locator('section').last();
    await row(refunds, 1).uncheck();
    await button('Approve anyway').waitFor({ state: 'detached' });
    await button('Allow for this chat', refunds).click();
    await page.getByRole('alert').getByText('a warning on 2 of these 2').waitFor();
    expect(server.calls).toHaveLength(2);
    await button('Allow for this chat', cards.locator('.choices')).click();
    await expect.poll(() => ordersOf({ calls: server.calls.slice(2) })).toEqual([2, 3]);
    await expect.poll(() => cards.count()).toBe(2);
  });

  it('lists the arguments in each row when they do not fit side by side', async () => {
    const { page, say, cards, button } = await openChat();
    await say(calls('refund_order', 4).replaceAll('}', `,"to":"${'x'.repeat(90)}@example.com"}`));
    await button('Approve 4').waitFor();
    await cards.getByRole('columnheader', { name: 'Details' }).waitFor();
    expect(await cards.locator('.rows').evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
    await inspect(page, 'batch-listed');
  });

  it('says so if its code cannot be loaded, and tries again', async () => {
    const { say, cards, button, relay } = await openChat();
    relay.intercept = (request, response) => request.url.includes('turnpike-cards') && offline(request, response);
    await say(calls('refund_order', 4));
    await button('Try again').waitFor();
    relay.intercept = undefined;
    await button('Try again').click();
    await expect.poll(() => button('Approve 4', cards).count()).toBe(1);
  });
});

describeInBrowser("a script's calls", () => {
  it.each(LOOKS)('wait on one short card that shows every argument of 500: %s', async (look, browser) => {
    const { page, say, cards, button, requests } = await openChat({
      browser,
      scripts: true,
      respond: runsScript(
        refundAll(500, "amount: at * 1.5, note: 'Arrived late and wet' + (at === 1 ? '\\u202e' : '')"),
      ),
    });
    await say('Refund them all');
    await button('Approve 500').waitFor();
    await button('Send').waitFor();
    expect(await cards.locator('tbody tr').last().innerText()).toMatch(/500.*748\.5.*Arrived late and wet/s);
    expect(await cards.innerText()).toMatch(/wetU\+202E.*invisible or that reorder/s);
    const [log, approve] = await Promise.all(
      [page.getByRole('log'), button('Approve 500')].map((it) => it.boundingBox()),
    );
    expect(approve.y + approve.height).toBeLessThanOrEqual(log.y + log.height);
    expect(await cards.locator('.rows').evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
    expect(requests.filter((url) => url.includes('artifacts'))).toEqual([]);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/batch-${look}.png` });
  });

  it('show their progress, wait again after a stop, and end in counts', async () => {
    const { open, opened } = gate();
    onTestFinished(() => open());
    async function run({ order }) {
      if (order > 2) await opened;
      if (order === 1) throw new Error('Already refunded.');
      return 'Refunded';
    }
    const { page, say, cards, button, shows, outcomes, server } = await openChat({
      hostTools: [{ ...refundOrder, run }],
      scripts: true,
      respond: runsScript(refundAll(60)),
    });
    await say('Refund them all');
    await button('Approve 60').click();
    await expect.poll(outcomes).toEqual(['1 failed · 1 done · 58 to go']);
    expect(await page.getByRole('progressbar').evaluate((bar) => [bar.value, bar.max])).toEqual([2, 60]);
    await inspect(page, 'script-running');
    await page.reload();
    await button('Stop').waitFor();
    await page.getByRole('progressbar').waitFor();
    expect(await cards.count()).toBe(0);
    const stopped = page.waitForRequest(/stop$/);
    await button('Stop').click();
    await stopped;
    open();
    await button('Send').waitFor();
    await button(`Approve ${60 - server.calls.length}`).waitFor();
    await inspect(page, 'script-stopped');
    await button(`Approve ${60 - server.calls.length}`).click();
    await shows('Done.');
    expect(ordersOf(server)).toEqual(upTo(60));

    await page.reload();
    await expect.poll(outcomes).toEqual(['1 failed · 59 done']);
    await page.getByText('Run a script').click();
    await shows('Promise.allSettled');
    expect((await outcomes()).slice(1, 3)).toEqual(['Approved · Failed', 'Approved · Done']);
    await inspect(page, 'script-unfolded');
    await button('Show more').click();
    expect(await outcomes()).toHaveLength(61);
  });

  it('get cards of their own when they are few, also in a later turn', async () => {
    const { say, cards, button, shows, outcomes } = await openChat({
      scripts: true,
      respond: runsScript(
        'await tools.get_order({ order: 1 }); for (const order of [1, 2]) await tools.refund_order({ order });',
      ),
    });
    await say('Refund both');
    for (const order of [1, 2]) await button('Approve', cards.filter({ hasText: `order${order}` })).click();
    await shows('Done.');
    expect(await outcomes()).toEqual(['2 done · 1 other']);
  });
});

describeInBrowser('a long result', () => {
  it('is marked as cut', async () => {
    const { page, say, shows, outcomes } = await openChat({
      hostTools: [{ ...getOrder, run: () => 'word '.repeat(40_000) }],
    });
    await say(calls('get_order', 1));
    await expect.poll(outcomes).toEqual(['Done · Cut short']);
    await page.locator('summary').click();
    await shows('only the start of these 200,000 characters');
  });
});
