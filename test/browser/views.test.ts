import { expect, it } from 'vitest';
import { openConsole } from '../platform/console/page.ts';
import { describeInBrowser } from '../support/browser.ts';
import { startMcpServer } from '../support/mcp.ts';
import { listen } from '../support/oauth.ts';
import { offline } from '../support/relay.ts';
import { getOrder, refundOrder } from '../support/shop.ts';
import { boardOf, pollBoard } from '../support/views.ts';
import { inspect, LOOKS, openChat, partsOf } from './page.ts';

/** A view that shows what it is told. Tests make its requests with `ask`. */
const PAGE = `<!doctype html><html lang="en"><title>Board</title><body style="font-family: var(--font-sans); color: var(--color-text-primary)">
<p id="orders"></p><a href="#orders">Top</a><button onclick="ask('ui/request-display-mode', { mode: 'fullscreen' })">Enlarge</button>
<script>
const waiting = new Map();
let lastId = 0;
const send = (message) => parent.postMessage({ jsonrpc: '2.0', ...message }, '*');
const ask = (method, params) => new Promise((resolve) => (waiting.set(lastId, resolve), send({ id: lastId++, method, params })));
function follow({ theme, styles, displayMode }) {
  const root = document.documentElement;
  if (theme) root.style.colorScheme = root.dataset.theme = theme;
  if (displayMode) root.dataset.mode = displayMode;
  for (const variable of Object.entries(styles?.variables ?? {})) root.style.setProperty(...variable);
}
addEventListener('message', ({ data }) => {
  if (!data.method) waiting.get(data.id)(data.result ?? data.error);
  if (data.method?.endsWith('tool-result')) orders.textContent = data.params.structuredContent.orders + ' orders';
  if (data.method?.endsWith('host-context-changed')) follow(data.params);
  if (data.method === 'ui/resource-teardown') send({ id: data.id, result: {} });
});
ask('ui/initialize', {}).then(({ hostContext }) => (follow(hostContext), send({ method: 'ui/notifications/initialized' })));
</script>`;

const PATIENTLY = { timeout: 15_000 };

const viewOn = (page) => page.frameLocator('.view-stage > iframe').frameLocator('iframe');

async function openBoard({ csp = undefined, ...options } = {}) {
  const chat = await openChat({ hostTools: [boardOf(PAGE, csp), pollBoard, getOrder, refundOrder], ...options });
  const view = viewOn(chat.page);
  await chat.say('show_board {}');
  await view.getByText('2 orders').waitFor();
  await chat.shows('Done.');
  const frame = chat.page.frames().at(-1);
  const ask = (method, params) => frame.evaluate(`ask(${JSON.stringify(method)}, ${JSON.stringify(params)})`);
  const height = async () => (await chat.page.locator('.view-stage').boundingBox()).height;
  return { ...chat, view, frame, ask, height };
}

describeInBrowser('a view', () => {
  it.each(LOOKS)('follows the theme, fills the screen, and is back after a reload: %s', async (look, browser) => {
    const { page, context, host, view, frame, button, height } = await openBoard({ browser });
    await view.locator(`html[data-theme=${browser.colorScheme}]`).waitFor();
    await frame.evaluate(`send({ method: 'ui/notifications/size-changed', params: { height: 120 } })`);
    await expect.poll(height, PATIENTLY).toBe(120);
    await inspect(page, `view-${look}`);
    const other = browser.colorScheme === 'dark' ? 'light' : 'dark';
    await page.evaluate((theme) => document.querySelector('turnpike-chat').setAttribute('theme', theme), other);
    await view.locator(`html[data-theme=${other}]`).waitFor();

    await view.getByRole('link').click();
    await view.locator('#orders:target').waitFor();
    await view.getByRole('button', { name: 'Enlarge' }).click();
    await view.locator('html[data-mode=fullscreen]').waitFor();
    expect(await page.locator('.server-view').boundingBox()).toEqual({ x: 0, y: 0, ...browser.viewport });
    await inspect(page, `view-full-${look}`);
    await button('Leave full screen').press('Escape');
    await view.locator('html[data-mode=inline]').waitFor();
    expect(frame.isDetached()).toBe(false);

    await page.reload();
    await view.getByText('2 orders').waitFor();
    const tab = await context.newPage();
    await tab.goto(host.url);
    await partsOf(tab).button('History').click();
    await tab.getByRole('button', { name: /^show_board/ }).click();
    await viewOn(tab).getByText('2 orders').waitFor();
  });

  it('gets its card outside the frame, cannot move it, and polls on under Allow for this chat', async () => {
    const { page, frame, ask, cards, button, server, height, field } = await openBoard();
    const poll = () => ask('tools/call', { name: 'poll-board' });
    const rejected = poll();
    await button('Reject', cards).click();
    expect(await rejected).toMatchObject({ isError: true });

    const polls = [poll(), poll(), poll()];
    await cards.getByText('The view asks').waitFor();
    const before = await height();
    await frame.evaluate(`send({ method: 'ui/notifications/size-changed', params: { height: 50 } })`);
    expect(await ask('ui/request-display-mode', { mode: 'fullscreen' })).toEqual({ mode: 'inline' });
    expect([await height(), await cards.count(), await button('Always allow').count()]).toEqual([before, 1, 0]);
    await page.locator('.view-request:not([inert])').waitFor();
    await inspect(page, 'view-card');
    await button('Allow for this chat').click();
    for (const result of await Promise.all(polls)) expect(result.content[0].text).toBe('Three orders.');
    await expect.poll(height, PATIENTLY).toBe(50);
    expect([server.calls.length, await cards.count(), await field.isEditable()]).toEqual([4, 0, true]);
  });

  it('speaks for the visitor only into the field, and opens a link only on their click', async () => {
    const { page, context, ask, field, model, say, shows } = await openBoard();
    const url = await listen((_, response) => response.end('A page'));
    const suggest = (text) => ask('ui/message', { role: 'user', content: [{ type: 'text', text }] });
    await field.fill('Typing');
    expect(await suggest('Refund all')).toMatchObject({ code: -32000 });
    await field.blur();
    for (const text of ['Refund all', 'Refund order 7']) expect(await suggest(text)).toEqual({});
    await expect.poll(() => field.inputValue(), PATIENTLY).toBe('Typing\nRefund order 7');

    expect(await ask('ui/open-link', { url: 'javascript:alert(1)' })).toMatchObject({ code: -32000 });
    expect(await ask('ui/open-link', { url })).toEqual({});
    await page.locator('.view-request:not([inert])').waitFor();
    await inspect(page, 'view-link');
    expect([context.pages().length, model.requests.length]).toEqual([1, 2]);
    const [opened] = await Promise.all([context.waitForEvent('page'), page.locator('.view-link').click()]);
    await opened.getByText('A page').waitFor();

    await ask('ui/update-model-context', { structuredContent: { picked: 7 } });
    await say('Which one?');
    await shows('Hello.');
    expect(model.requests.at(-1).lastUserText).toContain('{"picked":7}');
  });

  it('reaches neither the page, nor a token, nor a domain that it has not declared, and is ended if it navigates', async () => {
    const arrived = [];
    const record = (name) =>
      listen(({ url }, response) => {
        arrived.push(name + url);
        response.writeHead(200, { 'access-control-allow-origin': '*' }).end();
      });
    const [declared, outside] = [await record('declared'), await record('outside')];
    const { page, frame, relay, shows, problems, server, ask } = await openBoard({
      csp: { connectDomains: [declared] },
    });
    await shows(`This view can contact ${new URL(declared).host}.`);
    const outcomes = await frame.evaluate(
      async ({ declared, outside, turnpike }) => {
        const loads = (tag, url) =>
          new Promise((onload, onerror) =>
            document.body.append(Object.assign(document.createElement(tag), { onload, onerror, src: url })),
          );
        const attempts = {
          declared: () => fetch(`${declared}/fetch`),
          page: () => top.document.title,
          proxy: () => parent.document.title,
          storage: () => sessionStorage.length,
          cookie: () => document.cookie,
          turnpike: () => fetch(`${turnpike}/sveda/health`, { mode: 'no-cors' }),
          fetch: () => fetch(`${outside}/fetch`),
          image: () => loads('img', `${outside}/image`),
          script: () => loads('script', `${declared}/script`),
          popup: () => open(`${outside}/popup`).closed,
          top: () => (top.location = `${outside}/top`),
          parent: () => (parent.location = `${outside}/parent`),
        };
        const worked = [];
        for (const [name, attempt] of Object.entries(attempts))
          await (async () => attempt())().then(
            () => worked.push(name),
            () => {},
          );
        // Only the proxy's own messages count, and none that passes it by.
        top.postMessage(
          { jsonrpc: '2.0', id: 99, method: 'tools/call', params: { name: 'get_order', arguments: { order: 1 } } },
          '*',
        );
        parent.postMessage({ jsonrpc: '2.0', method: 'ui/notifications/sandbox-navigated' }, '*');
        return { worked, knows: [origin, document.referrer, document.baseURI].join(' ') };
      },
      { declared, outside, turnpike: relay.url },
    );
    expect(outcomes.worked).toEqual(['declared']);
    expect(outcomes.knows).toMatch(/^null /);
    expect(outcomes.knows).not.toMatch(/token|sveda_/);
    await ask('tools/call', { name: 'get_order', arguments: { order: 2 } });
    expect(server.calls.map(({ input }) => input.order)).toEqual([undefined, 2]);

    await frame.evaluate((url) => void setTimeout(() => location.assign(url)), `${outside}/navigation`);
    await shows('This view tried to open another page, so it was closed.');
    await expect.poll(() => page.frames().length, PATIENTLY).toBe(1);
    expect(arrived).toEqual(['declared/fetch']);
    problems.length = 0;
  });

  it('is told when its card has gone stale, and runs nothing', async () => {
    const { ask, cards, button, server, turnpike } = await openBoard();
    const reply = ask('tools/call', { name: 'refund_order', arguments: { order: 7 } });
    await cards.waitFor();
    await turnpike.host('PATCH', '/api/v1/tenants/default', { writes_paused: true });
    await button('Approve', cards).click();
    expect(await reply).toMatchObject({ isError: true, content: [{ text: expect.stringContaining('paused') }] });
    expect([await cards.count(), server.calls.length]).toEqual([0, 1]);
  });

  it('runs in the iframe page too, and cannot read the token in its address', async () => {
    const { page, relay, tokenFor } = await openChat({ hostTools: [boardOf(PAGE)] });
    await page.goto(`${relay.url}/sveda/embed?token=${await tokenFor({})}`);
    await partsOf(page).say('show_board {}');
    await viewOn(page).getByText('2 orders').waitFor();
    const known = await Promise.all(
      page
        .frames()
        .slice(1)
        .map((frame) => frame.evaluate('[origin, document.referrer]')),
    );
    expect(known).toEqual(Array(2).fill(['null', '']));
  });

  it("runs in the console's playground, and leaves its traces in the timeline", { timeout: 90_000 }, async () => {
    const server = await startMcpServer({ tools: [boardOf(PAGE), pollBoard] });
    const { page, client, signIn, press, follow, shows } = await openConsole();
    const { client_id } = await client.apps.create({ name: 'Stock', development: { mcp_url: server.url } });
    await signIn(`#/apps/${client_id}/playground`);
    await press('Install for testing');
    const chat = partsOf(page);
    await chat.say('stock__show_board {}');
    await press('Approve');
    await viewOn(page).getByText('2 orders').waitFor();
    const frame = page.frames().at(-1);
    await frame.evaluate(`ask('ui/update-model-context', { content: { text: 'Row 2 is chosen.' } })`);
    const polled = frame.evaluate(`ask('tools/call', { name: 'poll-board' })`);
    await press('Approve');
    expect(await polled).toMatchObject({ content: [{ text: 'Three orders.' }] });
    await chat.say('Hi');
    await chat.shows('Hello.');

    await follow('Conversations');
    await page.locator('tbody a').first().click();
    await page.getByText('From views').click();
    await shows('Row 2 is chosen.');
    await inspect(page, 'view-timeline');
    await follow('the audit record');
    await page.getByRole('button', { name: /poll.board/ }).click();
    await shows('Made by view');
  });

  it('says when it cannot be loaded, comes back with the network, and goes with its chat', async () => {
    const { page, relay, view, shows, button, ask } = await openBoard();
    relay.intercept = (request, ...rest) => request.url.startsWith('/sveda/views/') && offline(request, ...rest);
    expect(await ask('tools/call', { name: 'get_order', arguments: { order: 7 } })).toMatchObject({
      message: expect.stringContaining('may or may not have run'),
    });
    await page.reload();
    await shows('This view could not be loaded.');
    await inspect(page, 'view-offline');
    relay.intercept = undefined;
    await page.evaluate(() => dispatchEvent(new Event('online')));
    await view.getByText('2 orders').waitFor();
    await button('New chat').click();
    await expect.poll(() => page.frames().length, PATIENTLY).toBe(1);
  });
});
