import { expect, it } from 'vitest';
import { DELIVERY, SIGN_IN, startAskingServer } from '../support/asking.ts';
import { accessibilityViolations, describeInBrowser } from '../support/browser.ts';
import { openChat } from './page.ts';

async function openCourier(questions, options = {}) {
  const courier = await startAskingServer('v2', questions);
  const chat = await openChat({ mint: { server: courier }, ...options });
  return { ...chat, courier, card: chat.page.getByRole('form', { name: /^Question Acme Shop/ }) };
}

describeInBrowser("a server's question", () => {
  it('follows an approval, outlasts a reload, and is answered with the keyboard', async () => {
    const { page, say, button, card, courier, shows, outcomes } = await openCourier([DELIVERY]);
    await say('ship {}');
    await button('Approve').click();
    await card.waitFor();
    await page.reload();
    await card.waitFor();
    await expect.poll(() => page.getByRole('status').textContent()).toBe('Question: Acme Shop.');
    expect(await accessibilityViolations(page)).toEqual([]);

    // The browser takes this for an address, and Turnpike does not.
    await card.getByLabel('Email').fill(`${'a'.repeat(65)}@example.com`);
    await page.keyboard.press('Enter');
    expect(await card.getByRole('alert').textContent()).toBe('“Email” must be an email address.');
    await card.getByLabel('Email').fill('ann@example.com');
    for (const key of 'Tab Backspace Tab e Tab Tab Space Tab Space Tab Enter'.split(' '))
      await page.keyboard.press(key);
    await shows('Done.');
    const content = { email: 'ann@example.com', speed: 'exp', extras: ['card'], insured: false };
    expect([courier.finished, await outcomes()]).toEqual([[[{ action: 'accept', content }]], ['Approved · Done']]);
  });

  it('shows a link whole and loads nothing of it, keeps markup as text, and can be declined', async () => {
    const message = '<img src="https://courier.example/x"> [Sign in](https://courier.example/y)';
    const asked = await openCourier([{ ...SIGN_IN, message }, DELIVERY], { browser: { colorScheme: 'dark' } });
    const { page, say, button, card, courier, shows, requests } = asked;
    await say('quote {}');
    expect(await card.innerText()).toContain(`${message}\n\n${SIGN_IN.url}`);
    const link = card.getByRole('link');
    expect([await link.innerText(), await link.getAttribute('href')]).toEqual(['Open courier.example', SIGN_IN.url]);
    expect(await accessibilityViolations(page)).toEqual([]);
    await button('I have finished').click();
    await card.getByLabel('Email').waitFor();
    await button('Decline').click();
    await shows('Done.');
    expect(courier.finished).toEqual([[{ action: 'accept' }, { action: 'decline' }]]);
    expect(requests.filter((url) => url.includes('courier.example'))).toEqual([]);
  });

  it("takes a date and time in the visitor's zone, and goes with a stop", async () => {
    const at = { type: 'string', format: 'date-time', title: 'Pick-up', default: '2027-01-31T08:30:00Z' };
    const when = { message: 'When?', requestedSchema: { type: 'object', properties: { at } } };
    const { say, button, card, shows, relay } = await openCourier([when, DELIVERY], {
      browser: { timezoneId: 'Europe/Berlin' },
    });
    await say('quote {}');
    expect(await card.getByLabel('Pick-up').inputValue()).toBe('2027-01-31T09:30');
    const sent = card
      .page()
      .waitForRequest((request) => request.method() === 'POST' && request.url().startsWith(relay.url));
    await button('Send answer').click();
    expect((await sent).postDataJSON().content).toEqual({ at: '2027-01-31T08:30:00.000Z' });
    await card.getByLabel('Email').waitFor();
    await button('Stop').click();
    await shows('You stopped this answer.');
    expect(await card.count()).toBe(0);
  });
});
