import { describe, expect, it } from 'vitest';
import { stopClock } from '../../support/apps.ts';
import { startTasks } from './support.ts';

const YEAR = new Date().getUTCFullYear() + 1;
const once = (run_at, timezone = 'Europe/Berlin') => ({ cron: undefined, run_at, timezone });

describe('a task with run_at', () => {
  it.each([`${YEAR}-07-01T09:00`, `${YEAR}-07-01 09:00:00`, `${YEAR}-07-01T07:00:00Z`, `${YEAR}-07-01T03:00-04:00`])(
    'reads %s as nine in its time zone',
    async (written) => {
      const task = await (await startTasks()).create('Hi', once(written));
      expect([task.cron, Date.parse(task.run_at), task.next_run_at]).toEqual([
        null,
        Date.UTC(YEAR, 6, 1, 7),
        task.run_at,
      ]);
    },
  );

  it.each([
    [once('2020-01-01T09:00'), /in the past/],
    [once('2020-01-01T09:00Z'), /in the past/],
    [once(`${YEAR}-02-30T09:00`), /not a date with a time/],
    [once(`${YEAR}-07-01`), /not a date with a time/],
    [{ run_at: `${YEAR}-07-01T09:00` }, /not both/],
    [{ cron: undefined }, /cron.*run_at/],
  ])('refuses %j', async (schedule, message) => {
    await expect((await startTasks()).create('Hi', schedule)).rejects.toThrow(message);
  });

  it('is made in chat, runs once, and then leaves room for another', async () => {
    const advance = stopClock();
    const { visitor, tasks, runsOf, create } = await startTasks({ chatTasks: true, tasks: { perVisitor: 1 } });
    const input = { prompt: 'Remind me', run_at: new Date(Date.now() + 60_000).toISOString(), timezone: 'UTC' };
    const [card] = (await visitor.say(`create_scheduled_task ${JSON.stringify(input)}`)).cards;
    expect(card.details[0]).toMatch(/^It runs once \(UTC\): [^;]+$/);
    await visitor.decide(card);
    const [task] = (await tasks.list()).data;
    await expect(create('Another')).rejects.toMatchObject({ code: 'too_many_tasks' });

    advance(61_000);
    await expect.poll(() => runsOf(task)).toMatchObject([{ status: 'completed' }]);
    expect(await tasks.get(task.id)).toMatchObject({ next_run_at: null, paused: false });
    expect((await create('Another')).prompt).toBe('Another');
  });

  it('can become a task that repeats, and the other way round', async () => {
    const { create, tasks } = await startTasks();
    const { id } = await create('Hi', once(`${YEAR}-07-01T09:00`));
    expect(await tasks.update(id, { cron: '0 8 * * *' })).toMatchObject({ cron: '0 8 * * *', run_at: null });
    const task = await tasks.update(id, { run_at: `${YEAR}-08-01T09:00` });
    expect([task.cron, Date.parse(task.next_run_at)]).toEqual([null, Date.UTC(YEAR, 7, 1, 7)]);
  });
});
