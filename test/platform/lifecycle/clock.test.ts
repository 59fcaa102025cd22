import { describe, expect, it } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../../src/util/time.ts';
import { stopClock } from '../../support/apps.ts';
import { runSql } from '../../support/database.ts';
import { startShop } from '../../support/shop.ts';
import { startHostRoute, startTasks } from '../tasks/support.ts';

const WEEK_MS = 7 * DAY_MS;
const MINUTE_MS = 60_000;

describe('after the clock has gone back', () => {
  it('a task keeps its schedule, and runs for no time twice', async () => {
    const pass = stopClock();
    const { create, tasks, runsOf } = await startTasks();
    const task = await create('Hi', { cron: '*/5 * * * *' });
    const firstDue = Date.parse(task.next_run_at);
    pass(WEEK_MS);
    await expect.poll(() => runsOf(task)).toMatchObject([{ status: 'completed', due_at: task.next_run_at }]);
    pass(-WEEK_MS);
    await expect.poll(async () => Date.parse((await tasks.get(task.id)).next_run_at)).toBe(firstDue + 5 * MINUTE_MS);
  });

  it('no lease, webhook, key or brake from the future stands in the way, even across a restart', async () => {
    const pass = stopClock();
    const route = await startHostRoute((_event, index) => (index === 0 ? 500 : 204));
    const { turnpike, tenant, runOnce } = await startTasks({ hostWebhookUrl: route.url });
    const rotate = () => turnpike.host('POST', '/api/v1/keys/rotate', {});
    pass(WEEK_MS);
    await (await turnpike.visitor()).say('Hi');
    await runOnce('Hi');
    await expect.poll(() => route.received).toHaveLength(1);
    await rotate();
    pass(2 * HOUR_MS);
    // This deletes the first key, so every key that is left begins to sign in the future.
    expect((await rotate()).status).toBe(200);
    await tenant.revokeVisitor('visitor');
    await turnpike.close();
    await runSql(turnpike.dataDir, `update chats set holder = 'killed', held_until = ${Date.now() + 15_000}`);

    pass(-WEEK_MS - 2 * HOUR_MS);
    await turnpike.restart();
    pass(MINUTE_MS);
    expect((await (await turnpike.visitor()).say('Hi')).text).toBe('Done.');
    expect(await runSql(turnpike.dataDir, 'select * from signals')).toEqual([]);
    await expect.poll(() => route.received).toHaveLength(2);
    pass(65 * MINUTE_MS);
    const { body } = await turnpike.host('GET', '/api/v1/keys');
    expect(body.data.map(({ status }) => status)).toEqual(['retiring', 'signing']);
  });

  it('a visitor is limited for a minute at most', async () => {
    const pass = stopClock();
    const { visitor } = await startShop({ limits: { visitorRequestsPerMinute: 2 } });
    const status = async () => (await visitor.request('GET', '/sveda/chat-histories')).status;
    expect([await status(), await status(), await status()]).toEqual([200, 200, 429]);
    pass(-HOUR_MS);
    expect([await status(), await status(), await status()]).toEqual([200, 200, 429]);
    pass(MINUTE_MS);
    expect(await status()).toBe(200);
  });
});
