import { expect, it } from 'vitest';
import { describeInBrowser } from '../support/browser.ts';
import { offline } from '../support/relay.ts';
import { gate, obey } from '../support/shop.ts';
import { openChat } from './page.ts';

const WORDS = Array.from({ length: 50 }, (_, index) => `w${index} `);

/** A chat whose answer to "Count" stalls after 10 of its 50 chunks. */
async function inMidAnswer(options = {}) {
  const { open, opened } = gate();
  async function* text() {
    yield* WORDS.slice(0, 10);
    await opened;
    yield* WORDS.slice(10);
  }
  const respond = (request) => (request.lastUserText.includes('Count') ? { text: text() } : obey(request));
  const chat = await openChat({ respond, ...options });
  await chat.say('Count');
  await chat.shows('w9');
  return { ...chat, goOn: open, answers: () => chat.log.locator('.markdown').allInnerTexts() };
}

const setToken = (page, token) =>
  page.locator('turnpike-chat').evaluate((chat, to) => chat.setAttribute('token', to), token);

describeInBrowser('an answer under way', () => {
  it('survives a lost connection and a reload, and so does the draft', async () => {
    const { page, relay, field, shows, goOn, answers, model } = await inMidAnswer({
      attributes: 'session="/session" open',
    });
    await field.fill('And then');
    relay.intercept = offline;
    relay.cut();
    await page.locator('.footer').getByText('Reconnecting').waitFor();
    await field.press('Enter');
    expect(await field.inputValue()).toBe('And then');
    relay.intercept = undefined;
    await page.reload();
    await shows('w9');
    goOn();
    await expect.poll(answers).toEqual([WORDS.join('').trim()]);
    expect([await field.inputValue(), model.requests.length]).toEqual(['And then', 1]);
  });

  it('is stopped after a reload if Stop was pressed offline', async () => {
    const { page, relay, button, shows, model } = await inMidAnswer();
    relay.intercept = offline;
    relay.cut();
    await button('Stop').click();
    await page.getByText('will be stopped as soon as').first().waitFor();
    const url = page.url();
    await page.goto('about:blank');
    relay.intercept = undefined;
    await page.goto(url);
    await shows('You stopped this answer.');
    await expect.poll(() => model.requests.map(({ aborted }) => aborted)).toEqual([true]);
  });

  it('can be stopped after a reload, and is kept as far as it came', async () => {
    const { page, button, shows, answers, model } = await inMidAnswer();
    await page.reload();
    await button('Stop').click();
    await shows('You stopped this answer.');
    await expect.poll(() => model.requests.map(({ aborted }) => aborted)).toEqual([true]);
    await page.reload();
    await shows('You stopped this answer.');
    await expect.poll(answers).toEqual([WORDS.slice(0, 10).join('').trim()]);
  });
});

describeInBrowser('a message that cannot be sent', () => {
  const refuse =
    (status, code, headers = {}) =>
    (incoming, response) => {
      if (incoming.method === 'OPTIONS') return false;
      response.writeHead(status, {
        'content-type': 'application/json',
        ...headers,
        'access-control-allow-origin': '*',
        'access-control-expose-headers': 'retry-after',
      });
      return response.end(JSON.stringify({ code, message: 'Refused.' }));
    };

  it.each([
    ['an expired token', refuse(401, 'unauthorized'), 'Your session has expired.'],
    ['a lost connection', offline, 'The assistant cannot be reached.'],
    ['a 429', refuse(429, 'rate_limited', { 'retry-after': '7' }), 'too many requests. Try again in 7 s.'],
  ])('is explained and kept after %s', async (_name, intercept, explanation) => {
    const { page, say, field, button, shows, relay, model } = await openChat();
    await say('First');
    await button('Answer again').waitFor();
    relay.intercept = intercept;
    await say('Second');
    expect(await page.getByRole('alert').innerText()).toContain(explanation);
    expect(await field.inputValue()).toBe('Second');
    relay.intercept = undefined;
    await button('Try again').click();
    await shows('Second');
    await button('Answer again').waitFor();
    expect([await field.inputValue(), model.requests.length]).toEqual(['', 2]);
  });

  it('comes back as the draft if the page is reloaded while it hangs', async () => {
    const { page, say, shows, field, relay } = await openChat({ welcomeMessage: 'Welcome.' });
    await shows('Welcome.');
    relay.intercept = ({ method }) => method === 'POST';
    await say('Slow');
    await shows('Slow');
    await page.reload();
    await expect.poll(() => field.inputValue()).toBe('Slow');
  });

  it('is kept until the page gives a token that works', async () => {
    const { page, say, field, shows, tokenFor } = await openChat({
      attributes: 'mode="inline" token="sveda_embed_old"',
    });
    await say('Hi');
    await page.getByText('Your session has expired. Reload the page or sign in again. Your message is').waitFor();
    await setToken(page, await tokenFor({}));
    await page.getByRole('alert').waitFor({ state: 'detached' });
    expect(await field.inputValue()).toBe('Hi');
    await field.press('Enter');
    await shows('Hello.');
  });
});

describeInBrowser('another visitor in the same browser', () => {
  it.each([
    ['a reload', ({ page }) => page.reload()],
    ['reset()', ({ page }) => page.locator('turnpike-chat').evaluate((chat) => chat.reset())],
    ['a new token', async ({ page, tokenFor, host }) => setToken(page, await tokenFor(host.visitor))],
    ['a return to the tab', ({ page }) => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')))],
  ])("finds nothing of the first one's after %s", async (_name, change) => {
    const chat = await inMidAnswer({ welcomeMessage: 'Welcome.' });
    const { page, host, field, shows, say, button, goOn, turnpike, log } = chat;
    await field.fill('Private draft');
    host.visitor = { visitor_id: 'bob' };
    await change(chat);
    await shows('Welcome.');
    goOn();
    expect(await field.inputValue()).toBe('');
    await say('From Bob');
    await button('Answer again').waitFor();
    expect(await log.innerText()).not.toMatch(/Count|w\d/);
    const stored = await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]));
    // "ada" is also three hexadecimal digits, which a random id may hold.
    expect(stored.replace(/_[0-9a-f]{32}/g, '')).not.toMatch(/Private|ada|sveda_embed/);
    for (const [visitor_id, title] of [
      ['ada', 'Count'],
      ['bob', 'From Bob'],
    ]) {
      const { body } = await (await turnpike.visitor({ visitor_id })).request('GET', '/sveda/chat-histories');
      expect(body.histories).toMatchObject([{ title }]);
    }
  });

  it('finds nothing while nobody is signed in, and the first one gets it all back', async () => {
    const { page, host, field, say, shows } = await openChat();
    const returnAs = (visitor) => {
      host.visitor = visitor;
      return page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
    };
    await say('Private question');
    await shows('Hello.');
    await field.fill('Private draft');
    await returnAs(undefined);
    await page.getByText('Your session has expired.').waitFor();
    expect([await page.getByText('Private question').count(), await field.inputValue()]).toEqual([0, '']);

    await returnAs({ visitor_id: 'ada' });
    await shows('Private question');
    expect(await field.inputValue()).toBe('Private draft');
  });

  it('loses the cards when the token is taken away', async () => {
    const { page, say, cards, tokenFor } = await openChat({ attributes: 'mode="inline"' });
    await setToken(page, await tokenFor({}));
    await say('refund_order {"order":1}');
    await cards.waitFor();
    await page.locator('turnpike-chat').evaluate((chat) => chat.removeAttribute('token'));
    expect(await cards.count()).toBe(0);
  });
});
