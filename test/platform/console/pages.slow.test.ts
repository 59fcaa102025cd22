import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { partsOf } from '../../browser/page.ts';
import { checkStock } from '../../support/apps.ts';
import { accessibilityViolations, describeInBrowser, openPage } from '../../support/browser.ts';
import { startMcpServer } from '../../support/mcp.ts';
import { HOST_KEY } from '../../support/turnpike.ts';
import { openConsole } from './page.ts';
import { startConsole } from './support.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const SLOW = { timeout: 120_000 };

async function startSite(html) {
  const site = createServer((_request, response) => response.setHeader('content-type', 'text/html').end(html));
  await once(site.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => site.close().closeAllConnections());
  return `http://127.0.0.1:${site.address().port}`;
}

describeInBrowser('the console', () => {
  it('takes a developer from a link to a tested app in review', SLOW, async () => {
    const { page, linkFor, client, field, press, follow, shows, confirm, dialog } = await openConsole();
    const broken = {
      name: 'broken',
      description: 'Too large.',
      inputSchema: { type: 'object', title: 'x'.repeat(9000) },
    };
    const server = await startMcpServer({ tools: [{ ...checkStock, description: MARKUP }, broken] });
    await page.goto(await linkFor('ada'));
    await press('Continue');
    await press('New app');
    await field('Name').fill('Stock');
    await press('Create app');
    await shows(/^sk_/);
    expect(await accessibilityViolations(page)).toEqual([]);
    await press('Done');

    await shows('TURNPIKE_CLIENT_ID=app_');
    expect(await accessibilityViolations(page)).toEqual([]);
    await follow('Development');
    await field('MCP URL').fill(server.url);
    await follow('Production');
    await field('MCP URL').fill(server.url);
    await press('Save');
    await shows('MCP URL: must start with https://');
    expect(await field('MCP URL').getAttribute('aria-invalid')).toBe('true');
    await field('MCP URL').fill('https://stock.apps.example/mcp');
    await press('Save');
    await shows('Saved');
    await follow('Development');
    await press('Run check');
    for (const words of ['stock__check_stock', MARKUP, /broken Dropped/]) await shows(words);
    await press('Save');
    await shows('Saved');
    expect(await accessibilityViolations(page)).toEqual([]);

    await follow('Playground');
    await press('Install for testing');
    const chat = partsOf(page);
    await chat.say('stock__check_stock {}');
    await press('Approve');
    await chat.shows('Done.');
    expect(await accessibilityViolations(page)).toEqual([]);
    await follow('Calls');
    await page.getByRole('row', { name: /stock__check_stock OK.* Test tenant/ }).waitFor();

    await follow('Access');
    await field('Redirect URIs').fill('https://stock.example/a\n\n https://stock.example/b ');
    await field('Scopes').fill('READ_ORDERS, READ_STOCK');
    await press('Save');
    await press('Regenerate client secret');
    await press('Regenerate', dialog);
    await shows(/^sk_/);
    await press('Done');
    await confirm('Submit for review');
    expect((await client.apps.list()).data).toMatchObject([
      {
        status: 'in_review',
        developer_id: 'ada',
        scopes: ['READ_ORDERS', 'READ_STOCK'],
        redirect_uris: ['https://stock.example/a', 'https://stock.example/b'],
      },
    ]);
    expect(await page.getByRole('navigation', { name: 'Console' }).getByRole('link').allInnerTexts()).toEqual(['Apps']);
  });

  it('lets the operator publish, audit, revoke, suspend and rotate, and keeps no key', SLOW, async () => {
    const { page, client, visitor, addApp, allowAlways, signIn, field, follow, shows, confirm, press } =
      await openConsole();
    const app = await addApp('Stock');
    await client.apps.update(app.client_id, { status: 'in_review' });
    await allowAlways('stock__check_stock', 'stock__reorder');
    await visitor.decide((await visitor.say('refund_order {"order":7}')).cards[0], 'deny');
    await signIn();
    expect(await page.evaluate('JSON.stringify([localStorage, sessionStorage, document.cookie])')).toBe('[{},{},""]');

    await follow('apps waiting for your review');
    await follow('Stock');
    await confirm('Publish');
    await shows('Published');
    await confirm('Suspend');
    const before = app.server.requests.length;
    await visitor.say('stock__check_stock {}', { chatId: 'later' });
    expect(app.server.requests).toHaveLength(before);

    await follow('Audit');
    await field('Outcome').selectOption('Rejected');
    await expect.poll(() => page.locator('tbody td:first-child').allInnerTexts()).toEqual(['refund_order']);
    const [download] = await Promise.all([page.waitForEvent('download'), follow('Export CSV')]);
    expect((await text(await download.createReadStream())).match(/refund_order|stock__/g)).toEqual(['refund_order']);

    await follow('default');
    await follow('Grants');
    await press('Revoke', page.getByRole('row', { name: 'stock__reorder' }));
    await press('Revoke', page.getByRole('dialog'));
    await expect.poll(() => page.locator('tbody td:first-child').allInnerTexts()).toEqual(['stock__check_stock']);
    await follow('Usage');
    await field('Tokens for each visitor').fill('5000');
    await press('Save');
    await shows('In force: 5,000.');

    await follow('Deployment');
    await confirm('Rotate');
    await shows('Next');
    await press('Sign everyone out');
    await press('Sign everyone out', page.getByRole('dialog'));
    await field('Host key').waitFor();
  });

  it("opens an app's page for the operator on request, and uses its tool", SLOW, async () => {
    const { page, client, signIn, press, requests } = await openConsole();
    const app_url = await startSite(`<script>
      const tools = [{ name: 'read_cart', description: 'Reads the cart.' }];
      parent.postMessage({ type: 'salesive:mcp-register-tools', tools }, '*');
      onmessage = ({ data: { callId } }) => {
        if (!callId) return;
        document.body.textContent = 'Called';
        parent.postMessage({ type: 'salesive:mcp-tool-result', callId, result: 'empty' }, '*');
      };
    </script>`);
    const { client_id } = await client.apps.create({ name: 'Cart', developer_id: 'ada', development: { app_url } });
    await signIn(`#/apps/${client_id}/playground`);
    await press('Install for testing');
    const chat = partsOf(page);
    await chat.field.waitFor();
    expect(requests.filter((request) => request.startsWith(app_url))).toEqual([]);
    await page.evaluate("addEventListener('turnpike-app-tools', () => { window.registered = true; })");
    await press('Open page');
    await expect.poll(() => page.evaluate('window.registered')).toBe(true);
    await chat.say('cart__read_cart {}');
    await press('Approve');
    await page.frameLocator('iframe').getByText('Called').waitFor();
    await chat.shows('Done.');
  });

  it('pages through tenants, and starts over when the search changes', SLOW, async () => {
    const { page, client, signIn, field, press, follow, shows } = await openConsole();
    await Promise.all(Array.from({ length: 60 }, (_, index) => client.tenant(`shop-${100 + index}`).update({})));
    const ids = () => page.locator('tbody td:first-child').allInnerTexts();
    await signIn('/#/tenants');
    await press('Next');
    await shows('Page 2');
    await expect.poll(async () => (await ids())[0]).toBe('shop-149');
    await field('Search').pressSequentially('shop-101');
    await expect.poll(ids).toEqual(['shop-101']);
    await follow('Tenants');
    await expect.poll(() => field('Search').inputValue()).toBe('');
    await page.goBack();
    await page.reload();
    await expect.poll(ids).toEqual(['shop-101']);
  });

  it.each([
    { colorScheme: 'light', viewport: { width: 1280, height: 800 } },
    { colorScheme: 'dark', viewport: { width: 360, height: 700 } },
  ])('shows markup as text on every page, accessibly and within the width: $colorScheme', SLOW, async (browser) => {
    const { page, client, turnpike, addApp, signIn, url, requests } = await openConsole({}, browser);
    const tenant = `a/${MARKUP}?#`;
    const place = encodeURIComponent(tenant);
    const { client_id, slug } = await addApp(MARKUP, { tenants: [place] });
    await client.apps.update(client_id, { tagline: MARKUP, developer_id: MARKUP, icon: 'https://app.example/i.png' });
    const visitor = await turnpike.visitor({ tenant_id: tenant, visitor_id: MARKUP, role: 'owner' });
    await visitor.decide((await visitor.say(`${slug}__reorder {"note":"${MARKUP}"}`)).cards[0], 'always_allow');
    const fields = { visitor_id: MARKUP, prompt: MARKUP, cron: '0 8 * * *', timezone: 'UTC' };
    const task = (await turnpike.host('POST', `/api/v1/tenants/${place}/tasks`, fields)).body;
    await turnpike.host('POST', `/api/v1/tenants/${place}/tasks/${task.id}/runs`);
    await signIn();

    for (const route of [
      ...['overview', 'apps', 'tenants', 'deployment'],
      ...['setup', 'profile', 'production', 'access', 'playground', 'calls', 'webhooks', 'installations'].map(
        (tab) => `apps/${client_id}/${tab}`,
      ),
      ...['installations', 'grants', 'tasks', `tasks/${task.id}`, 'usage', 'settings'].map(
        (tab) => `tenants/${place}/${tab}`,
      ),
      'audit',
    ]) {
      await page.goto(`${url}/console#/${route}`);
      await page.locator(`a[aria-current][href="#/${route.split('/')[0]}"]`).waitFor();
      await expect.poll(() => page.locator('[aria-busy="true"]').count()).toBe(0);
      if (route === 'audit') await page.getByRole('button', { name: 'reorder' }).click();
      if (route !== 'deployment') expect(await page.locator('main').innerText(), route).toContain(MARKUP);
      expect(await page.locator('img, [role="alert"]').count(), route).toBe(0);
      expect(await page.evaluate('document.documentElement.scrollWidth <= innerWidth'), route).toBe(true);
      expect(await accessibilityViolations(page), route).toEqual([]);
    }
    expect(requests.filter((request) => !request.startsWith(url))).toEqual([]);
  });

  it('cannot be framed or driven by a page on another port, though that shares its cookies', SLOW, async () => {
    const { client, url } = await startConsole({ corsOrigins: ['*'] });
    const { page, context } = await openPage();
    await context.request.post(`${url}/console/session`, { data: { host_key: HOST_KEY } });
    const site = await startSite(`<iframe src="${url}/console"></iframe>`);
    const rotate = `fetch('${url}/console/operator/api/v1/keys/rotate', { method: 'POST', mode: 'no-cors', credentials: 'include' }).then(() => {}, () => {})`;

    await page.goto(site);
    await page.evaluate(rotate);
    expect(page.frames()[1].url()).not.toContain('/console');
    expect((await client.keys.list()).data).toHaveLength(1);
    await page.goto(`${url}/console`);
    await page.evaluate(rotate);
    expect((await client.keys.list()).data).toHaveLength(2);
  });
});
