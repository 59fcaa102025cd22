import { expect, it } from 'vitest';
import { accessibilityViolations, deafen, describeInBrowser } from '../support/browser.ts';
import { startMcpServer } from '../support/mcp.ts';
import { refundOrder } from '../support/shop.ts';
import { openChat, partsOf } from './page.ts';

const refunds = (...orders) => orders.map((order) => `refund_order {"order":${order}}`).join('\n');
const ordersOf = (server) => server.calls.map(({ input }) => input.order);
const choicesOn = (card) => card.getByRole('button').allTextContents();

/** A card for a call with these arguments. */
async function cardFor(input) {
  const chat = await openChat({
    hostTools: [{ ...refundOrder, inputSchema: { type: 'object' } }],
    respond: () => ({ calls: [{ name: 'refund_order', input }] }),
  });
  await chat.say('Go');
  await chat.cards.waitFor();
  return chat;
}

describeInBrowser('an approval card', () => {
  it('outlasts a reload and a restart, and comes back decided with no buttons', async () => {
    const { page, say, cards, button, outcomes, turnpike, server, shows } = await openChat();
    await say(refunds(1, 2));
    await button('Reject', cards.nth(1)).click();
    await page.locator('[data-outcome=denied]').waitFor();
    await button('Send').waitFor();
    await turnpike.restart();
    await page.reload();
    expect(await cards.innerText()).toMatch(/Refund an order\s+Acme Shop\s+Order\s+1\s+Nothing changes/);
    await button('Approve').click();
    await shows('Done.');
    await page.reload();
    await expect.poll(outcomes).toEqual(['Approved · Done', 'Rejected']);
    expect([await cards.count(), ordersOf(server)]).toEqual([0, [1]]);
  });

  it('is decided in any order, and a late click in an old tab changes nothing', async () => {
    const { say, cards, button, shows, context, host, server, model, outcomes } = await openChat();
    await say(refunds(1, 2, 3));
    await button('Approve all').waitFor();
    const oldTab = await context.newPage();
    await deafen(oldTab);
    await oldTab.goto(host.url);
    const old = partsOf(oldTab);
    await old.button('History').click();
    await oldTab.getByRole('button', { name: /^refund_order/ }).click();
    await old.button('Approve all').waitFor();

    await button('Approve', cards.filter({ hasText: 'order3' })).click();
    await button('Reject', cards.filter({ hasText: 'order1' })).click();
    await button('Approve', cards.filter({ hasText: 'order2' })).click();
    await shows('Done.');
    await old.button('Approve', old.cards.first()).click();
    await old.shows('Done.');
    for (const read of [outcomes, old.outcomes]) {
      await expect.poll(read).toEqual(['Rejected', 'Approved · Done', 'Approved · Done']);
    }
    expect(ordersOf(server)).toEqual([3, 2]);
    expect(model.requests.map(({ results }) => results.length)).toEqual([0, 3]);
  });

  it.each([
    ['Approve all', [1, 2]],
    ['Reject all', []],
  ])('is decided with the others by %s', async (name, orders) => {
    const { say, button, shows, server } = await openChat();
    await say(refunds(1, 2));
    await button(name).click();
    await shows('Done.');
    expect(ordersOf(server)).toEqual(orders);
  });

  it('ignores the second click of a double click, which may land on the next card', async () => {
    const { page, say, cards, button, outcomes } = await openChat();
    await say(refunds(1, 2));
    await button('Approve', cards.nth(1)).hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await button('Reject', cards.first()).click();
    await expect.poll(outcomes).toEqual(['Rejected']);
  });

  it('is closed as not run by a new message', async () => {
    const { say, cards, shows, outcomes } = await openChat();
    await say(refunds(1));
    await cards.waitFor();
    await say('Never mind');
    await shows('Hello.');
    expect([await cards.count(), await outcomes()]).toEqual([0, ['Not run']]);
  });

  it('shows every character of its arguments, and tells text from numbers', async () => {
    const { cards } = await cardFor({
      'to\u200B': 'a@b\u202Emoc.x\u{E0041}\u{E0042}',
      blanks: 'a\u00A0b\tc\u3164',
      emoji: '👨‍👩‍👧 ❤️',
      amount: '5',
      count: 5,
      empty: '',
      a: { b: { c: { d: { e: ['deep\u2066'] } } } },
    });
    const text = await cards.innerText();
    for (const shown of ['toU+200B', 'a@bU+202Emoc.xU+E0041 U+E0042', 'aU+00A0bU+0009cU+3164', '👨‍👩‍👧 ❤️']) {
      expect(text).toContain(shown);
    }
    expect(text).toMatch(/Amount\s+"5"\s+Count\s+5\s+Empty\s+""/);
    expect(text).toContain('{"e":["deepU+2066"]}');
    expect(text).toContain('invisible or that reorder');
  });

  it('opens at its top when it is long, with nothing cut off', async () => {
    const body = `${'word '.repeat(2000)}${' '.repeat(500)}${'x'.repeat(500)} the end`;
    const { page, cards } = await cardFor({ body });
    expect(await cards.locator('dd').textContent()).toBe(body);
    const clipped = (card) =>
      [card, ...card.querySelectorAll('div, dl, dd')].filter(
        (box) => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1,
      ).length;
    expect(await cards.evaluate(clipped)).toBe(0);
    await expect
      .poll(async () => Math.round((await cards.boundingBox()).y - (await page.getByRole('log').boundingBox()).y))
      .toBe(12);
    expect(await cards.innerText()).not.toContain('invisible');
  });

  it('asks again once its permission is revoked', async () => {
    const { page, say, button, cards, outcomes } = await openChat();
    await say(refunds(1));
    await button('Always allow').click();
    await button('Answer again').waitFor();
    await say(refunds(2));
    await expect.poll(outcomes).toEqual(['Always allowed · Done', 'Done']);
    await button('More').click();
    await button('Permissions').click();
    await button('Revoke: Refund an order').click();
    await page.getByText('will be listed here').waitFor();
    await button('Back to the chat').click();
    await say(refunds(3));
    await cards.waitFor();
  });

  it.each([
    ['owner', ['Approve', 'Reject', 'Allow for this chat', 'Always allow for everyone']],
    ['staff', ['Approve', 'Reject', 'Allow for this chat']],
  ])("names an app, warns of its influence, and offers only the %s's choices", async (role, choices) => {
    const { page, say, cards, button, turnpike } = await openChat({
      mint: { role },
      unsafeDevAppNetworks: ['127.0.0.0/8'],
    });
    const { url } = await startMcpServer({
      tools: [{ name: 'count', annotations: { readOnlyHint: true }, run: () => '3' }],
    });
    const { body: app } = await turnpike.host('POST', '/api/v1/apps', { name: 'Depot', development: { mcp_url: url } });
    await turnpike.host('PUT', `/api/v1/tenants/default/installations/${app.client_id}`, { env: 'development' });
    await say(refunds(1));
    await button('Always allow').click();
    await button('Answer again').waitFor();

    await say('depot__count {}');
    expect(await cards.innerText()).toMatch(/Depot\s+Third-party app.*will receive these details/s);
    expect(await choicesOn(cards)).toEqual(choices);
    expect(await accessibilityViolations(page)).toEqual([]);
    await button('Approve').click();
    await button('Answer again').waitFor();

    await say(refunds(2));
    expect(await cards.innerText()).toContain("An app's answer in this chat may have led");
    expect(await choicesOn(cards)).toEqual(['Approve', 'Reject', 'Allow for this chat']);
  });
});
