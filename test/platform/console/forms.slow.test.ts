import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { accessibilityViolations, describeInBrowser } from '../../support/browser.ts';
import { HOST_KEY } from '../../support/turnpike.ts';
import { openConsole } from './page.ts';

const SLOW = { timeout: 60_000 };
const [A, B, C] = ['a', 'b', 'c'].map((name) => `https://stock.apps.example/${name}`);

async function openApp(tab) {
  const opened = await openConsole();
  const { client, signIn, shows } = opened;
  const fields = { name: 'Stock', developer_id: 'ada', redirect_uris: [A], production: { mcp_url: A } };
  const { client_id } = await client.apps.create(fields);
  await signIn(`#/apps/${client_id}/${tab}`);
  await shows('Draft');
  return {
    ...opened,
    change: (fields) => client.apps.update(client_id, fields),
    read: () => client.apps.get(client_id),
  };
}

describeInBrowser('a form that has been open a while', () => {
  it('saves only the fields that were edited', SLOW, async () => {
    const { field, press, follow, shows, change, read } = await openApp('access');
    await change({ redirect_uris: [A, B], production: { mcp_url: B } });
    await field('Scopes').fill('READ_ORDERS');
    await press('Save');
    await shows('Saved');
    await follow('Production');
    await field('App URL').fill(C);
    await press('Save');
    await shows('Saved');
    expect(await read()).toMatchObject({
      scopes: ['READ_ORDERS'],
      redirect_uris: [A, B],
      production: { mcp_url: B, app_url: C },
    });
  });

  it("shows the other person's value beside what was typed, and replaces it only on request", SLOW, async () => {
    const { page, field, press, shows, change, read } = await openApp('access');
    await change({ redirect_uris: [A, B] });
    await field('Redirect URIs').fill(`${A}\n${C}`);
    for (const _ of ['once', 'again']) {
      await press('Save');
      await shows('someone else');
    }
    await shows(B);
    expect([await field('Redirect URIs').inputValue(), (await read()).redirect_uris]).toEqual([`${A}\n${C}`, [A, B]]);
    expect(await accessibilityViolations(page)).toEqual([]);

    await field('Redirect URIs').fill(`${A}\n${B}\n\n${C}`);
    await press('Save mine instead');
    await shows('Saved');
    expect((await read()).redirect_uris).toEqual([A, B, C]);
    await field('Redirect URIs').fill(C);
    await press('Save');
    await expect.poll(async () => (await read()).redirect_uris).toEqual([C]);
  });

  it('publishes only what the operator was shown, whatever they have saved since', SLOW, async () => {
    const { field, press, shows, dialog, change, read } = await openApp('production');
    await change({ production: { mcp_url: B } });
    await field('App URL').fill(C);
    await press('Save');
    await shows('Saved');
    await press('Publish');
    await press('Publish', dialog);
    await shows('changed its MCP URL');
    await dialog.getByText(B).waitFor();
    expect((await read()).status).toBe('draft');
    await press('Publish', dialog);
    await shows('Published');
    expect([await field('MCP URL').inputValue(), (await read()).status]).toEqual([B, 'published']);
  });

  it("keeps others' changes to a tenant, and what was typed while offline or on another tab", SLOW, async () => {
    const { client, context, signIn, field, press, follow, shows } = await openConsole();
    const tenant = client.tenant('north');
    await tenant.update({});
    await signIn('#/tenants/north/settings');
    await field('Instructions').fill('Mine.');
    await tenant.update({ name: 'North', instructions: 'Theirs.' });
    await context.setOffline(true);
    await press('Save');
    await shows('could not be reached');
    await context.setOffline(false);
    // This brings the page up to date, and must not count as having seen their instructions.
    await follow('Grants');
    await press('Pause writes');
    await press('Pause writes', context.pages()[0].getByRole('dialog'));
    await shows('Writes paused');
    await follow('Settings');
    await press('Save');
    await shows('someone else');
    expect(await field('Instructions').inputValue()).toBe('Mine.');
    expect(await tenant.get()).toMatchObject({ name: 'North', instructions: 'Theirs.' });
  });

  it('shows what the other person saved once its own text is discarded', SLOW, async () => {
    const { field, press, shows, change } = await openApp('profile');
    await field('Tagline').fill('Mine.');
    await change({ tagline: 'Theirs.' });
    await field('Tagline').press('Enter');
    await shows('someone else');
    await press('Discard');
    await expect.poll(() => field('Tagline').inputValue()).toBe('Theirs.');
  });

  it('loads by itself when the network is back', SLOW, async () => {
    const { client, context, signIn, field, follow, shows } = await openConsole();
    await client.tenant('north').update({ instructions: 'Be brief.' });
    await signIn('#/tenants');
    await shows('north');
    await context.setOffline(true);
    await follow('north');
    await shows('could not be reached');
    await context.setOffline(false);
    await follow('Settings');
    expect(await field('Instructions').inputValue()).toBe('Be brief.');
  });

  it('keeps what was typed while its session ends and the operator signs in again', SLOW, async () => {
    const { page, turnpike, field, press, shows, dialog, read } = await openApp('profile');
    await field('Description').fill('Long in the writing.');
    await turnpike.host('DELETE', '/api/v1/console-sessions');
    await press('Publish');
    await press('Publish', dialog);
    await field('Host key').fill(HOST_KEY);
    expect(await field('Description').count()).toBe(0);
    await press('Sign in');
    await press('Save', page.getByRole('region', { name: 'Profile' }));
    await shows('Saved');
    expect(await read()).toMatchObject({ status: 'draft', description: 'Long in the writing.' });
  });

  it("keeps others' changes to a budget", SLOW, async () => {
    const { client, signIn, field, press, shows } = await openConsole();
    const tenant = client.tenant('north');
    await tenant.update({});
    await signIn('#/tenants/north/usage');
    await field('Tokens for each visitor').fill('50');
    await tenant.setBudget({ tenant_tokens: 900 });
    await press('Save');
    await shows('Saved');
    expect(await tenant.budget()).toMatchObject({ tenant_tokens: 900, visitor_tokens: 50 });
    await tenant.setBudget({ visitor_tokens: 70 });
    await field('Tokens for each visitor').fill('');
    await press('Save');
    await shows('someone else');
    expect((await tenant.budget()).visitor_tokens).toBe(70);
  });

  it('does not resume a task that has since been paused for another reason', SLOW, async () => {
    const { client, turnpike, signIn, press, shows, dialog } = await openConsole();
    const owner = await turnpike.visitor({ visitor_id: 'ada' });
    const { tasks } = client.tenant('default');
    const { id } = await tasks.create({ visitor_id: 'ada', prompt: 'Report', cron: '0 8 * * *', timezone: 'UTC' });
    await owner.request('PATCH', `/sveda/tasks/${id}`, { paused: true });
    await signIn(`#/tenants/default/tasks/${id}`);
    await press('Resume');
    await tasks.update(id, { paused: true });
    await press('Resume', dialog);
    await shows('someone else');
    await shows('The product has paused');
    expect((await tasks.get(id)).paused).toBe(true);
  });
});

describeInBrowser('the audit filters', () => {
  async function openAudit() {
    const opened = await openConsole({}, { hasTouch: true, timezoneId: 'UTC', locale: 'en-US' });
    const { turnpike, page, signIn, shows } = opened;
    for (const tenant_id of ['north', 'south']) {
      await (await turnpike.visitor({ tenant_id })).say('refund_order {"order":7}');
    }
    await signIn('#/audit');
    await shows('south');
    const tap = () => page.getByRole('link', { name: 'Export CSV' }).tap();
    async function exported() {
      const [download] = await Promise.all([page.waitForEvent('download'), tap()]);
      return (await text(await download.createReadStream())).match(/north|south/g) ?? [];
    }
    return { ...opened, tap, exported };
  }

  it('hold for an export that is tapped while typing, and follow the Back button', SLOW, async () => {
    const { page, field, follow, exported } = await openAudit();
    await field('Tenant').pressSequentially('north');
    expect(await exported()).toEqual(['north']);
    await follow('Audit');
    await field('Tenant').focus();
    await page.goBack();
    await expect.poll(() => field('Tenant').inputValue()).toBe('north');
  });

  it('take a date with no time for that whole day, and refuse half a date', SLOW, async () => {
    const { field, shows, tap, exported, requests } = await openAudit();
    const day = (offset) => new Date(Date.now() + offset * 86_400_000).toISOString().slice(0, 10);
    await field('Until').fill(day(0));
    expect(await exported()).toEqual(['south', 'north']);
    await field('Until').fill('');
    await field('From').fill(day(1));
    await shows('No call matches');
    expect(await exported()).toEqual([]);

    await field('Until').pressSequentially('0104');
    const before = requests.filter((url) => url.includes('.csv')).length;
    await tap();
    await shows('Until: finish');
    expect(requests.filter((url) => url.includes('.csv'))).toHaveLength(before);
  });
});
