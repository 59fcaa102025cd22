import { expect, it } from 'vitest';
import { accessibilityViolations, describeInBrowser } from '../../support/browser.ts';
import { startMcpServer } from '../../support/mcp.ts';
import { HOST_KEY } from '../../support/turnpike.ts';
import { openConsole } from './page.ts';

const PRODUCTION = { mcp_url: 'https://stock.apps.example/mcp' };

async function openApp(fields) {
  const console = await openConsole();
  const { page, client, linkFor, press, url } = console;
  const { client_id } = await client.apps.create({ name: 'Stock', developer_id: 'ada', ...fields });
  await page.goto(await linkFor('ada'));
  await press('Continue');
  await console.shows('Stock');
  const open = (tab) => page.goto(`${url}/console#/apps/${client_id}/${tab}`);
  return { ...console, client_id, open, stored: () => client.apps.get(client_id) };
}

describeInBrowser("the developer's console", () => {
  it('runs a tool from a form made of its schema', async () => {
    const properties = {
      sku: { type: 'string' },
      units: { type: 'integer' },
      rush: { type: 'boolean' },
      bin: { enum: ['A', 'B'] },
      tags: { type: 'array', items: { type: 'string' } },
      note: { type: 'string' },
    };
    const inputSchema = { type: 'object', properties, required: ['sku'] };
    const server = await startMcpServer({
      tools: [{ name: 'reorder', description: 'Orders.', inputSchema, run: () => ({ eta: '<b>May' }) }],
    });
    const { page, open, press, field, shows } = await openApp({ development: { mcp_url: server.url } });
    await open('playground');
    await press('Install for testing');
    await page.getByText('stock__reorder').click();
    await field('sku').fill('007');
    await field('units').fill('a dozen');
    await field('rush').selectOption('false');
    await field('bin').selectOption('B');
    await field('tags').fill('["new"]');
    await press('Run');
    await shows('units: must be a number');
    await field('units').fill(' 12 ');
    await press('Run');
    await shows('<b>May');
    expect(server.calls.map(({ input }) => input)).toEqual([
      { sku: '007', units: 12, rush: false, bin: 'B', tags: ['new'] },
    ]);
    expect(await accessibilityViolations(page)).toEqual([]);
  });

  it('asks before a Save takes a published app offline', async () => {
    const { client, client_id, open, press, field, shows, dialog, stored } = await openApp({ production: PRODUCTION });
    await client.apps.update(client_id, { status: 'published' });
    await open('production');
    await field('MCP URL').fill('');
    await press('Save');
    await shows('Customers lose the app’s tools.');
    await press('Cancel', dialog);
    await shows('Nothing was saved.');
    expect((await stored()).production).toEqual(PRODUCTION);
    await press('Save');
    await press('Save anyway');
    await expect.poll(async () => (await stored()).production).toEqual({});
  });

  it('asks for a production URL before it asks for a summary', async () => {
    const { page, open, press, dialog } = await openApp({});
    await open('setup');
    await press('Submit for review');
    await dialog.getByRole('link', { name: 'Production' }).click();
    await page.getByRole('region', { name: 'Production URLs' }).waitFor();
    await expect.poll(() => dialog.count()).toBe(0);
  });

  it("takes a summary to the operator, who must sign in, and the operator's reason back", async () => {
    const { page, url, open, press, field, shows, dialog, linkFor } = await openApp({ production: PRODUCTION });
    await open('setup');
    await press('Submit for review');
    await field('Summary for the reviewer').fill('It counts stock.');
    await press('Submit for review', dialog);
    await shows('In review');

    await page.goto(`${url}/console#/overview`);
    await field('Host key').fill(HOST_KEY);
    await press('Sign in');
    await page.getByRole('link', { name: 'Audit' }).waitFor();
    await open('profile');
    await shows('It counts stock.');
    await press('Return to draft');
    await field('Reason').fill('Describe the tools.');
    await press('Return to draft', dialog);
    await dialog.waitFor({ state: 'detached' });

    await page.goto(await linkFor('ada'));
    await press('Continue');
    await shows('Tool prefix');
    await open('setup');
    expect(await page.getByText('This app was sent back.').innerText()).toContain('Describe the tools.');
  });
});
