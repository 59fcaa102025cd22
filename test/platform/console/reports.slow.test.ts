import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { accessibilityViolations, describeInBrowser } from '../../support/browser.ts';
import { listen } from '../../support/oauth.ts';
import { openConsole } from './page.ts';
import { startConsole } from './support.ts';

const SLOW = { timeout: 60_000 };
const hostTools = [
  { name: 'get_ticket', description: 'Reads a ticket.', annotations: { readOnlyHint: true }, run: () => 'Refund me.' },
  { name: 'refund', description: 'Refunds.', run: () => 'Refunded.' },
];

/** Reads and then writes under Always allow, in two chats. Resolves to the number of cards. */
async function readThenWrite({ visitor, allowAlways }) {
  await allowAlways('refund');
  let cards = 0;
  for (const chatId of ['first', 'second']) {
    await visitor.say('get_ticket {}', { chatId });
    cards += (await visitor.say('refund {}', { chatId })).cards.length;
  }
  return cards;
}

describeInBrowser("the operator's reports", () => {
  it('name the unmarked tools that cause cards, each with a rule that ends them', SLOW, async () => {
    const opened = await openConsole({ hostTools });
    const { page, client, signIn, press, dialog } = opened;
    expect(await readThenWrite(opened)).toBe(2);
    expect((await client.unmarkedTools()).data).toEqual([{ source: 'host', tool: 'get_ticket', cards: 2 }]);
    await signIn();
    await press('How to mark', page.getByRole('row', { name: 'get_ticket host 2' }));
    const rules = parse(await dialog.locator('.copyable code').innerText());
    expect(await accessibilityViolations(page)).toEqual([]);

    const marked = await startConsole({ hostTools, rules });
    expect([await readThenWrite(marked), (await marked.client.unmarkedTools()).data]).toEqual([0, []]);
  });

  it('call a run incomplete if it lacked a source', SLOW, async () => {
    const { page, client, addApp, signIn, dialog } = await openConsole();
    await addApp('Reviews', { server: { url: await listen((_request, response) => response.writeHead(503).end()) } });
    const { tasks } = client.tenant('default');
    const { id } = await tasks.create({ visitor_id: 'visitor', prompt: 'Hi', cron: '0 8 * * *', timezone: 'UTC' });
    await tasks.runNow(id);
    await expect
      .poll(async () => (await tasks.runs(id)).data, { timeout: 15_000 })
      .toMatchObject([{ status: 'completed', whole: false }]);
    await signIn(`#/tenants/default/tasks/${id}`);
    await page
      .getByRole('row')
      .filter({ has: page.getByText('Incomplete', { exact: true }) })
      .getByRole('button')
      .click();
    await dialog.getByText('Incomplete', { exact: true }).waitFor();
    expect(await page.getByText('Completed').count()).toBe(0);
  });
});
