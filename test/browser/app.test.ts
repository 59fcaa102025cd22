import { createRemoteJWKSet, jwtVerify } from 'jose';
import { build } from 'vite';
import { expect, it, onTestFinished, vi } from 'vitest';
import { appPage } from '../platform/app-pages/app-page.ts';
import { startPlatform } from '../support/apps.ts';
import { describeInBrowser, openPage } from '../support/browser.ts';
import { listen } from '../support/oauth.ts';
import { partsOf } from './page.ts';

const TOOLS = `[
  { name: 'mark.bin', execute: ({ bin }) => 'marked ' + bin },
  { name: 'fail', execute() { throw new Error('No such bin.'); } },
  { name: 'hang', execute: () => new Promise(() => {}) },
  { name: 'flood', execute: () => 'x'.repeat(9e6) },
]`;
const CHAT = '<turnpike-chat mode="inline" session="/session" style="height:600px"></turnpike-chat>';

/** A host's page, Turnpike and an app's page, each on an origin of its own. `host.visitor` is who is signed in. */
async function openApp({ markup = `<turnpike-app app="warehouse"></turnpike-app>${CHAT}`, ...options } = {}) {
  const html = (response, text) => response.setHeader('content-type', 'text/html').end(text);
  const host = { visitor: { visitor_id: 'ada', role: 'owner' } as object | undefined };
  const hostUrl = await listen(async ({ url }, response) => {
    if (url === '/session') {
      return host.visitor
        ? response.end(JSON.stringify({ token: (await turnpike.visitor(host.visitor)).token }))
        : response.writeHead(401).end();
    }
    const scripts = ['app', 'chat'].map((name) => `<script src="${turnpike.url}/turnpike-${name}.js"></script>`);
    response.setHeader('content-security-policy', "require-trusted-types-for 'script'; style-src-elem 'none'");
    html(response, `<!doctype html><title>Shop</title>${markup}${scripts.join('')}`);
  });
  const [appUrl, strangerUrl] = await Promise.all(
    [1, 2].map(() => listen((_, response) => html(response, appPage(TOOLS)))),
  );
  const platform = await startPlatform({ corsOrigins: [hostUrl], ...options });
  const { turnpike, client, model } = platform;
  const app = await client.apps.create({ name: 'Warehouse', development: { app_url: appUrl } });
  for (const tenant of ['default', 'north']) await client.tenant(tenant).install(app.client_id, { env: 'development' });

  const { page, problems } = await openPage({ viewport: { width: 600, height: 1050 } });
  onTestFinished(() => expect(problems).toEqual([]));
  await page.addInitScript(() => {
    window.told = [];
    for (const type of ['app-tools', 'app-error', 'app-launch', 'tool-result']) {
      addEventListener(`turnpike-${type}`, ({ detail }) => told.push({ type, ...detail }));
    }
  });
  await page.goto(hostUrl);
  const chat = partsOf(page);
  const frame = () => page.frames().findLast((one) => one.url().startsWith(appUrl));
  /** Waits until there are `count` of them, and gives the last. */
  const nth = (where, list, type, count) =>
    vi.waitUntil(async () => (await where.evaluate(list)).filter((item) => item.type === type)[count - 1], 15_000);
  const told = (type, count = 1) => nth(page, 'told', type, count);
  const heard = (type, count = 1) => nth(frame(), 'heard', `salesive:${type}`, count);
  return {
    ...platform,
    ...chat,
    page,
    host,
    hostUrl,
    appUrl,
    strangerUrl,
    app,
    frame,
    told,
    heard,
    element: (change) => page.locator('turnpike-app').evaluate(change),
    post: (type, fields = {}, from = frame()) => from.evaluate(`post('${type}', ${JSON.stringify(fields)})`),
    calls: () => frame().evaluate(`heard.filter(({ type }) => type === 'salesive:mcp-call-tool')`),
    async approve(line) {
      await told('app-tools');
      await chat.say(line);
      await chat.button('Approve').click();
    },
    async offered() {
      const before = model.requests.length;
      await chat.say('Hello');
      await expect.poll(() => model.requests.length, { timeout: 10_000 }).toBe(before + 1);
      return model.requests.at(-1).tools;
    },
  };
}

describeInBrowser('<turnpike-app>', () => {
  it('frames the page in a sandbox, and gives it an approved call once and a rejected one never', async () => {
    const { page, say, button, shows, told, heard, calls, frame, hostUrl, approve, model } = await openApp();
    await told('app-tools');
    await heard('app-wake');
    expect(Object.fromEntries(new URL(frame().url()).searchParams)).toMatchObject({
      shop: 'default',
      user: 'ada',
      embedded: '1',
      host: hostUrl,
    });
    expect(await page.locator('iframe').getAttribute('sandbox')).toMatch(/^(?!.*top-navigation)allow-scripts/);

    await say('warehouse__mark_bin {"bin":"B2"}');
    await button('Reject').click();
    await shows('Done.');
    await approve('warehouse__mark_bin {"bin":"A1"}');
    expect(await told('tool-result', 2)).toMatchObject({ status: 'ok', output: 'marked A1' });
    await expect.poll(() => JSON.stringify(model.requests.at(-1).results)).toContain('marked A1');
    expect(await calls()).toMatchObject([{ tool: 'mark.bin', args: { bin: 'A1' } }]);
  });

  it('reports a throw as a failure, cuts a huge result, and gives up on silence', async () => {
    const { approve, told, button } = await openApp({ limits: { apps: { callTimeoutMs: 3000 } } });
    const outcomes = {
      fail: { status: 'failed', output: { error: 'No such bin.' } },
      flood: { status: 'ok', output: expect.stringMatching(/^x{15000,16000}\n\[Cut from 9000000 /) },
      hang: { status: 'unknown' },
    };
    for (const [index, [tool, outcome]] of Object.entries(outcomes).entries()) {
      await approve(`warehouse__${tool} {}`);
      expect(await told('tool-result', index + 1)).toMatchObject(outcome);
      await button('Send').waitFor();
    }
  });

  it.each(
    Object.entries({
      removed: ({ element }) => element((app) => app.remove()),
      closed: ({ element }) => element((app) => app.setAttribute('state', 'closed')),
      reloaded: ({ frame }) => frame().evaluate('location.reload()'),
      'sent to another site': ({ frame, strangerUrl }) => frame().evaluate(`location.assign('${strangerUrl}')`),
      'reloaded with the host': ({ page }) => page.reload(),
    }),
  )('gives an unknown outcome if the page is %s in mid-call', async (how, interrupt) => {
    const opened = await openApp();
    const { approve, heard, shows, client } = opened;
    await approve('warehouse__hang {}');
    await heard('mcp-call-tool');
    await interrupt(opened);
    await shows('Done.');
    expect((await client.tenant('default').audit()).data).toMatchObject([{ outcome: 'unknown' }]);
    if (opened.frame() && how.startsWith('reloaded')) expect(await opened.calls()).toEqual([]);
  });

  it('hears neither another frame of the same origin nor its own frame on another origin', async () => {
    const { page, approve, heard, post, told, frame, appUrl, strangerUrl, offered, button } = await openApp();
    await approve('warehouse__hang {}');
    const { callId } = await heard('mcp-call-tool');
    const own = frame();
    await page.evaluate(
      (src) =>
        new Promise((onload) => document.body.append(Object.assign(document.createElement('iframe'), { src, onload }))),
      appUrl,
    );
    await post('mcp-tool-result', { callId, result: 'forged' });
    await post('mcp-register-tools', { tools: [{ name: 'forged' }] });
    await post('mcp-tool-result', { callId, result: 'true' }, own);
    expect(await told('tool-result')).toMatchObject({ output: 'true' });
    await button('Send').waitFor();

    await own.evaluate(`location.assign('${strangerUrl}')`);
    await own.waitForURL(`${strangerUrl}/`);
    await own.evaluate(`addEventListener('message', ({ data }) => heard.push(data))`);
    await post('get-session-token', { requestId: 1 }, own);
    await post('mcp-register-tools', { tools: [{ name: 'forged' }] }, own);
    expect(await offered()).not.toContain('warehouse__forged');
    expect(await own.evaluate('heard')).toEqual([]);
  });

  it('takes each snapshot in place of the last, whatever it holds, and offers none while closed', async () => {
    const { frame, told, offered, element, heard } = await openApp();
    await told('app-tools');
    await frame().evaluate(() => {
      const cycle = { name: 'cycle' };
      cycle.inputSchema = cycle;
      const nested = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, {});
      const deep = { name: 'deep', inputSchema: nested(100, (inner) => ({ inner })) };
      const wide = { name: 'wide', inputSchema: nested(40, (inner) => [inner, inner]) };
      post('mcp-register-tools', {
        tools: [null, cycle, deep, wide, { name: 'big', description: 'x'.repeat(9e6) }, { name: 'good' }],
      });
    });
    expect((await told('app-tools', 2)).names).toEqual(['good']);
    await element((app) => Object.assign(app, { state: 'minimized' }));
    await heard('app-minimized');
    expect(await offered()).toEqual(['warehouse__good']);
    await element((app) => Object.assign(app, { state: 'closed' }));
    await heard('app-closed');
    expect(await offered()).toEqual([]);
  });

  it('gives the page a new token for each request, up to a limit, and closes it after an uninstall', async () => {
    const { post, told, heard, turnpike, app, client, element, page } = await openApp();
    await told('app-tools');
    for (let requestId = 0; requestId <= 20; requestId++) await post('get-session-token', { requestId });
    const replies = await Promise.all(Array.from({ length: 21 }, (_, index) => heard('session-token', index + 1)));
    expect(replies.filter(({ error }) => error)).toMatchObject([{ requestId: 20, error: 'rate_limited' }]);
    expect(new Set(replies.map(({ token }) => token)).size).toBe(21);
    const { token, expiresAt } = replies.find(({ requestId }) => requestId === 0);
    const keys = createRemoteJWKSet(new URL(`${turnpike.url}/api/v1/oauth/jwks`));
    const { payload } = await jwtVerify(token, keys, { audience: app.client_id });
    expect(payload).toMatchObject({ purpose: 'session', sub: 'ada', exp: Date.parse(expiresAt) / 1000 });

    await element((app) => app.reload());
    await told('app-tools', 2);
    await client.tenant('default').uninstall(app.client_id);
    await post('get-session-token', { requestId: 'late' });
    expect(await told('app-error')).toMatchObject({ code: 'not_installed' });
    await expect.poll(() => page.locator('iframe').count()).toBe(0);
  });

  it('refuses permissions and launches unless the host grants them', async () => {
    const { post, told, heard, element } = await openApp({
      markup: `<turnpike-app app="warehouse" state="closed"></turnpike-app>${CHAT}`,
    });
    const request = { permission: 'AUTO_LAUNCH', options: ['7days', 'once'] };
    await told('app-tools');
    await post('launch');
    await post('request-permission', request);
    expect(await heard('permission-response')).toMatchObject({ permission: 'AUTO_LAUNCH', granted: false });
    expect(await element((app) => app.state)).toBe('closed');

    await element((app) => Object.assign(app, { requestPermission: ({ options }) => options[0] }));
    await post('request-permission', request);
    const { granted, mode, expiresAt } = await heard('permission-response', 2);
    expect([granted, mode, Math.round((Date.parse(expiresAt) - Date.now()) / 86_400_000)]).toEqual([true, '7days', 7]);
    await post('get-permissions');
    expect((await heard('permissions-state')).permissions).toMatchObject({ AUTO_LAUNCH: { mode, expiresAt } });
    await post('launch');
    await heard('app-opened');
  });

  it("follows the chat's visitor to another shop, and goes when they sign out", async () => {
    const { page, host, told, frame, element } = await openApp();
    const farewells = [];
    page.on('console', (line) => /^salesive:(store|app-logout)/.test(line.text()) && farewells.push(line.text()));
    const watch = () =>
      frame().evaluate(`addEventListener('message', ({ data }) => console.log(data.type, data.shopId))`);
    await told('app-tools');
    await watch();
    await element((app) => Object.assign(app, { permissions: { AUTO_LAUNCH: { mode: 'once', expiresAt: null } } }));
    host.visitor = { visitor_id: 'ada', tenant_id: 'north' };
    await page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
    await told('app-tools', 2);
    expect([new URL(frame().url()).searchParams.get('shop'), await element((app) => app.permissions)]).toEqual([
      'north',
      {},
    ]);

    await watch();
    host.visitor = undefined;
    await page.locator('turnpike-chat').evaluate((chat) => chat.reset());
    await expect.poll(() => page.frames().length).toBe(1);
    expect(farewells).toEqual(['salesive:store-changed north', 'salesive:app-logout undefined']);
  });

  it("will not frame a page on the host's own origin", async () => {
    const { client, app, hostUrl, element, told, page } = await openApp();
    await told('app-tools');
    await client.apps.update(app.client_id, { development: { app_url: `${hostUrl}/app` } });
    await element((app) => app.reload());
    expect((await told('app-error')).message).toContain('another origin');
    await expect.poll(() => page.locator('iframe').count()).toBe(0);
  });

  it('works with turnpike/client alone', async () => {
    const { page, turnpike, told } = await openApp({ markup: '<turnpike-app app="warehouse"></turnpike-app>' });
    const lib = { entry: 'src/sdk/client/index.ts', formats: ['iife'], name: 'sdk' };
    const [{ output }] = await build({ configFile: false, logLevel: 'silent', build: { write: false, lib } });
    await page.evaluate(`${output[0].code}; {
      const getToken = () => fetch('/session').then((reply) => reply.json());
      document.querySelector('turnpike-app').client = window.client = sdk.createClient({ origin: '${turnpike.url}', getToken });
    }`);
    await told('app-tools');
    const result = await page.evaluate(async () => {
      const chat = window.client.chat();
      const call = () => chat.state.messages.flatMap(({ parts }) => parts).find(({ type }) => type === 'tool');
      await chat.send('warehouse__mark_bin {"bin":"A1"}');
      await chat.decide(call().toolCallId, 'approve');
      return call().result;
    });
    expect(result).toMatchObject({ status: 'ok', output: 'marked A1' });
  });
});
