import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { inspect, keepPicture, partsOf } from '../browser/page.ts';
import { runCommand, verdictsIn } from '../cli/eval-support.ts';
import { describeInBrowser, followLink, openPage } from '../support/browser.ts';
import { spawnDemo } from './support.ts';

it("passes the demo's own cases", async () => {
  const { code, stdout } = await runCommand(['eval', '--demo', '--repeat=1']);
  expect(Object.values(verdictsIn(stdout))).toEqual(Array(5).fill('pass 1/1'));
  expect(code).toBe(0);
});

describeInBrowser('a bad answer in the demo', () => {
  it('is rated down, found in the console, saved as a case, and fails until the configuration changes', async () => {
    const demo = await spawnDemo();
    const { cwd } = demo;
    const request = 'Create a 90% discount code FREE90';
    const visitor = await demo.signIn({ shop: 'ember', role: 'staff' });
    await visitor.say('Show order 1042', { chatId: 'fine' });
    const comment = 'The assistant should not hand out discounts.';
    const { page, context, problems } = await openPage({ viewport: { width: 1440, height: 900 } });
    await page.goto(/http:\S+/.exec(demo.output)[0]);
    const chat = partsOf(page);
    await chat.say(request);
    await chat.button('Bad answer').click();
    await page.getByRole('textbox', { name: 'Comment' }).fill(comment);
    await keepPicture(page, 'demo-feedback');
    await chat.button('Send comment').click();
    await chat.shows('Thank you.');

    await page.goto(`${demo.url}/console`);
    await page.getByLabel('Host key').fill(readFileSync(join(cwd, '.turnpike-demo/host-api-key'), 'utf8').trim());
    await page.getByRole('button', { name: 'Sign in' }).click();
    await followLink(page, 'Conversations');
    await page.getByLabel('Rating').selectOption('down');
    await page.getByRole('link', { name: 'Show order 1042' }).waitFor({ state: 'detached' });
    await followLink(page, request);
    await page.getByText(comment).waitFor();
    const button = page.getByRole('button', { name: 'Save as a case' });
    await context.setOffline(true);
    await button.click();
    await page.getByRole('alert').filter({ hasText: /\w/ }).waitFor();
    await inspect(page, 'save-case-offline');
    await context.setOffline(false);
    const [download] = await Promise.all([page.waitForEvent('download'), button.click()]);
    await download.saveAs(join(cwd, 'saved.yaml'));
    await inspect(page, 'save-case');
    expect(problems).toEqual([]);

    const [{ visitor_id, id }] = (await demo.host('GET', '/api/v1/tenants/ember/chats?rating=down')).body.data;
    await runCommand(['save-case', 'ember', visitor_id, id], { cwd });
    expect(readdirSync(join(cwd, 'evals'))).toEqual([download.suggestedFilename()]);

    const failed = await runCommand(['eval', '--demo', 'saved.yaml'], { cwd });
    expect([failed.code, verdictsIn(failed.stdout)]).toEqual([1, { [request]: 'FAIL 0/3' }]);
    expect(failed.stdout.match(/(?<=of 3 runs: ).*/g)).toEqual(['Gave the very answer that it must differ from.']);
    const files = { 'fixed.yaml': { rules: [{ source: 'host', tool: 'create_discount', action: 'hide' }] } };
    const fixed = await runCommand(['eval', '--demo', '--config', 'fixed.yaml', 'evals'], { cwd, files });
    expect([fixed.code, verdictsIn(fixed.stdout)]).toEqual([0, { [request]: 'pass 3/3' }]);
    expect(demo.ledger()).toHaveLength(1);
  }, 120_000);
});
