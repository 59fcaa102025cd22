import { describe, expect, it } from 'vitest';
import { stopClock } from '../../support/apps.ts';
import { startHostRoute, startTasks, tasksOf } from './support.ts';

const READ = 'get_order {"order":7}';
const HOUR_MS = 3_600_000;
const policies = { nothing: { mcp: { allow: [] } } };
const roleSeenBy = ({ server }) => JSON.parse(Buffer.from(server.calls.at(-1).token.split('.')[1], 'base64url')).role;

describe('with the authority callback', () => {
  async function startAsking(answer, options = {}) {
    const host = await startHostRoute(answer);
    return { ...(await startTasks({ hostAuthorityUrl: host.url, policies, ...options })), asked: host.received };
  }

  it('each run has the present role, policy and token, however old the mint', async () => {
    let now = { role: 'staff' };
    const shop = await startAsking((_event, index) => ({
      active: true,
      ...now,
      host_mcp_url: shop.server.url,
      host_mcp_token: `fresh-${index}`,
    }));
    const app = await shop.addApp('Warehouse');
    const task = await shop.create(`${READ}\nwarehouse__check_stock {}`);
    stopClock()(40 * 24 * HOUR_MS);
    const run = await shop.run(task);
    expect(run.whole).toBe(true);
    const who = { tenant_id: 'default', visitor_id: 'visitor', task_id: task.id, run_id: run.id };
    expect(shop.asked).toMatchObject([{ type: 'visitor.authority', channel: 'scheduled', ...who }]);
    expect(roleSeenBy(app)).toBe('staff');

    await shop.tenant.workflowStep({ visitor_id: 'visitor', prompt: READ });
    now = { policy: 'nothing' };
    await shop.run(task);
    expect(shop.server.calls.map(({ token }) => token)).toEqual(['fresh-0', 'fresh-1']);
    expect(app.server.calls).toHaveLength(1);
  });

  it('a visitor who has left runs nothing, and all their tasks pause', async () => {
    const { create, runOnce, tasks, tenant, model } = await startAsking(() => ({ active: false }));
    await create('Another');
    expect(await runOnce(READ)).toMatchObject({ status: 'failed', paused_task: { reason: 'visitor_left' } });
    expect((await tasks.list()).data.map(({ paused }) => paused)).toEqual([true, true]);
    await expect(tenant.workflowStep({ visitor_id: 'visitor', prompt: READ })).rejects.toMatchObject({ status: 403 });
    expect(model.requests).toEqual([]);
  });

  it('an answer that cannot be used is asked for again, vouches for nobody and pauses nothing', async () => {
    const answers = [500, {}, { active: true, role: 'admin' }, 302, { active: true }];
    const shop = await startAsking((_event, index) => answers[index], { tasks: { failuresToPause: 1 } });
    const task = await shop.create(READ);
    expect(await shop.run(task)).toMatchObject({
      status: 'failed',
      paused_task: null,
      error: { code: 'authority_unavailable', message: expect.stringContaining('role') },
    });
    expect(shop.model.requests).toEqual([]);
    expect((await shop.run(task)).status).toBe('completed');
  });

  it("a later attempt does not erase what the owner has said in the run's chat", async () => {
    const shop = await startAsking(async ({ run_id }) => {
      for (const text of ['One', 'Two']) await shop.visitor.say(text, { chatId: run_id });
      return { active: true };
    });
    const run = await shop.runOnce(READ);
    expect(run).toMatchObject({ status: 'failed', error: { code: 'run_interrupted' } });
    expect((await shop.visitor.history(run.id)).messages).toHaveLength(4);
  });
});

describe('without the authority callback', () => {
  it('a run has the role, policy and grants of the latest mint, or is staff', async () => {
    const { turnpike, addApp, runOnce, model, server } = await startTasks({ policies });
    const app = await addApp('Warehouse');
    await runOnce('warehouse__check_stock {}');
    expect(roleSeenBy(app)).toBe('owner');
    await tasksOf(turnpike, 'never minted').runOnce('warehouse__check_stock {}');
    expect(roleSeenBy(app)).toBe('staff');
    for (const narrowed of [{ policy: 'nothing' }, { grants: policies.nothing }]) {
      await turnpike.visitor({ server, ...narrowed });
      await runOnce(READ);
      expect(model.requests.at(-1).tools).toEqual([]);
    }
  });

  it("the host's tools end with the token, and the task pauses after 30 days", async () => {
    const { create, run, server, turnpike } = await startTasks({ hostName: 'Acme' });
    const task = await create(READ);
    const pass = stopClock();
    pass(2 * HOUR_MS);
    expect(await run(task)).toMatchObject({ status: 'completed', whole: false, missing: [{ source: 'Acme' }] });
    expect(server.requests).toEqual([]);
    await turnpike.visitor({ server });
    expect((await run(task)).whole).toBe(true);
    pass(31 * 24 * HOUR_MS);
    expect(await run(task)).toMatchObject({ status: 'failed', paused_task: { reason: 'no_recent_mint' } });
  });

  it('revoking a visitor pauses their tasks, and not even the host can run them', async () => {
    const { create, run, tenant, tasks, model } = await startTasks();
    const [task, other] = [await create(READ), await create(READ, { visitor_id: 'colleague' })];
    await tenant.revokeVisitor('visitor');
    expect((await tasks.get(task.id)).paused_because.reason).toBe('visitor_revoked');
    expect((await tasks.get(other.id)).paused).toBe(false);
    expect(await run(task)).toMatchObject({ error: { code: 'visitor_revoked' }, paused_task: null });
    expect(model.requests).toEqual([]);
  });
});
