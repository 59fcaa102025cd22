import { expect, it } from 'vitest';
import { openChat, partsOf } from '../test/browser/page.ts';
import { tasksOf } from '../test/platform/tasks/support.ts';
import { describeInBrowser, openPage } from '../test/support/browser.ts';
import { inInterop, PYTHON } from './support/paths.ts';
import { startProgram } from './support/programs.ts';

const TOOL = 'notes__list_notes';

/** Offers the Connect card if it has to, then reads the notes and repeats them. */
function respond({ tools, results }) {
  if (!tools.includes(TOOL)) return { calls: [{ name: 'connect_service', input: { service: 'notes' } }] };
  const [, notes] = /"result":"(.*?)"/.exec(results.at(-1) ?? '') ?? [];
  return notes ? `Your notes: ${notes}` : { calls: [{ name: TOOL, input: {} }] };
}

describeInBrowser('a server on FastMCP, behind its own OAuth', () => {
  it('gives two visitors their own data, and a scheduled task too after the tokens have expired', async () => {
    const env = { FASTMCP_CHECK_FOR_UPDATES: 'off', FASTMCP_TELEMETRY_MODE: 'off' };
    const origin = await startProgram([PYTHON, inInterop('support/fastmcp_notes.py')], env).readLine();
    const serviceState = async () => (await fetch(`${origin}/state`)).json();
    const { page, host, turnpike } = await openChat({
      respond,
      unsafeDevAppNetworks: ['127.0.0.0/8'],
      connectors: [{ name: 'Notes', url: `${origin}/mcp` }],
    });

    async function askAs(account, tab) {
      const { say, button, log, shows } = partsOf(tab);
      await say('What is in my notes?');
      const [popup] = await Promise.all([tab.context().waitForEvent('page'), button('Connect: Notes').click()]);
      await popup.getByRole('link', { name: `Continue as ${account}` }).click({ noWaitAfter: true });
      await button('Approve').click();
      await shows('Your notes:');
      return log.getByText('Your notes:').textContent();
    }
    expect(await askAs('ada', page)).toBe('Your notes: Order more flour');
    host.visitor = { visitor_id: 'bob' };
    const { page: bobsPage } = await openPage();
    await bobsPage.goto(host.url);
    expect(await askAs('bob', bobsPage)).toBe('Your notes: Call the roofer');

    await fetch(`${origin}/expire`, { method: 'POST' });
    const runOf = (visitor) => tasksOf(turnpike, visitor).runOnce('Read my notes');
    expect(await runOf('ada')).toMatchObject({ whole: true, text: 'Your notes: Order more flour' });
    expect(await runOf('bob')).toMatchObject({ whole: true, text: 'Your notes: Call the roofer' });
    expect(await serviceState()).toEqual({ refreshed: ['ada', 'bob'], signed_in: ['ada', 'bob'] });

    await (await turnpike.visitor({ visitor_id: 'bob' })).request('DELETE', '/sveda/connectors/notes/connection');
    await expect.poll(serviceState, { timeout: 15_000 }).toMatchObject({ signed_in: ['ada'] });
  });
});
