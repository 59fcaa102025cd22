import { expect, it } from 'vitest';
import { openConsole } from '../platform/console/page.ts';
import { describeInBrowser } from '../support/browser.ts';
import { citesAll, hostOf, RETURNS } from '../support/knowledge.ts';
import { inspect, openChat } from './page.ts';

describeInBrowser('knowledge', () => {
  it('is cited with numbered links that outlast a reload, while a made-up ref is no link', async () => {
    function respond(request) {
      const answer = citesAll(request);
      return answer.text ? { text: [...answer.text, ' Or[^k0000000] `[^abc]`'] } : answer;
    }
    const { page, log, say, shows, turnpike } = await openChat({ respond });
    await hostOf(turnpike).knowledge.put('returns', RETURNS);
    await hostOf(turnpike).knowledge.put('note', {
      title: '<img src=x> [a](https://evil.example)',
      text: 'One label each.',
    });
    await say('label');
    for (const load of [() => {}, () => page.reload()]) {
      await load();
      await shows(/^It is so!\u2060\[1\]\[2\] Bye\. Or \[\^abc\]$/);
      const links = await log.getByRole('link').evaluateAll((all) => all.map(({ text, href }) => [text, href]));
      expect(links).toEqual(['[1]', 'Returns › Labels'].map((text) => [text, 'https://help.example/returns#labels']));
      expect(await log.getByRole('list', { name: 'Sources' }).getByRole('listitem').allTextContents()).toEqual([
        'Returns › Labels',
        '<img src=x> [a](https://evil.example)',
      ]);
    }
    await inspect(page, 'citations');
  });

  it('is added, tried and deleted in the console, and what was typed outlasts a refusal and an outage', async () => {
    const { page, signIn, press, field, dialog, shows, confirm, url } = await openConsole();
    await signIn('#/knowledge');
    await shows('There are no articles yet.');
    await press('Add article');
    await field('Title').fill(RETURNS.title);
    await field('URL').fill('help.example');
    await field('Text').fill(RETURNS.text);
    await press('Add', dialog);
    await shows('URL: must be a URL');
    await field('URL').fill(RETURNS.url);
    await page.context().setOffline(true);
    await press('Add', dialog);
    await shows('could not be reached');
    await page.context().setOffline(false);
    await press('Add', dialog);
    await dialog.waitFor({ state: 'detached' });

    await page.reload();
    await field('Question').fill('How long does a refund take?');
    await press('Search');
    await page.getByRole('link', { name: 'Returns › Refund times' }).waitFor();
    await inspect(page, 'knowledge');
    await press('Returns');
    await dialog.getByText('Print a label.').waitFor();
    await press('Close', dialog);
    await confirm('Delete');
    await shows('There are no articles yet.');

    await hostOf({ url }).tenant('north').knowledge.put('a/b.md', { title: 'Hours', text: 'Nine to six.' });
    await page.goto(`${url}/console#/tenants/north/knowledge`);
    await shows('a/b.md');
    await hostOf({ url }).tenant('north').knowledge.delete('a/b.md');
    await confirm('Delete');
    await shows('There are no articles yet.');
  });
});
