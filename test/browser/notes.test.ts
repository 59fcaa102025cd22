import { expect, it } from 'vitest';
import { describeInBrowser } from '../support/browser.ts';
import { inspect, openChat } from './page.ts';

describeInBrowser('memory', () => {
  it('shows a note on its card and in the list, where it can be forgotten, also after a failed try', async () => {
    const { page, say, cards, button, shows, relay, turnpike } = await openChat({ memory: true });
    const note = 'I prefer <b>oolong</b>, and want all prices in euros with the tax included.';
    await say(`remember ${JSON.stringify({ note })}`);
    await cards.getByText(note).first().waitFor();
    await inspect(page, 'note-card');
    await button('Approve').click();
    await shows('Done.');

    await page.reload();
    await button('More').click();
    await button('Memory').click();
    const forget = button(`Forget: ${note}`);
    await forget.waitFor();
    await inspect(page, 'notes');
    await page.route(`${relay.url}/sveda/notes/*`, (route) => route.abort());
    await forget.click();
    await button('Try again').waitFor();
    await page.unrouteAll();
    await forget.click();
    await page.getByText('What you ask the assistant to remember').waitFor();
    const visitor = await turnpike.visitor({ visitor_id: 'ada' });
    expect((await visitor.request('GET', '/sveda/notes')).body.notes).toEqual([]);
  });
});
