import { expect, it } from 'vitest';
import { describeInBrowser, openPage } from '../../support/browser.ts';
import { listen, OWNER, startOAuth } from '../../support/oauth.ts';

const MEMBERS = {
  ada: OWNER,
  sam: { ...OWNER, visitor_id: 'sam', role: 'staff', scopes: ['READ_ORDERS'] },
  kim: { ...OWNER, visitor_id: 'kim', role: 'staff' },
};

const onLocalhost = (origin) => origin.replace('127.0.0.1', 'localhost');

/** A dashboard with a session cookie, which frames an app on another site whose login is OAuth. */
async function startSites({ turnpikeOnItsSite = true } = {}) {
  const sameSite = turnpikeOnItsSite ? 'Lax' : 'None; Secure';
  const dashboard = await listen(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, dashboard);
    const consent_request = searchParams.get('consent_request');
    if (consent_request) {
      const member = MEMBERS[/member=(\w+)/.exec(request.headers.cookie)?.[1]];
      const { redirect_to } = await platform.client.oauth.vouch({ consent_request, ...member });
      return response.writeHead(303, { location: redirect_to }).end();
    }
    if (!MEMBERS[pathname.slice(1)]) return response.end();
    response.writeHead(200, {
      'content-type': 'text/html',
      'set-cookie': `member=${pathname.slice(1)}; SameSite=${sameSite}`,
    });
    response.end(`<script src="${platform.turnpike.url}/turnpike-chat.js"></script>
      <script src="${platform.turnpike.url}/turnpike-app.js"></script>
      <turnpike-app app="shipper"></turnpike-app><turnpike-chat origin="${platform.turnpike.url}"></turnpike-chat>
      <script>document.querySelector('turnpike-chat').getToken = async () => (${JSON.stringify(await platform.client.mint({ tenant_id: 'north', visitor_id: pathname.slice(1) }))})</script>`);
  });
  const site = await listen(async (request, response) => {
    const url = new URL(request.url, site);
    response.setHeader('content-type', 'text/html');
    if (url.pathname !== '/callback') return response.end(`<a href="${platform.authorizeUrl()}">Sign in</a>`);
    const { user, scopes } = (await platform.context(await platform.redeem(url))).body.data;
    response.end(`<h1>${user.id}: ${scopes.join(' ')}</h1>`);
  });
  const [shop, app_url] = turnpikeOnItsSite ? [dashboard, onLocalhost(site)] : [onLocalhost(dashboard), site];
  const platform = await startOAuth({
    signInUrl: shop,
    corsOrigins: [shop],
    app: { redirect_uris: [`${app_url}/callback`], development: { app_url } },
  });
  const tenant = platform.client.tenant('north');
  await tenant.install(platform.app.client_id, { env: 'development' });

  async function open(member) {
    const { page, problems } = await openPage();
    await page.goto(`${shop}/${member}`);
    const frame = page.frameLocator('iframe');
    const link = frame.getByRole('link', { name: 'Sign in' });
    await link.waitFor();
    return { frame, problems, signIn: () => link.click() };
  }
  return { open, uninstall: () => tenant.uninstall(platform.app.client_id) };
}

describeInBrowser("OAuth from inside an app's frame", () => {
  it.each([
    ['ada', 'ada: READ_ORDERS WRITE_ORDERS'],
    ['sam', 'sam: READ_ORDERS'],
    ['kim', 'You have no access to this app. Ask an owner of this account.'],
  ])('shows %s "%s"', async (member, words) => {
    const { frame, problems, signIn } = await (await startSites()).open(member);
    await signIn();
    await frame.getByText(words, { exact: true }).waitFor();
    expect(problems).toEqual([]);
  });

  it("works where Turnpike is on another site than the dashboard's", async () => {
    const { frame, signIn } = await (await startSites({ turnpikeOnItsSite: false })).open('sam');
    await signIn();
    expect(await frame.getByRole('heading').innerText()).toBe('sam: READ_ORDERS');
  });

  it('tells an owner that a first consent needs a tab of its own', async () => {
    const { open, uninstall } = await startSites();
    const { frame, signIn } = await open('ada');
    await uninstall();
    await signIn();
    await frame.getByText('Open the app in its own tab').waitFor();
    expect(await frame.getByRole('button').count()).toBe(0);
  });
});
