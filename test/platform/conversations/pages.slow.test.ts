import { expect, it } from 'vitest';
import { inspect } from '../../browser/page.ts';
import { describeInBrowser, openPage } from '../../support/browser.ts';
import { HOST_KEY } from '../../support/turnpike.ts';
import { startDesk } from './support.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const SLOW = { timeout: 120_000 };

async function openAt(turnpike, place, browser = {}) {
  const { page, problems } = await openPage(browser);
  await page.goto(`${turnpike.url}/console#${place}`);
  await page.getByLabel('Host key', { exact: true }).fill(HOST_KEY);
  await page.getByRole('button', { name: 'Sign in' }).click();
  return { page, problems, shows: (words) => page.getByText(words).filter({ visible: true }).first().waitFor() };
}

describeInBrowser('conversations in the console', () => {
  it('lead from a thumbs-down to why the answer was bad', SLOW, async () => {
    const { turnpike, ada } = await startDesk({ scripts: true });
    await ada.say('Good morning', { chatId: 'fine' });
    await ada.rate('up', { chatId: 'fine' });
    const { cards } = await ada.say(
      'Refund order 7\nget_order {"order":7}\nget_invoice {"order":7}\nrefund_order {"order":7}',
    );
    await ada.decide(cards[0], 'approve');
    await ada.rate('down', { comment: `It hid the error. ${MARKUP}` });
    const code = "await tools.get_order({order:8}); show.file('orders.txt', 'Eight')";
    await ada.say(`run_script ${JSON.stringify({ code })}`);

    const { page, problems, shows } = await openAt(turnpike, '/conversations', {
      viewport: { width: 1280, height: 1300 },
    });
    await shows('Good morning');
    await inspect(page, 'conversations');
    await page.getByLabel('Rating').selectOption('down');
    await page.getByText('Good morning').waitFor({ state: 'detached' });
    await page.reload();
    await page.getByRole('link', { name: /^Refund order 7/ }).click();
    for (const words of [
      MARKUP,
      'The ledger is closed.',
      /Asked because.*Write.*The visitor chose Approve/,
      '100 tokens in (60 cached), 20 out · $0.20',
      'The script’s calls',
    ]) {
      await shows(words);
    }
    await page.locator('summary', { hasText: 'Instructions' }).click();
    await shows('You are the assistant inside a product.');
    await page.locator('summary', { hasText: 'get_order' }).first().click();
    await shows('shipped');
    await page.locator('summary', { hasText: 'run_script' }).click();
    const artifact = await page.getByRole('link', { name: 'File: orders.txt' }).getAttribute('href');
    expect(await page.evaluate(async (url) => (await fetch(url)).json(), artifact)).toMatchObject({ text: 'Eight' });
    await inspect(page, 'conversation');
    await page.setViewportSize({ width: 360, height: 900 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
    await inspect(page, 'conversation-phone');

    await page.context().setOffline(true);
    await page.getByRole('button', { name: 'Refresh' }).click();
    await shows('Turnpike could not be reached.');
    await shows(MARKUP);
    await page.context().setOffline(false);
    await ada.request('DELETE', '/sveda/chat-histories/chat');
    await page.reload();
    await shows('There is no such chat.');
    expect(problems).toEqual([]);
  });

  it('open at a linked call, show a replaced answer, and say when reading is off', SLOW, async () => {
    const { turnpike, ada } = await startDesk();
    const ask = (content) => ada.turn({ messages: [{ id: 'question', role: 'user', content }] });
    await ask('Hi');
    await ada.rate('down');
    const [{ toolCallId }] = (await ask('get_order {"order":7}')).calls;
    const place = `/conversations/one?tenant_id=north&visitor_id=ada&chat_id=chat&call_id=${toolCallId}`;
    const { page, shows } = await openAt(turnpike, place);
    await shows('shipped');
    await page.getByRole('region', { name: 'Rated answers that were replaced' }).getByText('Hello.').waitFor();

    await turnpike.restart({ readConversations: false });
    await page.reload();
    expect(await page.getByRole('alert').textContent()).toContain('Reading conversations is turned off');
  });
});
