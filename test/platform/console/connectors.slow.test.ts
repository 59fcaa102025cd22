import { expect, it } from 'vitest';
import { inspect } from '../../browser/page.ts';
import { describeInBrowser } from '../../support/browser.ts';
import { openConsole } from './page.ts';

describeInBrowser("the operator's connectors", () => {
  it('are added, changed without losing a secret or a newer change, and removed', { timeout: 60_000 }, async () => {
    const connectors = [{ name: 'Wiki', url: 'https://wiki.example/mcp' }];
    const { page, client, signIn, field, press, dialog, shows, confirm } = await openConsole({ connectors });
    const stored = async () => (await client.connectors.list()).data[1];
    await signIn('#/connectors');
    await press('New connector');
    await field('Name').fill('Notes');
    await field('MCP server').fill('notes.example');
    await page.getByText('For providers that need more').click();
    await field('Client ID').fill('ours');
    await field('Client secret').fill('hush');
    await field('Scopes').fill('read, write ');
    await press('Add connector');
    await shows('MCP server: must be a URL');
    await inspect(page, 'connector-form');
    await field('MCP server').fill('https://notes.example/mcp');
    await press('Add connector');
    await shows('notes__');
    await inspect(page, 'connectors');

    await press('Edit');
    await field('Tenants').fill('north\r\nsouth\n');
    await press('Save');
    await dialog.waitFor({ state: 'detached' });
    const wanted = { scopes: ['read', 'write'], tenants: ['north', 'south'], has_client_secret: true };
    expect(await stored()).toMatchObject(wanted);
    await page.getByRole('cell', { name: '2', exact: true }).waitFor();

    await press('Edit');
    await client.connectors.replace('notes', { name: 'Notes', url: 'https://moved.example/mcp' });
    await press('Save');
    await shows('someone else has changed');
    await press('Close');
    await confirm('Remove');
    expect(await stored()).toBeUndefined();
  });
});
