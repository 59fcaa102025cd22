import { createHmac } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { createRemoteJWKSet, jwtVerify } from 'jose';
import { describe, expect, it, onTestFinished } from 'vitest';
import { hasNginx, startNginx } from '../../chaos/lib/nginx.js';
import { freePort } from '../../chaos/lib/util.js';
import { checkStock, startPlatform } from '../support/apps.ts';
import { describeInBrowser, openPage } from '../support/browser.ts';
import { startMcpServer } from '../support/mcp.ts';
import { listen, OWNER, SCOPES, startOAuth } from '../support/oauth.ts';
import { PUBLIC_ADDRESS, selfSigned, startInternet } from '../support/tls.ts';
import { HOST_KEY, temporaryFolder } from '../support/turnpike.ts';

/** Turnpike behind the shipped nginx configuration, with a certificate added as its first line says. */
async function behindHttps() {
  const port = await freePort();
  const publicUrl = `https://127.0.0.1:${port}`;
  const site = await listen(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, site);
    if (pathname !== '/sign-in') return response.end('Installed');
    const { redirect_to } = await platform.client.oauth.vouch({
      consent_request: searchParams.get('consent_request'),
      ...OWNER,
    });
    response.writeHead(302, { location: redirect_to }).end();
  });
  const platform = await startPlatform({ publicUrl, oauth: { signInUrl: `${site}/sign-in`, scopes: SCOPES } });

  const folder = temporaryFolder();
  for (const [name, pem] of Object.entries(selfSigned())) writeFileSync(join(folder, name), pem);
  const tls = `listen 127.0.0.1:${port} ssl; ssl_certificate ${folder}/cert; ssl_certificate_key ${folder}/key`;
  const nginx = await startNginx([platform.turnpike, platform.turnpike], (text) => text.replace('listen 8080', tls));
  onTestFinished(nginx.stop);
  return { ...platform, ...(await openPage({ ignoreHTTPSErrors: true })), publicUrl, site };
}

describe.runIf(hasNginx())('over https behind nginx', () => {
  describeInBrowser('cookies', () => {
    it('keep a developer signed in to the console, through a change and a reload', async () => {
      const { page, context, client, publicUrl, problems } = await behindHttps();
      await page.goto((await client.developer('ada').consoleLink()).url);
      await page.getByRole('button', { name: 'Continue' }).click();
      await page.getByRole('button', { name: 'New app' }).click();
      await page.getByLabel('Name', { exact: true }).fill('Stock');
      await page.getByRole('button', { name: 'Create app' }).click();
      await page.getByText(/^sk_/).waitFor();
      await page.reload();
      await page.getByRole('link', { name: 'Stock' }).waitFor();
      expect(await context.cookies(`${publicUrl}/console`)).toMatchObject([
        { name: 'turnpike_console', secure: true, httpOnly: true, sameSite: 'Strict', path: '/console' },
      ]);

      await page.goto(`${publicUrl}/console#/overview`);
      await page.getByLabel('Host key').fill(HOST_KEY);
      await page.getByRole('button', { name: 'Sign in' }).click();
      await page.getByRole('button', { name: 'Sign out' }).click();
      await page.getByLabel('Host key').waitFor();
      expect([await context.cookies(), problems]).toEqual([[], []]);
    });

    it('tie consent to the browser that began it', async () => {
      const { page, context, client, publicUrl, site } = await behindHttps();
      const { client_id } = await client.apps.create({
        name: 'Shipper',
        redirect_uris: [`${site}/callback`],
        scopes: ['READ_ORDERS'],
      });
      const query = { client_id, response_type: 'code', code_challenge: 'c'.repeat(43), code_challenge_method: 'S256' };
      const begin = () => page.goto(`${publicUrl}/apps/authorize?${new URLSearchParams(query)}`);
      await begin();
      expect(await context.cookies()).toMatchObject([{ secure: true, httpOnly: true }]);
      const stranger = await openPage({ ignoreHTTPSErrors: true });
      await stranger.page.goto(page.url());
      await stranger.page.getByText('started in another browser').waitFor();

      await begin();
      await page.getByRole('button', { name: 'Install' }).click();
      await page.getByText('Installed').waitFor();
      expect(new URL(page.url()).searchParams.get('iss')).toBe(publicUrl);
      expect((await client.tenant(OWNER.tenant_id).installation(client_id)).scopes).toEqual(['READ_ORDERS']);
    });
  });
});

it('takes a production app on https from its install, through a call, to its webhooks', async () => {
  const internet = await startInternet();
  const received = [];
  const webhooks = await listen(async (request, response) => {
    received.push({ raw: await buffer(request), signature: request.headers['x-salesive-hmac-sha256'] });
    response.end();
  });
  const mcp = await startMcpServer({ tools: [checkStock] });
  const production = { mcp_url: internet.publish(mcp.url), webhook_url: internet.publish(`${webhooks}/events`) };
  const { app, client, turnpike, install, context } = await startOAuth({
    network: internet.network,
    unsafeDevAppNetworks: [],
    app: { production, developer_id: 'grace', redirect_uris: ['https://shipper.apps.example/callback'] },
  });
  await client.apps.update(app.client_id, { status: 'published' });
  const tokens = await install();
  expect((await context(tokens)).status).toBe(200);

  const owner = await turnpike.visitor(OWNER);
  const { results } = await owner.decide((await owner.say('shipper__check_stock {}')).cards[0]);
  expect(results).toMatchObject([{ status: 'ok', output: { units: 3 } }]);
  const keys = createRemoteJWKSet(new URL('/api/v1/oauth/jwks', turnpike.url));
  const { payload } = await jwtVerify(mcp.calls[0].token, keys, { audience: app.client_id });
  expect(payload).toMatchObject({ env: 'production', shop: OWNER.tenant_id });

  const tenant = client.tenant(OWNER.tenant_id);
  await tenant.postEvent({ topic: 'orders/created', resource_id: 7 });
  await expect.poll(() => received).toHaveLength(1);
  await tenant.uninstall(app.client_id);
  await expect
    .poll(() => received.map(({ raw }) => JSON.parse(raw).topic))
    .toEqual(['orders/created', 'app/uninstalled']);
  for (const { raw, signature } of received) {
    expect(signature).toBe(createHmac('sha256', app.webhook_secret).update(raw).digest('base64'));
  }
  expect([(await context(tokens)).status, new Set(internet.dialled)]).toEqual([401, new Set([PUBLIC_ADDRESS])]);
});
