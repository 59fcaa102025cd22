import { describe, expect, it } from 'vitest';
import { startPlatform } from '../../support/apps.ts';

describe('a task made in chat', () => {
  it('asks first, runs on its schedule with nobody there, and leaves its result in the inbox', async () => {
    const { visitor, addApp } = await startPlatform({ chatTasks: true, limits: { tasks: { minIntervalMs: 1000 } } });
    const app = await addApp('Warehouse');
    const task = { prompt: 'warehouse__check_stock {}', cron: '*/2 * * * * *', timezone: 'europe/berlin' };
    const [card] = (await visitor.say(`create_scheduled_task ${JSON.stringify(task)}`)).cards;
    expect(card.choices).toEqual(['approve', 'deny']);
    expect(card.details[0]).toMatch(/^Next runs \(Europe\/Berlin\): \w+day/);
    await visitor.decide(card);

    const inbox = async () => (await visitor.request('GET', '/sveda/inbox')).body.data;
    await expect.poll(inbox).not.toEqual([]);
    expect((await inbox())[0]).toMatchObject({
      status: 'completed',
      text: 'Done.',
      whole: true,
      unread: true,
      withheld: [
        { tool: 'refund_order', reason: 'needs_approval' },
        { tool: 'warehouse__reorder', reason: 'needs_approval' },
      ],
    });
    expect(app.server.calls[0].name).toBe('check_stock');
  });
});
