import { expect, it } from 'vitest';
import { describeInBrowser } from '../../support/browser.ts';
import { getOrder } from '../../support/shop.ts';
import { HOST_KEY } from '../../support/turnpike.ts';
import { openConsole } from './page.ts';

const SLOW = { timeout: 60_000 };
const lost = { ...getOrder, name: 'find_parcel', run: () => Promise.reject(new Error('No such parcel.')) };

describeInBrowser("the operator's console", () => {
  it('shows a failure in an open overview, and leads from there to its reason and its conversation', SLOW, async () => {
    const { page, visitor, signIn, shows, follow, press, dialog } = await openConsole({ hostTools: [lost] });
    await page.clock.install();
    await signIn();
    await shows('No call failed');
    await visitor.say('find_parcel {"order":7}');
    await expect
      .poll(async () => {
        await page.clock.fastForward(15_000);
        return page.getByRole('link', { name: 'find_parcel' }).count();
      })
      .toBe(1);
    await follow('find_parcel');
    await press('find_parcel');
    await dialog.getByText('No such parcel.').waitFor();
    await dialog.getByRole('link').click();
    await shows('Done.');
  });

  it('finds a tenant for the audit record by its name, and no tenant at a mistyped address', SLOW, async () => {
    const { page, client, visitor, signIn, field, press, shows, url } = await openConsole();
    await client.tenant('default').update({ name: 'Café Zoë' });
    await visitor.say('get_order {"order":7}');
    await signIn('#/audit');
    await field('Tenant').fill('cafe');
    await field('Tenant').press('Tab');
    await shows('No call matches');
    await press('Café Zoë');
    await press('Last hour');
    await expect.poll(() => field('From').inputValue()).not.toBe('');
    await shows('get_order');

    await page.goto(`${url}/console#/tenants/defualt`);
    await shows('There is no such tenant');
    expect(await page.getByRole('button', { name: 'Suspend' }).count()).toBe(0);
  });

  it('runs a task and deletes it', SLOW, async () => {
    const { page, client, signIn, confirm, shows } = await openConsole();
    const { tasks } = client.tenant('default');
    const { id } = await tasks.create({
      visitor_id: 'visitor',
      prompt: 'Report',
      tools: ['send_mail'],
      run_at: '2999-01-01T09:00',
      timezone: 'UTC',
    });
    await signIn(`#/tenants/default/tasks/${id}`);
    await confirm('Run now');
    await shows('Hello.');
    await page.getByRole('table').getByRole('button').click();
    await shows('send_mail: The task relies on this tool');
    await page.keyboard.press('Escape');
    await confirm('Delete');
    await shows('no scheduled task');
    expect((await tasks.list()).data).toEqual([]);
  });

  it(
    'keeps an edit over a change of page and a reload, for that tenant alone, until it is discarded',
    SLOW,
    async () => {
      const { page, client, signIn, field, press, follow, shows, url } = await openConsole();
      await client.tenant('other').update({});
      const open = (tenant) => page.goto(`${url}/console#/tenants/${tenant}/settings`);
      await signIn('#/tenants/default/settings');
      await field('Instructions').fill('Mine.');
      await follow('Audit');
      await open('other');
      expect(await field('Instructions').inputValue()).toBe('');
      await client.tenant('default').update({ instructions: 'Theirs.' });
      await open('default');
      await page.reload();
      await shows('changes to save');
      expect(await field('Instructions').inputValue()).toBe('Mine.');
      await press('Save');
      await shows('someone else');
      await press('Discard');
      await page.reload();
      expect(await field('Instructions').inputValue()).toBe('Theirs.');
    },
  );

  it('opens a dialog again, with what was typed, after the session has ended', SLOW, async () => {
    const { turnpike, signIn, field, press, dialog } = await openConsole();
    await signIn('#/apps');
    await press('New app');
    await field('Name').fill('Parcels');
    await turnpike.host('DELETE', '/api/v1/console-sessions');
    await field('Name').press('Enter');
    await field('Host key').fill(HOST_KEY);
    await press('Sign in');
    await dialog.waitFor();
    expect(await field('Name').inputValue()).toBe('Parcels');
  });
});
