import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as oauth from 'oauth4webapi';
import { expect, it, onTestFinished } from 'vitest';
import { partsOf } from '../../browser/page.ts';
import { openDemo } from '../../demo/support.ts';
import { accessibilityViolations, describeInBrowser, followLink, openPage } from '../../support/browser.ts';
import { startMcpServer } from '../../support/mcp.ts';
import { listen, OVER_HTTP } from '../../support/oauth.ts';
import { appPage } from './app-page.ts';

const LONG = { timeout: 120_000 };
const FIND = 'Find the filters in the warehouse';

async function openBrowser(url) {
  const { page, problems } = await openPage({ viewport: { width: 1440, height: 900 } });
  onTestFinished(() => expect(problems).toEqual([]));
  const chat = partsOf(page);
  await page.goto(url);
  return {
    page,
    chat,
    press: (name, within = page) => chat.button(name, within).click(),
    follow: (name) => followLink(page, name),
    fill: (label, text) => page.getByLabel(label, { exact: true }).filter({ visible: true }).fill(text),
    seen: (words) => page.getByText(words).filter({ visible: true }).first(),
    /** Asks for a bin, which takes a tool of the app's server and then one of its page. */
    async findFilters() {
      await chat.say(FIND);
      for (const title of [/Check the warehouse|List bins/, /Point to/]) {
        await chat.button('Approve', chat.cards.filter({ hasText: title })).click();
      }
      await chat.shows("which I have marked on the app's page");
    },
  };
}

/** A third party's app: an MCP server, a page, and an install on an independent OAuth client. */
async function startDepot(issuerUrl) {
  const bins = [{ sku: 'FILTER', name: 'Paper filters', bin: 'D7', units: 40 }];
  const server = await startMcpServer({
    tools: [{ name: 'list_bins', description: 'Lists bins.', run: () => ({ bins }) }],
  });
  const issuer = new URL(issuerUrl);
  const as = await oauth.processDiscoveryResponse(
    issuer,
    await oauth.discoveryRequest(issuer, { algorithm: 'oauth2', ...OVER_HTTP }),
  );
  const verifier = oauth.generateRandomCodeVerifier();
  const credentials = { client_id: '', secret: '' };
  const pointToBin = `[{ name: 'point_to_bin', execute: ({ sku }) => (document.querySelector('p').textContent = 'Marked ' + sku, '{"bin":"D7"}') }]`;

  const url = await listen(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, url);
    const { client_id, secret } = credentials;
    const redirect_uri = `${url}/callback`;
    response.setHeader('content-type', 'text/html');
    if (pathname === '/install') {
      const code_challenge = await oauth.calculatePKCECodeChallenge(verifier);
      const query = new URLSearchParams({
        response_type: 'code',
        client_id,
        redirect_uri,
        code_challenge,
        code_challenge_method: 'S256',
      });
      return response.writeHead(303, { location: `${as.authorization_endpoint}?${query}` }).end();
    }
    if (pathname !== '/callback') return response.end(appPage(pointToBin, '<p>Depot is ready</p>'));
    const answer = oauth.validateAuthResponse(as, { client_id }, searchParams);
    const reply = await oauth.authorizationCodeGrantRequest(
      as,
      { client_id },
      oauth.ClientSecretPost(secret),
      answer,
      redirect_uri,
      verifier,
      OVER_HTTP,
    );
    response.end(`Installed in ${(await oauth.processAuthorizationCodeResponse(as, { client_id }, reply)).shop}`);
  });
  return { server, url, credentials };
}

describeInBrowser("the demo's app platform", () => {
  it("shows the Warehouse's page, whose tool the assistant uses, for as long as it is installed", LONG, async () => {
    const demo = await openDemo();
    const { page, press, findFilters } = await openBrowser(demo.url);
    await press('Install Warehouse');
    const bins = page.frameLocator('turnpike-app iframe');
    await bins.getByText('Stoneware mug').waitFor();
    await findFilters();
    expect(await bins.locator('[aria-current=true]').innerText()).toMatch(/filters/i);
    expect(await accessibilityViolations(page)).toEqual([]);
    await press('Uninstall Warehouse');
    await page.locator('turnpike-app iframe').waitFor({ state: 'detached' });
  });

  it('takes an app from its developer, through consent and the assistant, to the marketplace', LONG, async () => {
    const demo = await openDemo();
    const depot = await startDepot(demo.url);

    const developer = await openBrowser(demo.url);
    for (const name of ['Open as developer', 'Continue', 'New app']) await developer.press(name);
    await developer.fill('Name', 'Depot');
    await developer.press('Create app');
    depot.credentials.secret = await developer.seen(/^sk_/).innerText();
    depot.credentials.client_id = await developer.seen(/^app_/).innerText();
    await developer.press('Done');
    await developer.follow('Development');
    await developer.fill('MCP URL', depot.server.url);
    await developer.fill('App URL', depot.url);
    await developer.press('Save');
    await developer.press('Run check');
    await developer.seen('depot__list_bins').waitFor();
    await developer.follow('Production');
    await developer.fill('MCP URL', 'https://depot.apps.example/mcp');
    await developer.press('Save');
    await developer.seen('Saved').waitFor();
    await developer.follow('Access');
    await developer.fill('Redirect URIs', `${depot.url}/callback`);
    await developer.press('Save');
    await developer.press('Submit for review');
    await developer.press('Submit for review', developer.page.getByRole('dialog'));
    await developer.seen('In review').waitFor();

    const owner = await openBrowser(`${depot.url}/install`);
    await owner.press('Sign in to Ember Coffee as owner');
    await owner.seen('This is a test installation.').waitFor();
    await owner.press('Install');
    await owner.seen('Installed in ember').waitFor();
    await owner.page.goto(demo.url);
    const framed = owner.page.frameLocator('iframe');
    await framed.getByText('Depot is ready').waitFor();
    await owner.findFilters();
    expect([depot.server.calls.length, await framed.locator('p').innerText()]).toEqual([1, 'Marked FILTER']);
    await framed.locator('p').evaluate(() => location.assign('/install'));
    await owner.press('Sign in to Ember Coffee as staff', framed);
    await framed.getByText('Installed in ember').waitFor();

    const operator = await openBrowser(demo.url);
    await operator.follow('Open as operator');
    await operator.fill('Host key', readFileSync(join(demo.cwd, '.turnpike-demo/host-api-key'), 'utf8').trim());
    await operator.press('Sign in');
    await operator.follow('Apps');
    await operator.follow('Depot');
    await operator.press('Publish');
    await operator.press('Publish', operator.page.getByRole('dialog'));
    const statusOfApp = async () => (await demo.host('GET', `/api/v1/apps/${depot.credentials.client_id}`)).body.status;
    await expect.poll(statusOfApp, { timeout: 10_000 }).toBe('published');
  });
});
