import { expect, it } from 'vitest';
import { describeInBrowser } from '../support/browser.ts';
import { offline } from '../support/relay.ts';
import { gate, obey } from '../support/shop.ts';
import { openChat } from './page.ts';

const stalled = ({ method }) => method === 'POST';
const returnToTab = (page) => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
const apiIsDown = (incoming, response) => incoming.url.startsWith('/sveda') && offline(incoming, response);

/** A chat in which "Yes" has been answered. */
async function answered(options = {}) {
  const chat = await openChat(options);
  await chat.say('Yes');
  await chat.button('Answer again').waitFor();
  const { page, field, log } = chat;
  return {
    ...chat,
    draft: () => field.inputValue(),
    said: () => log.locator('.bubble').allTextContents(),
    tray: () => page.getByRole('list', { name: 'Attached files' }).getByRole('listitem').allTextContents(),
    attach: (name, text) =>
      page.locator('input[type=file]').setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) }),
  };
}

describeInBrowser('what a visitor wrote', () => {
  it.each([
    ['stalls', stalled],
    ['finds no network', offline],
  ])('is in the field after a reload, with its file, if its request %s', async (_name, intercept) => {
    const { page, say, field, relay, attach, tray, draft, said, model } = await answered();
    await attach('a.txt', 'Alpha');
    await expect.poll(tray).toEqual(['a.txt ']);
    relay.intercept = intercept;
    await say('Yes');
    if (intercept === offline) await page.getByRole('alert').waitFor();
    else await expect.poll(said).toEqual(['Yes', 'Yes']);
    relay.intercept = undefined;
    await page.reload();
    await expect.poll(async () => [await said(), await draft(), await tray()]).toEqual([['Yes'], 'Yes', ['a.txt ']]);
    await field.press('Enter');
    await expect.poll(() => model.requests.at(-1).lastUserText).toMatch(/Alpha.*Yes/s);
  });

  it.each([
    ['a reload', ({ page }) => page.reload()],
    ['New chat', ({ button }) => button('New chat').click()],
  ])('is all kept, in order, when messages queue behind a stalled one before %s', async (_name, leave) => {
    const chat = await answered();
    chat.relay.intercept = stalled;
    await chat.say('no');
    await chat.say('Third');
    await chat.field.fill('nothing else');
    await expect.poll(chat.said).toEqual(['Yes', 'no', 'Third']);
    await leave(chat);
    await expect.poll(chat.draft).toBe('no\nThird\nnothing else');
  });

  it('is only in the chat if the server took it and the reply was lost', async () => {
    const { page, say, model, draft, said, button } = await answered();
    await page.route('**/sveda/stream', (route) => route.fetch());
    await say('Second');
    await expect.poll(() => model.requests.length).toBe(2);
    await page.reload();
    await button('Answer again').waitFor();
    expect([await said(), await draft()]).toEqual([['Yes', 'Second'], '']);
  });

  it('is kept through reloads while the server is down', async () => {
    const { page, field, relay, draft } = await answered();
    await field.fill('Before');
    relay.intercept = apiIsDown;
    await page.reload();
    await page.getByRole('alert').waitFor();
    await field.fill('During');
    relay.intercept = undefined;
    await page.reload();
    await expect.poll(draft).toBe('Before\nDuring');
  });

  it("names a file for which the page's storage has no room, and keeps the text", async () => {
    const { page, field, attach, tray, draft } = await answered();
    await page.evaluate(() => sessionStorage.setItem('host', 'x'.repeat(5 * 2 ** 20 - 50_000)));
    await attach('long.txt', 'word '.repeat(20_000));
    await expect.poll(tray).toEqual(['long.txt ']);
    await field.fill('Read it');
    await page.reload();
    await expect.poll(tray).toEqual([expect.stringMatching(/^long.txt .*Attach it again/)]);
    expect(await draft()).toBe('Read it');
  });

  it('never reaches the next visitor, even from a stalled request', async () => {
    const { page, host, say, relay, attach, tray, draft, said, shows } = await answered({ welcomeMessage: 'Welcome.' });
    await attach('private.txt', 'Private');
    await expect.poll(tray).toEqual(['private.txt ']);
    relay.intercept = stalled;
    await say('Private');
    await expect.poll(said).toEqual(['Yes', 'Private']);
    host.visitor = { visitor_id: 'bob' };
    await page.reload();
    await shows('Welcome.');
    expect([await draft(), await tray()]).toEqual(['', []]);
    expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toMatch(/private/i);
  });

  it('names a file that a reload cut off', async () => {
    const { page, relay, attach, tray } = await answered();
    relay.intercept = stalled;
    await attach('slow.txt', 'Alpha');
    await expect.poll(tray).toEqual(['slow.txt Reading…']);
    await page.reload();
    await expect.poll(tray).toEqual([expect.stringMatching(/^slow.txt .*Attach it again/)]);
  });
});

describeInBrowser('Answer again', () => {
  it.each(['fails', 'is stopped'])('shows the old answer if it %s before its first word', async (how) => {
    const { open, opened } = gate();
    let turns = 0;
    async function respond() {
      if (++turns !== 2) return turns === 1 ? 'Old answer.' : 'New answer.';
      if (how === 'is stopped') await opened;
      return { status: 400 };
    }
    const { page, button, log, shows } = await answered({ respond });
    await button('Answer again').click();
    await expect.poll(() => turns).toBe(2);
    if (how === 'is stopped') await button('Stop').click();
    const next = how === 'fails' ? button('Try again', page.locator('.footer')) : button('Answer again');
    await button('Send').waitFor();
    await next.waitFor();
    open();
    await expect.poll(() => log.locator('.markdown').allInnerTexts()).toEqual(['Old answer.']);
    await next.click();
    await shows('New answer.');
  });
});

describeInBrowser('a chat with a card', () => {
  async function atCard(options = {}) {
    const chat = await openChat({ respond: obey, ...options });
    await chat.say('refund_order {"order":1}');
    await chat.cards.waitFor();
    return chat;
  }

  it.each([
    ["Turnpike is down, so the host's route fails", offline, (route) => route.fulfill({ status: 502, body: 'Bad' })],
    ["Turnpike is down, and the host's route passes that on", offline, (route) => route.fulfill({ json: {} })],
    ["the host's backend is down", undefined, (route) => route.abort()],
  ])('stays on a return to the tab while %s', async (_name, intercept, answer) => {
    const { page, relay, cards, say, button, shows } = await atCard({
      attributes: 'mode="inline"',
      script: "chat.getToken = () => fetch('/session', { method: 'POST' }).then((reply) => reply.json());",
    });
    relay.intercept = intercept;
    await page.route('**/session', answer);
    await returnToTab(page);
    await say('Are you there?');
    expect(await page.getByRole('alert').innerText()).toContain('cannot be reached');
    expect(await cards.count()).toBe(1);
    relay.intercept = undefined;
    await page.unroute('**/session');
    await button('Approve').click();
    await shows('Done.');
  });

  it('comes back first, when a message is sent while it is hidden', async () => {
    const { page, host, cards, say, field, model, shows } = await atCard();
    const { visitor } = host;
    host.visitor = undefined;
    await returnToTab(page);
    await page.getByText('Your session has expired.').waitFor();
    host.visitor = visitor;
    await say('Something new');
    await page.getByText('Your chat is back.').waitFor();
    expect([await cards.count(), await field.inputValue(), model.requests.length]).toEqual([1, 'Something new', 1]);
    await field.press('Enter');
    await shows('Hello.');
  });

  it('is not closed by a message that is sent while it loads', async () => {
    const { page, cards, say, field } = await atCard();
    const { open, opened } = gate();
    await page.route('**/chat-histories/*', (route) => opened.then(() => route.continue()));
    await page.reload();
    await page.getByText('Loading…').waitFor();
    await say('Too early');
    open();
    await page.getByText('Your chat is back.').waitFor();
    expect([await cards.count(), await field.inputValue()]).toEqual([1, 'Too early']);
  });
});
