import { expect, it } from 'vitest';
import { stepByStep } from '../platform/tasks/support.ts';
import { describeInBrowser, openPage } from '../support/browser.ts';
import { listen } from '../support/oauth.ts';
import { offline } from '../support/relay.ts';
import { connect, startService } from '../support/service.ts';
import { inspect, LOOKS, openChat, partsOf } from './page.ts';

const SLOW = { timeout: 90_000 };
const ASK = 'connect_service {"service":"notes"}\nnotes__read_notes {}';

/** The provider's own page. With `cutsOpener`, it severs the popup from the page that opened it. */
const signInPage = (cutsOpener) => (response, query) => {
  const back = new URLSearchParams({ state: query.state, error: 'access_denied' });
  response.writeHead(200, {
    'content-type': 'text/html',
    ...(cutsOpener && { 'cross-origin-opener-policy': 'same-origin' }),
  });
  response.end(
    `<a href="?${new URLSearchParams({ ...query, as: 'ada' })}">Allow</a> <a href="${query.redirect_uri}?${back}">Decline</a>`,
  );
};

async function openConnectors({ cutsOpener = false, more = () => [], ...options } = {}) {
  const service = await startService({ signInPage: signInPage(cutsOpener) });
  const opened = await openChat({
    respond: stepByStep,
    unsafeDevAppNetworks: ['127.0.0.0/8'],
    connectors: [{ name: 'Notes', url: service.url }, ...more(service)],
    rules: [{ source: 'connector:notes', action: 'run' }],
    ...options,
  });
  const { context, button } = opened;
  return {
    ...opened,
    service,
    async popupFrom(name) {
      const [popup] = await Promise.all([context.waitForEvent('page'), button(name).click()]);
      await popup.getByRole('link', { name: 'Allow' }).waitFor();
      return popup;
    },
    async openPanel() {
      await button('More').click();
      await button('Connections').click();
    },
    accounts: () => service.mcp.calls.map(({ token }) => service.grants.find(({ access }) => access === token).account),
  };
}

const follow = (page, name) => page.getByRole('link', { name }).click({ noWaitAfter: true });

describeInBrowser('connecting a service', () => {
  it.for([false, true])('goes on with the turn after a popup (opener cut: %s)', SLOW, async (cutsOpener) => {
    const { page, say, shows, button, popupFrom, accounts } = await openConnectors({ cutsOpener });
    await say(ASK);
    await button('Connect: Notes').waitFor();
    await inspect(page, 'connect-card');
    const popup = await popupFrom('Connect: Notes');
    expect(await popup.evaluate(() => [window.opener, document.referrer])).toEqual([null, '']);
    await Promise.all([popup.waitForEvent('close'), follow(popup, 'Allow')]);
    await shows('Done.');
    expect(accounts()).toEqual(['ada']);
  });

  it('makes no second sign-in from a card that another tab has overtaken', SLOW, async () => {
    const { turnpike, server, service, say, shows, button } = await openConnectors();
    await say(ASK);
    await button('Connect: Notes').waitFor();
    await connect(await turnpike.visitor({ server, visitor_id: 'ada' }), 'notes', 'ada');
    // A provider that remembers the consent answers at once.
    service.signInPage = undefined;
    await button('Connect: Notes').click();
    await shows('Done.');
    expect(service.grants).toHaveLength(1);
  });

  it('says so when the address that it comes back to is cut short', SLOW, async () => {
    const { context, host } = await openConnectors();
    const tab = await context.newPage();
    await tab.goto(`${host.url}/#turnpike-sign-in=%7B%22sta`);
    await expect.poll(() => tab.getByRole('alert').textContent(), { timeout: 15_000 }).toContain('Start again');
  });

  it('uses this tab on a phone that blocks popups, and comes back to the same place', SLOW, async () => {
    const { page, host, say, shows, button, accounts } = await openConnectors({
      script: 'window.open = () => null;',
      attributes: 'session="/session"',
      browser: LOOKS[1][1],
    });
    await page.goto(`${host.url}/orders?page=2#/open`);
    await page.locator('.launcher').click();
    await say(ASK);
    await button('Connect: Notes').click();
    await follow(page, 'Allow');
    await shows('Done.');
    expect([page.url(), accounts()]).toEqual([`${host.url}/orders?page=2#/open`, ['ada']]);
  });

  it.for([false, true])(
    'works from the embed page in a frame on another site (opener cut: %s)',
    SLOW,
    async (cutsOpener) => {
      const { page, context, turnpike, visitor, accounts } = await openConnectors({ cutsOpener });
      const site = await listen((_, response) =>
        response
          .writeHead(200, { 'content-type': 'text/html' })
          .end(`<iframe width="400" height="600" src="${turnpike.url}/sveda/embed?token=${visitor.token}"></iframe>`),
      );
      await page.goto(site.replace('127.0.0.1', 'localhost'));
      const { say, button, shows } = partsOf(page.frameLocator('iframe'));
      await say(ASK);
      const [popup] = await Promise.all([context.waitForEvent('page'), button('Connect: Notes').click()]);
      await follow(popup, 'Allow');
      await shows('Done.');
      expect(accounts()).toEqual(['ada']);
    },
  );

  it("connects nothing when the provider's link is opened in someone else's browser", SLOW, async () => {
    const { say, popupFrom, service } = await openConnectors();
    await say(ASK);
    const popup = await popupFrom('Connect: Notes');
    const { page: victim } = await openPage();
    await victim.goto(popup.url());
    await follow(victim, 'Allow');
    await victim.getByText('did not begin in this browser').waitFor();
    await inspect(victim, 'passed-link');
    expect(service.tokenRequests).toEqual([]);
  });

  it('says that access was declined, and can be cancelled and put off', SLOW, async () => {
    const { say, shows, button, popupFrom, outcomes } = await openConnectors();
    await say('connect_service {"service":"notes"}');
    await follow(await popupFrom('Connect: Notes'), 'Decline');
    await shows('access was declined');
    await (await popupFrom('Connect: Notes')).close();
    await button('Cancel').click();
    await button('Not now').click();
    await shows('Done.');
    expect(await outcomes()).toEqual(['Rejected']);
  });
});

describeInBrowser('the Connections list', () => {
  it.for(LOOKS)('shows each state, takes a key and adds a service (%s)', SLOW, async ([look, browser]) => {
    const { page, context, host, relay, service, button, openPanel, popupFrom } = await openConnectors({
      browser,
      customConnectors: true,
      mint: { role: 'owner' },
      more: ({ url }) => [{ name: 'Ledger', url, auth: 'key' }],
    });
    const states = page.locator('.service .state');
    const expectStates = (...wanted) =>
      expect.poll(() => states.allTextContents(), { timeout: 15_000 }).toEqual(wanted);
    await openPanel();
    await expectStates('Not connected', 'Not connected');
    await follow(await popupFrom('Connect: Notes'), 'Allow');
    await expectStates('Connected', 'Not connected');

    await page.getByLabel('Your key for Ledger').fill('key-of-ada');
    await button('Connect: Ledger').click();
    await page.getByText('Ledger refused this key.').waitFor();
    await button('Add a service').click();
    await page.getByLabel('Name', { exact: true }).fill('My wiki');
    await page.getByLabel('Address of its MCP server').fill(service.url);
    await inspect(page, `connections-${look}`);
    await button('Add').click();
    await expectStates('Connected', 'Not connected', 'Not connected');
    service.keys['key-of-ada'] = 'ada';
    await button('Connect: Ledger').click();
    await expectStates('Connected', 'Connected', 'Not connected');

    relay.intercept = offline;
    await button('Disconnect: Notes').click();
    await page.getByRole('alert').waitFor();
    relay.intercept = undefined;

    service.grants[0].revoked = true;
    const tab = await context.newPage();
    await tab.goto(host.url);
    await partsOf(tab).say('Hi');
    await partsOf(tab).shows('Connect it again');
    await partsOf(tab).button('Connect again: Notes').waitFor();
    await inspect(tab, `reconnect-${look}`);
    await page.reload();
    await button('Inbox').click();
    await button('Connect again: Notes').waitFor();
    await inspect(page, `reconnect-inbox-${look}`);
    await page.reload();
    await openPanel();
    await expectStates('The sign-in has expired', 'Connected', 'Not connected');
    await inspect(page, `connections-expired-${look}`);
    await button('Remove: My wiki').click();
    await button('Remove for everyone?: My wiki').click();
    await button('Disconnect: Notes').click();
    await expectStates('Not connected', 'Connected');
  });
});
