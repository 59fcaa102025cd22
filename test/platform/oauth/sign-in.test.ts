import { describe, expect, it } from 'vitest';
import { cookieJar, OWNER, skipSeconds, startOAuth } from '../../support/oauth.ts';

const STAFF = { visitor_id: 'sam', role: 'staff', scopes: ['READ_ORDERS', 'READ_PRODUCTS'] };

async function startInstalled(scope?) {
  const platform = await startOAuth();
  const { client, app, authorizeUrl, redeem } = platform;
  const installed = await platform.install({}, { scope });

  /** Follows the redirects of a sign-in, and gives the last reply. */
  async function arrive(who = {}, query = {}, destination = 'document') {
    const browser = cookieJar();
    const { to, headers } = await browser(authorizeUrl(query), undefined, { 'sec-fetch-dest': destination });
    const consent_request = (to ?? new URL(headers.get('refresh').replace('0; url=', ''))).searchParams.get(
      'consent_request',
    );
    const { redirect_to } = await client.oauth.vouch({ consent_request, ...OWNER, ...who });
    return { ...(await browser(redirect_to)), browser, url: redirect_to };
  }
  return {
    ...platform,
    installed,
    arrive,
    tokensFor: async (...how) => redeem((await arrive(...how)).to),
    installation: () => client.tenant('north').installation(app.client_id),
  };
}

describe('a sign-in to an installed app', () => {
  it('gives the scopes that are asked for, installed and named, and leaves the installation as it was', async () => {
    const { tokensFor, installation, context, refresh } = await startInstalled();
    const before = await installation();
    for (const [who, query, scope] of [
      [{}, {}, 'READ_ORDERS WRITE_ORDERS'],
      [{}, { scope: 'WRITE_ORDERS' }, 'WRITE_ORDERS'],
      [{ scopes: ['READ_ORDERS'] }, {}, 'READ_ORDERS'],
      [STAFF, {}, 'READ_ORDERS'],
      [STAFF, { scope: 'WRITE_ORDERS' }, ''],
    ]) {
      expect(await tokensFor(who, query)).toMatchObject({ scope, shop: 'north' });
    }
    const staff = await tokensFor(STAFF);
    expect((await context(staff)).body.data.user).toEqual({ id: 'sam', role: 'staff' });
    expect((await refresh(staff, { scope: 'WRITE_ORDERS' })).error).toBe('invalid_scope');
    expect(await installation()).toEqual(before);
  });

  it('is refused to staff for whom the host names none of its scopes', async () => {
    const { arrive } = await startInstalled();
    for (const scopes of [undefined, null, [], ['READ_PRODUCTS']]) {
      for (const destination of ['document', 'iframe']) {
        const reply = await arrive({ ...STAFF, scopes }, {}, destination);
        expect(reply).toMatchObject({ to: null, text: expect.stringContaining('no access to this app') });
      }
    }
  });

  it('never widens the installation: more scopes take an owner, and a screen outside any frame', async () => {
    const { arrive, tokensFor, installation } = await startInstalled('READ_ORDERS');
    expect((await arrive()).text).toContain('value="approve"');
    expect((await arrive({}, { scope: 'READ_ORDERS', prompt: 'consent' })).text).toContain('value="approve"');
    expect((await tokensFor({}, {}, 'iframe')).scope).toBe('READ_ORDERS');
    expect((await tokensFor({ ...STAFF, scopes: ['READ_ORDERS', 'WRITE_ORDERS'] })).scope).toBe('READ_ORDERS');
    expect((await installation()).scopes).toEqual(['READ_ORDERS']);
  });

  it('is no first consent, which staff cannot give and no frame can', async () => {
    const { arrive, client, turnpike } = await startInstalled();
    expect((await arrive({ ...STAFF, tenant_id: 'south' })).text).toContain('Only an owner can install');
    const { text, browser, url } = await arrive({ tenant_id: 'south' }, {}, 'iframe');
    expect([text.includes('its own tab'), text.includes('<form')]).toEqual([true, false]);
    const ticket = new URL(url).searchParams.get('ticket');
    expect((await browser(`${turnpike.url}/apps/consent`, { ticket, decision: 'approve' })).to).toBeNull();
    expect((await client.tenant('south').installations()).data).toEqual([]);
  });

  it('works once, in the browser that began it, and not during a suspension', async () => {
    const { arrive, signIn, redeem, refresh, client, app } = await startInstalled();
    const { browser, url, to } = await arrive(STAFF);
    expect((await browser(url)).to).toBeNull();
    const tokens = await redeem(to);
    expect([tokens.status, (await redeem(to)).status, (await refresh(tokens)).status]).toEqual([200, 400, 400]);
    expect(await cookieJar()((await signIn(STAFF)).url)).toMatchObject({ status: 403, to: null });
    await client.apps.update(app.client_id, { status: 'suspended' });
    expect(await arrive(STAFF)).toMatchObject({ to: null, text: expect.stringContaining('suspended') });
  });

  it("pushes out that member's oldest tokens, and never the install's or another member's", async () => {
    const { installed, tokensFor, refresh } = await startInstalled();
    const [own, other] = [await tokensFor(), await tokensFor(STAFF)];
    skipSeconds(1);
    for (let count = 0; count < 100; count++) await tokensFor();
    const statuses = [installed, other, own].map(async (tokens) => (await refresh(tokens)).status);
    expect(await Promise.all(statuses)).toEqual([200, 200, 400]);
  });
});
