import { describe, expect, it } from 'vitest';
import { accessibilityViolations, describeInBrowser, openPage } from '../../support/browser.ts';
import { cookieJar, listen, OWNER, skipSeconds, startOAuth } from '../../support/oauth.ts';

const installationsOf = async ({ client, app }) => (await client.apps.installations(app.client_id)).data;

describe('an authorization request', () => {
  it('is sent nowhere if the app or the redirect URI is not exactly right', async () => {
    const { browser, authorizeUrl } = await startOAuth();
    for (const change of [
      { client_id: 'app_unknown' },
      { client_id: undefined },
      { redirect_uri: 'http://127.0.0.1/callback' },
      { redirect_uri: 'http://127.0.0.1/callback?from=turnpike&more' },
    ]) {
      expect(await browser(authorizeUrl(change))).toMatchObject({ status: 400, to: null });
    }
  });

  it("goes back to a published app with any other fault, while a draft's is shown", async () => {
    const { browser, authorizeUrl, client, app } = await startOAuth();
    for (const [change, error] of [
      [{ code_challenge: undefined }, 'invalid_request'],
      [{ code_challenge_method: 'plain' }, 'invalid_request'],
      [{ code_challenge_method: undefined }, 'invalid_request'],
      [{ response_type: 'token' }, 'unsupported_response_type'],
      [{ scope: 'READ_ORDERS READ_PRODUCTS' }, 'invalid_scope'],
    ]) {
      const { to } = await browser(authorizeUrl(change));
      expect(Object.fromEntries(to.searchParams)).toMatchObject({ from: 'turnpike', error, state: 'a b&c' });
    }
    await client.apps.update(app.client_id, { status: 'draft' });
    const shown = await browser(authorizeUrl({ code_challenge: undefined }));
    expect(shown).toMatchObject({ status: 400, to: null, text: expect.stringContaining('PKCE is required') });
  });

  it('names the missing setting', async () => {
    const { browser, authorizeUrl } = await startOAuth({ oauth: {} });
    expect((await browser(authorizeUrl())).text).toContain('oauth.signInUrl');
  });

  it('sets a cookie that no other subdomain can, over https', async () => {
    const { browser, authorizeUrl } = await startOAuth({ publicUrl: 'https://assistant.example' });
    expect((await browser(authorizeUrl())).headers.get('set-cookie')).toMatch(
      /^__Host-.*HttpOnly; SameSite=Lax; Secure$/,
    );
  });
});

describe('consent', () => {
  it('cannot be given by staff, even with a form of their own', async () => {
    const platform = await startOAuth();
    const { url, answer } = await platform.signIn({ role: 'staff' });
    const { text } = await platform.browser(url);
    expect([text.includes('Only an owner'), text.includes('value="approve"')]).toEqual([true, false]);
    expect((await answer()).to.searchParams.get('error')).toBe('access_denied');
    expect(await installationsOf(platform)).toEqual([]);
  });

  it('is lost to both browsers when one starts and another signs in', async () => {
    const platform = await startOAuth();
    const { url, answer } = await platform.signIn();
    const other = cookieJar();
    await other(platform.authorizeUrl());
    expect(await answer('approve', other)).toMatchObject({ status: 400, to: null });
    expect(await other(url)).toMatchObject({ status: 403, text: expect.stringContaining('another browser') });
    expect(await answer()).toMatchObject({ status: 400, to: null });
    expect(await installationsOf(platform)).toEqual([]);
  });

  it('is refused from another origin, after a revocation and when it is late', async () => {
    const platform = await startOAuth();
    const { signIn, browser, client, authorizeUrl } = platform;
    const first = await signIn();
    expect((await first.answer('approve', browser, { origin: 'http://127.0.0.1:1' })).status).toBe(403);
    await client.tenant('north').revokeVisitor('ada');
    expect((await first.answer()).status).toBe(400);

    const second = await signIn();
    const consent_request = (await browser(authorizeUrl())).to.searchParams.get('consent_request');
    skipSeconds(601);
    expect((await second.answer()).status).toBe(400);
    skipSeconds(1200);
    const { redirect_to } = await client.oauth.vouch({ consent_request, ...OWNER });
    expect((await browser(redirect_to)).text).toContain('has expired');
    await expect(client.oauth.vouch({ consent_request: 'made-up', ...OWNER })).rejects.toMatchObject({ status: 422 });
    expect(await installationsOf(platform)).toEqual([]);
  });

  it('survives a double click and a second tab, and a refusal is final', async () => {
    const { signIn, redeem } = await startOAuth();
    const [first, second] = [await signIn(), await signIn()];
    const [, repeated] = await Promise.all([first.answer(), first.answer()]);
    expect((await redeem(repeated.to)).status).toBe(200);
    expect((await first.answer()).to).toBeNull();
    expect((await second.answer('deny')).to.searchParams.get('error')).toBe('access_denied');
    expect((await second.answer()).to).toBeNull();
  });

  it("installs a draft in its developer's test tenant alone, for development", async () => {
    const platform = await startOAuth({ app: { developer_id: 'dev', test_tenant_id: 'lab' } });
    expect((await platform.consent()).searchParams.get('error')).toBe('access_denied');
    expect((await platform.install({ tenant_id: 'lab' })).shop).toBe('lab');
    expect(await installationsOf(platform)).toMatchObject([{ tenant_id: 'lab', env: 'development' }]);
  });
});

/** A host whose sign-in vouches at once, and an app on another site whose callback sends the browser on to the host. */
async function startSites(fields = {}, who = {}) {
  const host = await listen(async (request, response) => {
    const consent_request = new URL(request.url, host).searchParams.get('consent_request');
    if (!consent_request) return response.setHeader('content-type', 'text/html').end('<h1>Dashboard</h1>');
    const names = { tenant_name: 'North Supply', visitor_name: 'Ada' };
    const { redirect_to } = await platform.client.oauth.vouch({ consent_request, ...OWNER, ...names, ...who });
    response.writeHead(303, { location: redirect_to }).end();
  });
  const callbacks = [];
  const site = await listen((request, response) => {
    callbacks.push(new URL(request.url, site));
    response.writeHead(303, { location: host }).end();
  });
  const app = { tagline: 'Labels and tracking for every order', redirect_uris: [`${site}/callback`], ...fields };
  const platform = await startOAuth({ signInUrl: host.replace('127.0.0.1', 'localhost'), app });
  return { ...platform, host, callbacks };
}

describeInBrowser('the consent screen', () => {
  it.each(['light', 'dark'])('installs an app from the keyboard, and is accessible in %s', async (colorScheme) => {
    const { authorizeUrl, callbacks, redeem, host, client, app } = await startSites({ test_tenant_id: 'north' });
    await client.tenant('north').install(app.client_id, { scopes: ['READ_ORDERS'] });
    const { page, problems } = await openPage({ colorScheme });
    await page.goto(authorizeUrl());
    await page.reload();
    expect(await page.getByRole('listitem').allTextContents()).toEqual([
      'See orders and their customers',
      'Create and change ordersNew',
      expect.stringContaining('tools'),
      expect.stringContaining('name'),
    ]);
    expect(await page.locator('main').textContent()).toMatch(/North Supply.*Ada.*test installation/s);
    expect(await accessibilityViolations(page)).toEqual([]);
    const consentUrl = page.url();
    for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    await page.waitForURL(`${host}/`);
    expect((await redeem(callbacks[0])).scope).toBe('READ_ORDERS WRITE_ORDERS');

    expect((await page.goto(consentUrl)).status()).toBe(400);
    expect([await accessibilityViolations(page), problems]).toEqual([[], []]);
  });

  it('shows names as text, within a narrow screen', async () => {
    const name = '"><img src=x onerror=alert(1)></title><b>x';
    const { authorizeUrl } = await startSites({ name, tagline: 'W'.repeat(120) }, { tenant_name: name });
    const { page, problems } = await openPage({ viewport: { width: 320, height: 640 } });
    await page.goto(authorizeUrl());
    expect([await page.title(), await page.locator('img').count(), problems]).toEqual([`Install ${name}`, 0, []]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
  });

  it('cannot be framed', async () => {
    const { authorizeUrl, host } = await startSites();
    const { page, problems } = await openPage();
    await page.goto(authorizeUrl());
    const consentUrl = page.url();
    await page.goto(host);
    await page.setContent(`<iframe src="${consentUrl}"></iframe>`);
    await expect.poll(() => problems.join()).toContain('frame-ancestors');
  });
});
