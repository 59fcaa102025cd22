import { expect, it } from 'vitest';
import { describeInBrowser } from '../support/browser.ts';
import { offline } from '../support/relay.ts';
import { inspect, LOOKS, openChat } from './page.ts';

describeInBrowser('feedback', () => {
  it.each(LOOKS)(
    'takes a rating and a comment, and loses neither offline or to a reload (%s)',
    async (look, browser) => {
      const { page, say, shows, button, relay, turnpike } = await openChat({
        browser,
        respond: (_, index) => `Answer ${index}.`,
      });
      async function given() {
        const [{ id }] = (await turnpike.host('GET', '/api/v1/tenants/default/chats')).body.data;
        return (await turnpike.host('GET', `/api/v1/tenants/default/visitors/ada/chats/${id}`)).body.feedback;
      }
      const pressed = page.getByRole('button', { name: 'Bad answer', pressed: true });
      const comment = page.getByRole('textbox', { name: 'Comment' });
      await say('One');
      await button('Bad answer').waitFor();
      await say('Two');
      await button('Bad answer').nth(1).waitFor();

      await button('Bad answer').first().dblclick();
      await comment.fill('Not what I asked.');
      expect(await given()).toMatchObject([{ rating: 'down', comment: null, answer: 'Answer 0.' }]);
      await inspect(page, `feedback-${look}`);

      relay.intercept = offline;
      await comment.press('Enter');
      await shows('Your feedback was not sent.');
      relay.intercept = undefined;
      await button('Send comment').click();
      await shows('Thank you.');
      expect(await given()).toMatchObject([{ rating: 'down', comment: 'Not what I asked.' }]);

      await page.reload();
      await pressed.click();
      await pressed.waitFor({ state: 'detached' });
      expect(await given()).toEqual([]);
    },
  );

  it('shows in a second tab at once, where a stale thumb would have replaced the comment', async () => {
    const { page, context, say, button, host } = await openChat();
    await say('One');
    await button('Bad answer').waitFor();
    const [second] = await Promise.all([
      context.waitForEvent('page'),
      page.evaluate((url) => void open(url), host.url),
    ]);
    const thumb = (pressed) => second.getByRole('button', { name: 'Bad answer', pressed });
    await thumb(false).waitFor();
    await button('Bad answer').click();
    await thumb(true).click();
    await page.getByRole('textbox', { name: 'Comment' }).waitFor({ state: 'detached' });
    expect(await button('Bad answer').getAttribute('aria-pressed')).toBe('false');
  });
});
