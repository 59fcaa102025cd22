import { describe, expect, it } from 'vitest';
import { cutPageText } from '../../../src/protocol/page-cut.ts';
import { startPlatform } from '../../support/apps.ts';
import { listen } from '../../support/oauth.ts';
import { obey } from '../../support/shop.ts';

const PAGE_URL = 'http://127.0.0.1:9/page?tab=1';
const tool = (name, more = {}) => ({ name, description: 'Does it.', inputSchema: { type: 'object' }, ...more });
const markBin = tool('mark-bin');
const readView = tool('read_view', { annotations: { readOnlyHint: true } });
const many = (prefix, length) => Array.from({ length }, (_, index) => tool(`${prefix}${index}`));
const MARK = 'warehouse__mark_bin {}';

/** Warehouse is installed, and `open` is the part of a request which says that its page is open. */
async function withPage({ app: appOptions = {}, ...options } = {}) {
  const platform = await startPlatform(options);
  const { client, visitor, model } = platform;
  const app = await platform.addApp('Warehouse', appOptions);
  const moveTo = (app_url) => client.apps.update(app.client_id, { development: { mcp_url: app.server.url, app_url } });
  await moveTo(PAGE_URL);

  async function openFor(who = visitor, tools = [markBin, readView]) {
    const [{ installation_id, url }] = (await who.request('GET', '/sveda/apps')).body.apps;
    return { appPages: [{ installationId: installation_id, url, tools }] };
  }
  const open = await openFor();
  const result = ({ toolCallId }, output) => ({
    messages: [{ role: 'tool', parts: [{ type: 'tool-result', toolCallId, output }] }],
  });
  /** Takes a call through its card and to its result. */
  async function use(prompt, { decision = 'approve', output = 'marked' as unknown, chatId = 'chat' } = {}) {
    const [card] = (await visitor.say(prompt, { ...open, chatId })).cards;
    await visitor.decide(card, decision, { ...open, chatId });
    return visitor.turn({ ...result(card, output), ...open, chatId });
  }
  const stored = async () =>
    (await visitor.history()).messages.flatMap(({ parts }) => parts).filter(({ type }) => type === 'tool-result');
  const offered = () => model.requests.at(-1).tools.filter((name) => name.includes('__'));
  return { ...platform, app, moveTo, open, openFor, result, use, stored, offered };
}

describe("a tool of an app's page", () => {
  it('asks, is handed over once after approval, and is on record as the app’s', async () => {
    const { visitor, open, result, model, client, app } = await withPage();
    const { cards } = await visitor.say(`${MARK}\nwarehouse__read_view {}`, open);
    const source = { kind: 'app', name: 'Warehouse' };
    expect(cards).toMatchObject(Array(2).fill({ reason: 'app_tool', target: 'backend', source }));
    expect(cards.map(({ appPage }) => appPage)).toEqual([undefined, undefined]);

    await visitor.decide(cards[1], 'deny', open);
    const appPage = { installationId: open.appPages[0].installationId, tool: 'mark-bin' };
    expect((await visitor.decide(cards[0], 'approve', open)).calls).toMatchObject([{ target: 'frontend', appPage }]);
    expect((await visitor.decide(cards[0], 'approve', open)).calls).toEqual([]);
    expect((await visitor.turn({ ...result(cards[0], 'marked A1'), ...open })).text).toBe('Done.');
    expect(JSON.stringify(model.requests.at(-1).results)).toMatch(/<untrusted-.*marked A1/);
    const { data } = await client.tenant('default').audit();
    expect(data.find(({ tool }) => tool === 'warehouse__mark_bin')).toMatchObject({
      outcome: 'ok',
      decision: 'approve',
      source,
    });
    expect(app.server.calls).toEqual([]);
  });

  it('takes no result before it was handed over, not even with the decision', async () => {
    const { visitor, open, result, stored } = await withPage();
    const [card] = (await visitor.say(MARK, open)).cards;
    await visitor.turn({ ...result(card, 'early'), ...open });
    await visitor.decide(card, 'approve', { ...result(card, 'early'), ...open });
    expect(await stored()).toEqual([]);
    await visitor.turn({ ...result(card, 'first'), ...open });
    await visitor.turn({ ...result(card, 'second'), ...open });
    expect(await stored()).toMatchObject([{ status: 'ok', output: 'first' }]);
  });

  it('cannot say that a call it was given was rejected, and its result has the limit of an app', async () => {
    const { use, stored } = await withPage({ limits: { apps: { resultChars: 20 } } });
    await use(MARK, { output: { denied: true } });
    await use(MARK, { output: 'x'.repeat(50) });
    expect(await stored()).toMatchObject([
      { status: 'ok' },
      { output: expect.stringMatching(/^x{20}\n.*50 characters/) },
    ]);
  });

  it('has an unknown outcome if no result comes, and asks from then on in spite of a grant', async () => {
    const { visitor, open, stored } = await withPage();
    await visitor.decide((await visitor.say(MARK, open)).cards[0], 'always_allow', open);
    expect((await visitor.say(MARK, open)).cards).toMatchObject([{ reason: 'unknown_outcome' }]);
    expect(await stored()).toMatchObject([{ status: 'unknown' }]);
  });

  it('keeps a grant only for the same definition at the same address', async () => {
    const { visitor, open, openFor, use, moveTo } = await withPage();
    await use(MARK, { decision: 'always_allow' });
    const reasonWith = async (page, chatId) => (await visitor.say(MARK, { ...page, chatId })).calls[0].reason;
    expect((await visitor.say(MARK, { ...open, chatId: 'a' })).calls).toMatchObject([{ target: 'frontend' }]);
    expect(await reasonWith(await openFor(visitor, [{ ...markBin, description: 'Other.' }]), 'b')).toBe('tool_changed');
    await moveTo('http://127.0.0.1:9/elsewhere');
    expect(await reasonWith(await openFor(), 'c')).toBe('tool_changed');
  });

  it('is not run if its page has closed, or given way to a tool of the host’s page, while the card waited', async () => {
    const { visitor, open } = await withPage();
    for (const instead of [{}, { clientTools: [{ name: 'warehouse__mark_bin' }] }]) {
      const turn = await visitor.decide((await visitor.say(MARK, open)).cards[0], 'approve', instead);
      expect([turn.calls, turn.results]).toMatchObject([[], [{ status: 'not_run' }]]);
    }
  });

  it('stops at the brakes and at the operator’s rules', async () => {
    const rules = [
      { source: 'app:warehouse', tool: 'read_view', action: 'hide' },
      { source: 'page', action: 'run' },
    ];
    const { visitor, open, client, app, offered } = await withPage({ rules });
    const [card] = (await visitor.say(MARK, open)).cards;
    expect(offered()).not.toContain('warehouse__read_view');
    await client.tenant('default').update({ writes_paused: true });
    const paused = await visitor.decide(card, 'approve', open);
    expect([paused.calls, paused.results]).toMatchObject([[], [{ status: 'not_run' }]]);
    await client.apps.update(app.client_id, { status: 'suspended' });
    await visitor.say('Hello', open);
    expect(offered()).toEqual([]);
  });

  it("is one party with the app's server under the cross-app rule", async () => {
    const rules = [{ source: 'host', action: 'run' }];
    const { visitor, open, use, allowAlways } = await withPage({ rules });
    await allowAlways('warehouse__reorder');
    await use('warehouse__read_view {}');
    expect((await visitor.say('warehouse__reorder {}', open)).results).toMatchObject([{ status: 'ok' }]);

    await use('warehouse__read_view {}', { chatId: 'other' });
    const { cards } = await visitor.say('refund_order {"order":1}', { ...open, chatId: 'other' });
    expect(cards).toMatchObject([{ reason: 'cross_app_write' }]);
  });

  it("works while the app's server is down", async () => {
    const { client, app, use } = await withPage();
    const down = await listen((_request, response) => response.writeHead(503).end());
    await client.apps.update(app.client_id, { development: { mcp_url: down, app_url: PAGE_URL } });
    expect((await use(MARK)).text).toBe('Done.');
  });

  it('is never offered without a screen, whatever has been granted', async () => {
    const { turnpike, use, offered } = await withPage();
    await use('warehouse__read_view {}', { decision: 'always_allow' });
    const tasks = '/api/v1/tenants/default/tasks';
    const fields = { visitor_id: 'visitor', prompt: 'Hello', cron: '0 8 * * *', timezone: 'UTC' };
    const runs = `${tasks}/${(await turnpike.host('POST', tasks, fields)).body.id}/runs`;
    const { id } = (await turnpike.host('POST', runs)).body;
    await expect
      .poll(async () => (await turnpike.host('GET', `${runs}/${id}`)).body.status, { timeout: 10_000 })
      .toBe('completed');
    expect(offered()).toEqual(['warehouse__check_stock']);
  });
});

describe("the list of an app's page", () => {
  it('counts only for an installed app, at its present address, for the visitor who opened it', async () => {
    const { turnpike, visitor, open, moveTo, app, offered } = await withPage();
    const isDropped = async (who) => {
      const { notices } = await who.say('Hello', open);
      return notices.some(({ code }) => code === 'client_tool_dropped') && !offered().includes('warehouse__mark_bin');
    };
    expect(await isDropped(visitor)).toBe(false);
    await app.install('other');
    expect(await isDropped(await turnpike.visitor({ tenant_id: 'other' }))).toBe(true);
    expect(await isDropped(await turnpike.visitor({ visitor_id: 'colleague' }))).toBe(true);
    await moveTo('http://127.0.0.1:9/page?tab=2');
    expect(await isDropped(visitor)).toBe(true);
    await moveTo(PAGE_URL);
    await app.uninstall();
    expect(await isDropped(visitor)).toBe(true);
  });

  it("cannot be passed off as the host's page", async () => {
    const { visitor, offered } = await withPage();
    const clientTools = [{ name: 'warehouse__mark_bin' }, { name: 'warehouse..read_view' }, { name: 'my__tool' }];
    const { notices, results } = await visitor.say(MARK, { clientTools });
    expect([notices.length, results[0].status]).toEqual([2, 'not_run']);
    expect(offered()).toEqual(['my__tool', 'warehouse__check_stock', 'warehouse__reorder']);
  });

  it("leaves a name to the server, and does not share that tool's grant", async () => {
    const respond = (request) =>
      request.lastUserText.startsWith('Page')
        ? { calls: [{ name: 'warehouse__reorder-page', input: {} }] }
        : obey(request);
    const { visitor, openFor, allowAlways, app } = await withPage({ respond });
    await allowAlways('warehouse__reorder');
    const open = await openFor(visitor, [tool('reorder')]);
    expect((await visitor.say('warehouse__reorder {}', open)).results).toMatchObject([{ status: 'ok' }]);
    const [card] = (await visitor.say('Page', open)).cards;
    expect((await visitor.decide(card, 'approve', open)).calls).toMatchObject([{ appPage: { tool: 'reorder' } }]);
    await expect.poll(app.findings).toMatchObject([{ reason: 'page_name_taken' }]);
  });

  it('loses a bad tool alone, and its developer gets one finding for each reason', async () => {
    const { visitor, openFor, app, offered } = await withPage();
    const bad = ['a', 'b', 'c'].map((name) => tool(name, { inputSchema: { type: 'object', title: 'x'.repeat(9000) } }));
    await visitor.say('Hello', await openFor(visitor, [null, 7, ...bad, readView]));
    expect(offered()).toEqual(['warehouse__check_stock', 'warehouse__reorder', 'warehouse__read_view']);
    await expect
      .poll(async () => (await app.findings()).map(({ reason }) => reason).sort())
      .toEqual(['page_name_invalid', 'page_schema_too_large']);
  });

  it.each([
    ['fits', 'x'.repeat(16_000), []],
    ['is too long', 'x'.repeat(16_001), ['page_result_cut']],
    ['the browser has cut', cutPageText('x'.repeat(20_000), 16_000), ['page_result_cut']],
    ['is a cut error', { success: false, error: cutPageText('x'.repeat(20_000), 16_000) }, ['page_result_cut']],
    ['never came', { success: false, outcome: 'unknown', error: 'Too late.' }, ['page_call_lost']],
  ])('tells its developer what became of a result that %s', async (_, output, reasons) => {
    const { use, app, visitor, openFor } = await withPage();
    await use(MARK, { output });
    // Findings are written in order, so this one marks the end.
    await visitor.say('Hello', await openFor(visitor, [null]));
    await expect
      .poll(async () => (await app.findings()).map(({ reason }) => reason).sort())
      .toEqual([...reasons, 'page_name_invalid', 'page_name_rewritten'].sort());
  });

  it("shares the app's 32 tools with its server, and the app's part of the tenant's 48", async () => {
    const { visitor, openFor, addApp, offered } = await withPage({ app: { tools: many('server', 20) } });
    const open = await openFor(visitor, many('page', 20));
    await visitor.say('Hello', open);
    expect(offered()).toHaveLength(32);
    await addApp('Other', { tools: many('other', 32) });
    await visitor.say('Hello', open);
    expect(['warehouse__', 'other__'].map((app) => offered().filter((name) => name.startsWith(app)).length)).toEqual([
      24, 24,
    ]);
  });
});
