import { expect, it } from 'vitest';
import { tasksOf } from '../platform/tasks/support.ts';
import { describeInBrowser } from '../support/browser.ts';
import { getOrder, refundOrder } from '../support/shop.ts';
import { inspect, openChat } from './page.ts';

const readTicket = { ...getOrder, name: 'read_ticket', title: 'Read a <b>ticket</b>' };
const note = { ...refundOrder, name: 'add_note', title: 'Add a note' };
const hostTools = [readTicket, refundOrder, note];
const call = (name, order) => `${name} {"order":${order}}`;

describeInBrowser('a card after untrusted text', () => {
  it.each([
    ['light', { colorScheme: 'light', viewport: { width: 460, height: 900 } }],
    ['phone', { colorScheme: 'dark', viewport: { width: 340, height: 700 }, hasTouch: true, isMobile: true }],
  ])('names what was read, and is not approved in passing: %s', async (look, browser) => {
    const { page, say, button, cards, server } = await openChat({ hostTools, browser });
    const writes = () => server.calls.filter(({ name }) => name !== 'read_ticket').length;
    await say(call('read_ticket', 1));
    await button('Answer again').waitFor();
    await say(call('refund_order', 1));
    expect(await cards.innerText()).toMatch(/With Always allow, it will still ask.*as it has here:\n.*ticket/s);
    await inspect(page, `warnings-${look}-will-ask`);
    await button('Always allow').click();
    await button('Answer again').waitFor();

    await say(`${call('add_note', 2)}\n${call('refund_order', 2)}`);
    const warned = cards.filter({ hasText: 'It has read:' });
    expect(await warned.locator('.was-read').first().innerText()).toBe('Read a <b>ticket</b> (Acme Shop)');
    expect([await warned.locator('.primary').count(), await cards.locator('.primary').count()]).toEqual([0, 1]);
    await button('Approve all').click();
    await page.getByRole('alert').getByText('a warning on 1 of these 2').waitFor();
    expect([await cards.count(), writes()]).toEqual([2, 1]);
    await inspect(page, `warnings-${look}-approve-all`);
    await button('Approve anyway').click();
    await expect.poll(writes).toBe(3);
  });

  it('of a parked run is explained in the inbox, and can be allowed for its task', async () => {
    const steps = ['read_ticket', 'refund_order'].map((name) => ({ calls: [{ name, input: { order: 1 } }] }));
    const respond = ({ results }) => steps[results.length] ?? 'Refunded.';
    const { page, say, button, shows, turnpike } = await openChat({
      hostTools,
      respond: (request) => (request.lastUserText.includes('Refund') ? respond(request) : steps[1]),
    });
    await say('Begin');
    await button('Always allow').click();
    await button('Approve').waitFor();
    await tasksOf(turnpike, 'ada').runOnce('Refund what is due');
    await page.getByRole('button', { name: /^Inbox/ }).click();
    expect(await page.locator('.run').innerText()).toMatch(
      /Waiting for your decision: Refund.*It has read:\n.*ticket/s,
    );
    await inspect(page, 'warnings-inbox');
    await button('Review').click();
    await button('Allow for this task').waitFor();
    await inspect(page, 'warnings-task');
    await button('Allow for this task').click();
    await shows('Refunded.');
    await shows('Allowed for this task');
  });
});

describeInBrowser('a repeated call', () => {
  it('does not favour Approve', async () => {
    const { say, button, cards } = await openChat({
      respond: () => ({ calls: [{ name: 'refund_order', input: { order: 1 } }] }),
    });
    await say('Refund it');
    await button('Always allow').click();
    await cards.getByText('would repeat it').waitFor();
    expect(await cards.locator('.primary').count()).toBe(0);
  });
});

describeInBrowser('a run whose write was not allowed', () => {
  it('is not shown as Done, and names the call', async () => {
    const { page, turnpike, field } = await openChat({
      respond: ({ results }) => (results[0] ? 'All done.' : { calls: [{ name: 'refund_order', input: { order: 1 } }] }),
    });
    await field.waitFor();
    await tasksOf(turnpike, 'ada').runOnce('Refund what is due');
    await page.getByRole('button', { name: /^Inbox/ }).click();
    expect(await page.locator('.run').innerText()).toMatch(/Incomplete.*Refused or failed: Refund an order.*All done/s);
    await inspect(page, 'warnings-incomplete');
  });
});
