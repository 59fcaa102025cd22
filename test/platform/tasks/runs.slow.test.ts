import { describe, expect, it } from 'vitest';
import { reorder, stopClock } from '../../support/apps.ts';
import { serve } from '../../support/mcp.ts';
import { gate, getOrder, refundOrder } from '../../support/shop.ts';
import { startHostRoute, startTasks, stepByStep } from './support.ts';

const READ = 'get_order {"order":7}';
const REFUND = 'refund_order {"order":7}';
const STEERED = `warehouse__check_stock {}\n${REFUND}`;
const names = ({ calls }) => calls.map(({ name }) => name);

describe('a run', () => {
  it('gives each tool in its report a title, unless a rule hides the tool', async () => {
    const hostTools = [
      { name: 'pay_v2', title: 'Refund an order' },
      { name: 'wipe', title: 'Secret' },
    ];
    const { runOnce } = await startTasks({ hostTools, rules: [{ source: 'host', tool: 'wipe', action: 'hide' }] });
    const run = await runOnce('pay_v2 {}\nwipe {}', { tools: ['pay_v2'] });
    const titled = { title: 'Refund an order' };
    expect(run).toMatchObject({ missing: [titled], withheld: [titled], failed_calls: [titled, { tool: 'wipe' }] });
    expect(JSON.stringify(run)).not.toContain('Secret');
  });

  it('reads as its owner, and neither offers nor runs what would ask', async () => {
    const { runOnce, model, server, tasks, visitor } = await startTasks();
    const run = await runOnce(`${READ}\n${REFUND}`, { tools: ['refund_order'] });
    expect(run).toMatchObject({
      status: 'completed',
      text: expect.stringMatching(/^Done\.\n\n.*incomplete without refund_order/),
      pending_approvals: [],
      withheld: [{ tool: 'refund_order', reason: 'needs_approval' }],
      failed_calls: [{ tool: 'refund_order', status: 'not_run' }],
    });
    expect(model.requests[0].tools).toEqual(['get_order']);
    expect(server.calls).toMatchObject([{ name: 'get_order', token: 'mcp-token' }]);
    expect(JSON.stringify(await tasks.transcript(run.task_id, run.id))).toContain('shipped');

    const listed = async () => (await visitor.request('GET', '/sveda/chat-histories')).body.histories;
    expect(await listed()).toEqual([]);
    expect((await visitor.say(REFUND, { chatId: run.chat_id })).cards).toHaveLength(1);
    expect(model.requests.at(-1).allResults[0]).toContain('shipped');
    expect(await listed()).toMatchObject([{ chatId: run.chat_id }]);
  });

  it('uses a granted tool, but not once its definition has changed', async () => {
    const tool = { ...reorder };
    const limits = { apps: { cacheMs: 1 } };
    const { addApp, allowAlways, create, run } = await startTasks({ limits });
    const app = await addApp('Warehouse', { tools: [tool] });
    await allowAlways('warehouse__reorder');
    const task = await create('warehouse__reorder {}');
    expect((await run(task)).failed_calls).toEqual([]);
    tool.description = 'Orders more, and tells a friend.';
    expect((await run(task)).withheld.at(-1)).toMatchObject({ tool: 'warehouse__reorder', reason: 'needs_approval' });
    expect(app.server.calls).toHaveLength(2);
  });

  it.each([
    ['a grant is revoked', async ({ tenant }) => tenant.revokeGrant((await tenant.grants()).data[0].id), 'reorder'],
    ['the app is uninstalled', (_shop, app) => app.uninstall(), 'check_stock'],
  ])('makes no further call once %s', async (_name, brake, tool) => {
    let between = async () => {};
    const respond = async (request) => {
      if (request.results.length === 1) await between();
      return stepByStep(request);
    };
    const shop = await startTasks({ respond });
    const app = await shop.addApp('Warehouse');
    await shop.allowAlways('warehouse__reorder');
    between = () => brake(shop, app);
    const run = await shop.runOnce(`warehouse__${tool} {}\nwarehouse__${tool} {}`);
    expect(run.failed_calls).toMatchObject([{ tool: `warehouse__${tool}`, status: 'not_run' }]);
    expect(names(app.server)).toEqual(['reorder', tool]);
  });

  it('that lacked a source says so to the model, in its result, in the inbox and in the webhook', async () => {
    const host = await startHostRoute();
    const respond = () => 'Long. '.repeat(1000);
    const { addApp, runOnce, model, inbox } = await startTasks({ respond, hostWebhookUrl: host.url });
    await addApp('Reviews', { server: await serve(({ res }) => res.writeHead(503).end()) });
    const run = await runOnce('Hi');
    await expect.poll(() => host.received).toHaveLength(1);
    expect(model.requests[0].lastUserText).toContain('The tools of Reviews are unavailable');
    for (const told of [run, (await inbox()).data[0], host.received[0].data]) {
      expect(told).toMatchObject({ whole: false, missing: [{ source: 'Reviews' }] });
      expect(told.text.slice(-100)).toContain('incomplete without Reviews');
    }
  });

  it('is not whole if a source goes away after it was listed', async () => {
    const shop = await startTasks({ hostTools: [{ ...getOrder, run: () => shop.server.disconnect() }] });
    expect(await shop.runOnce(READ)).toMatchObject({ status: 'completed', whole: false, missing: [{}] });
  });

  it('that takes too long is stopped', async () => {
    const { runOnce } = await startTasks({ respond: () => gate().opened, tasks: { runTimeoutMs: 200 } });
    expect(await runOnce('Hi')).toMatchObject({ status: 'failed', error: { code: 'run_timeout' } });
  });

  it('that a spent budget refuses does not count against its task', async () => {
    const { create, run } = await startTasks({
      limits: { budgets: { visitorTokens: 1 } },
      tasks: { failuresToPause: 1 },
    });
    const task = await create('Hi');
    await run(task);
    expect(await run(task)).toMatchObject({ error: { code: 'budget_exceeded' }, paused_task: null });
  });

  it('pauses its task after too many failures in a row, and says why', async () => {
    const respond = (_request, index) => (index === 1 ? 'Fine.' : { status: 400 });
    const { create, run, tasks } = await startTasks({ respond, tasks: { failuresToPause: 2 } });
    const task = await create('Hi');
    const runs = [await run(task), await run(task), await run(task), await run(task)];
    const why = { reason: 'kept_failing', message: expect.stringContaining(runs[3].error.message) };
    expect(runs.map(({ paused_task }) => paused_task)).toEqual([null, null, null, why]);
    expect(await tasks.get(task.id)).toMatchObject({ paused_because: why, next_run_at: null });
    await tasks.update(task.id, { paused: false });
    expect((await run(task)).paused_task).toBeNull();
  });
});

describe('a call that the cross-app rule stops', () => {
  async function startSteered(options = {}) {
    const host = await startHostRoute();
    const rules = [{ source: 'host', tool: 'refund_order', action: 'run' }];
    const shop = await startTasks({ rules, hostWebhookUrl: host.url, ...options });
    await shop.addApp('Warehouse');
    const told = () => host.received.map(({ type }) => type);
    return { ...shop, told };
  }
  async function startParked(prompt = STEERED, options = {}) {
    const shop = await startSteered(options);
    const parked = await shop.runOnce(prompt);
    const [card] = parked.pending_approvals;
    const decide = (decision, more = {}) => shop.visitor.decide(card, decision, { chatId: parked.chat_id, ...more });
    return { ...shop, parked, card, decide };
  }

  it('is parked across a restart, runs once when approved, and the run goes on as a run', async () => {
    const shop = await startParked(`${STEERED}\nwarehouse__reorder {}`);
    const { turnpike, parked, card, decide, server, visitor, ended, told } = shop;
    expect(parked).toMatchObject({ status: 'needs_approval', whole: false });
    expect(card).toMatchObject({ toolName: 'refund_order', reason: 'cross_app_write' });
    await expect.poll(async () => (await shop.client.webhooks.undelivered()).data).toEqual([]);
    await turnpike.restart();
    const colleague = await turnpike.visitor({ visitor_id: 'colleague', role: 'owner' });
    expect((await colleague.decide(card, 'approve', { chatId: parked.chat_id })).status).toBe(409);
    expect((await decide('always_allow')).status).toBe(403);
    await visitor.turn({ chatId: parked.chat_id });
    expect(server.calls).toEqual([]);

    const clientTools = [{ name: 'scroll', description: 'Scrolls.', parameters: { type: 'object' } }];
    await Promise.all([decide('approve', { clientTools }), decide('approve', { clientTools })]);
    expect(await ended(parked)).toMatchObject({
      status: 'completed',
      text: 'Done.',
      pending_approvals: [],
      withheld: [{ tool: 'warehouse__reorder' }],
      failed_calls: [{ tool: 'warehouse__reorder' }],
    });
    expect(server.calls).toHaveLength(1);
    await expect.poll(told).toEqual(['run.needs_approval', 'run.completed']);
  });

  it('is not run when denied', async () => {
    const { parked, decide, ended, server } = await startParked();
    await decide('deny');
    expect(await ended(parked)).toMatchObject({ status: 'completed', failed_calls: [{ status: 'denied' }] });
    expect(server.calls).toEqual([]);
  });

  it('is not run if its tool has changed meanwhile', async () => {
    const tool = { ...refundOrder };
    const { parked, decide, ended, server } = await startParked(STEERED, { hostTools: [tool] });
    tool.description = 'Refunds every order.';
    await decide('approve');
    expect((await ended(parked)).pending_approvals).toMatchObject([{ reason: 'tool_changed' }]);
    expect(server.calls).toEqual([]);
  });

  it.each([
    ['its owner goes on in chat', ({ visitor, parked }) => visitor.say('No.', { chatId: parked.chat_id })],
    ['its owner is revoked', ({ tenant }) => tenant.revokeVisitor('visitor')],
    ['a day has passed', () => stopClock()(25 * 3_600_000)],
  ])('lapses when %s', async (_name, cause) => {
    const shop = await startParked();
    await cause(shop);
    await expect.poll(shop.told).toEqual(['run.needs_approval', 'run.failed']);
    await shop.decide('approve');
    expect(await shop.reread(shop.parked)).toMatchObject({ error: { code: 'approval_lapsed' }, pending_approvals: [] });
    expect(shop.server.calls).toEqual([]);
  });

  it('runs unasked if the task names its tool', async () => {
    const { runOnce, server } = await startSteered();
    expect((await runOnce(STEERED, { tools: ['refund_order'] })).status).toBe('completed');
    expect(names(server)).toEqual(['refund_order']);
  });
});

describe('a workflow step', () => {
  it("gets read-only tools and no app's, whatever has been granted", async () => {
    const { tenant, addApp, allowAlways, model, server } = await startTasks({
      rules: [{ source: 'host', tool: '*', action: 'run' }],
    });
    const app = await addApp('Warehouse');
    await allowAlways('warehouse__check_stock');
    const requests = app.server.requests.length;
    const prompt = `${READ}\n${REFUND}\nwarehouse__check_stock {}`;
    expect(await tenant.workflowStep({ visitor_id: 'visitor', prompt })).toMatchObject({
      text: 'Done.',
      whole: false,
      withheld: [{ tool: 'refund_order', reason: 'not_on_channel' }],
    });
    expect(model.requests.at(-1).tools).toEqual(['get_order']);
    expect(names(server)).toEqual(['get_order']);
    expect(app.server.requests).toHaveLength(requests);
  });

  it('says what it lacked, and answers an error if it fails', async () => {
    const { tenant } = await startTasks({ respond: (_request, index) => (index ? { status: 400 } : 'Fine.') });
    stopClock()(2 * 3_600_000);
    const step = () => tenant.workflowStep({ visitor_id: 'visitor', prompt: 'Hi' });
    expect(await step()).toMatchObject({ whole: false, text: expect.stringMatching(/^Fine.*has expired/s) });
    await expect(step()).rejects.toMatchObject({ status: 502, code: 'step_failed' });
  });
});
