import { describe, expect, it } from 'vitest';
import { startTasks, tasksOf } from './support.ts';

const TASKS = '/api/v1/tenants/default/tasks';
const DAILY = { prompt: 'Hi', cron: '0 8 * * *', timezone: 'Europe/Berlin' };
const asking = (task) => `create_scheduled_task ${JSON.stringify(task)}`;

describe("the host's tasks", () => {
  it('are edited field by field, paused, resumed and deleted', async () => {
    const { tasks, create, visitor } = await startTasks();
    const task = await create('Hi', { cron: ' 0  8 * * MON-fri\n', timezone: 'AMERICA/new_york', tools: ['a'] });
    expect(task).toMatchObject({ cron: '0 8 * * MON-fri', timezone: 'America/New_York', paused: false });
    const { next_run_at } = task;
    expect(await tasks.update(task.id, { prompt: 'Ho' })).toMatchObject({ prompt: 'Ho', tools: ['a'], next_run_at });
    expect((await tasks.update(task.id, { timezone: 'asia/kolkata' })).next_run_at).toMatch(/T02:30:00/);

    expect(await tasks.update(task.id, { paused: true })).toMatchObject({ paused: true, next_run_at: null });
    expect((await visitor.request('PATCH', `/sveda/tasks/${task.id}`, { paused: false })).status).toBe(403);
    expect((await tasks.update(task.id, { cron: '@daily' })).next_run_at).toBeNull();
    expect((await tasks.update(task.id, { paused: false })).next_run_at).toMatch(/T18:30:00/);
    await tasks.delete(task.id);
    await expect(tasks.runNow(task.id)).rejects.toMatchObject({ status: 404 });
  });

  it('are refused with a 422 that names the cause', async () => {
    const { turnpike, create } = await startTasks({ tasks: { perVisitor: 2, perTenant: 3 } });
    const task = await create('Hi');
    for (const [fields, cause] of [
      [{ cron: 'every day' }, /^cron: .*cannot be read.*such as/],
      [{ cron: '' }, /^cron: /],
      [{ cron: '61 8 * * *' }, /^cron: .*61/],
      [{ cron: '0 8 * *' }, /^cron: /],
      [{ cron: '2030-01-01T08:00:00' }, /not a cron expression/],
      [{ cron: '0 0 30 2 *' }, /no time in the future/],
      [{ cron: '* * * * *' }, /60 s apart, and the minimum is 300 s/],
      [{ cron: '* 8 * * * *' }, / 1 s apart/],
      [{ cron: '0,58 0,23 1,31 * *' }, /120 s apart/],
      [{ timezone: 'Berlin' }, /timezone: "Berlin" is not an IANA time zone/],
      [{ timezone: '' }, /timezone/],
      [{ prompt: ' ' }, /prompt/],
      [{ colour: 'red' }, /colour/],
    ]) {
      const made = await turnpike.host('POST', TASKS, { ...DAILY, visitor_id: 'visitor', ...fields });
      const edited = await turnpike.host('PATCH', `${TASKS}/${task.id}`, fields);
      for (const reply of [made, edited]) {
        expect
          .soft(reply, JSON.stringify(fields))
          .toMatchObject({ status: 422, body: { message: expect.stringMatching(cause) } });
      }
    }
    await create('Second');
    await expect(create('Third')).rejects.toMatchObject({
      status: 422,
      message: expect.stringContaining('user has 2 tasks'),
    });
    const made = await Promise.allSettled(['b', 'c', 'd'].map((visitor_id) => create('Hi', { visitor_id })));
    const full = { status: 422, message: expect.stringContaining('account has 3 tasks') };
    expect(made.flatMap(({ reason }) => reason ?? [])).toMatchObject([full, full]);
  });

  it('keep any text of a prompt', async () => {
    const { runOnce } = await startTasks();
    expect(await runOnce('a\0b \ud83d 🙂')).toMatchObject({ status: 'completed', prompt: 'a\0b \ud83d 🙂' });
  });

  it('are hidden, with their runs, from other tenants and visitors', async () => {
    const { turnpike, runOnce, inbox, visitor } = await startTasks({ chatTasks: true });
    const { id, task_id } = await runOnce('A secret');
    const task = `/api/v1/tenants/other/tasks/${task_id}`;
    const gets = ['', '/runs', `/runs/${id}`, `/runs/${id}/transcript`].map((path) => ['GET', task + path]);
    for (const request of [...gets, ['PATCH', task, { paused: true }], ['DELETE', task], ['POST', `${task}/runs`]]) {
      expect((await turnpike.host(...request)).status, request.join(' ')).toBe(404);
    }
    expect((await tasksOf(turnpike, 'visitor', 'other').tasks.list()).data).toEqual([]);

    for (const who of [{ tenant_id: 'other' }, { visitor_id: 'colleague', role: 'owner' }]) {
      const other = await turnpike.visitor(who);
      expect(await inbox(other)).toMatchObject({ data: [], unread: 0 });
      expect((await other.request('GET', '/sveda/tasks')).body.data).toEqual([]);
      expect((await other.request('PATCH', `/sveda/tasks/${task_id}`, { paused: true })).status).toBe(404);
      expect((await other.request('DELETE', `/sveda/tasks/${task_id}`)).status).toBe(404);
      expect(await other.history(id)).toBeUndefined();
      await other.request('POST', '/sveda/inbox/read', { ids: [id] });
      expect((await other.say('list_scheduled_tasks {}')).raw).not.toContain('secret');
      expect((await other.say(`cancel_scheduled_task {"id":"${task_id}"}`)).cards).toEqual([]);
    }
    expect((await inbox()).unread).toBe(1);
    await visitor.request('POST', '/sveda/inbox/read', { ids: [id] });
    expect(await inbox()).toMatchObject({ data: [{ id, unread: false }], unread: 0 });
  });
});

describe('tasks in chat', () => {
  it('always ask, whatever the rules say, and cannot be granted or name tools', async () => {
    const rules = [{ source: 'builtin', tool: '*', action: 'run' }];
    const { visitor, tasks } = await startTasks({ chatTasks: true, rules });
    const [card] = (await visitor.say(asking(DAILY))).cards;
    expect(card.details.join(' ')).toMatch(/at 08:00.*own tools only for 60 minutes.*30 days/);
    for (const decision of ['always_allow', 'approve_for_chat']) {
      expect((await visitor.decide(card, decision)).status).toBe(403);
    }
    for (const wrong of [
      { tools: ['refund_order'] },
      { visitor_id: 'boss' },
      { cron: '* * * * *' },
      { timezone: 'x' },
    ]) {
      const { cards, results } = await visitor.say(asking({ ...DAILY, ...wrong }));
      expect(cards).toEqual([]);
      expect(results.at(-1).output.error).toContain(Object.keys(wrong)[0]);
    }
    expect((await tasks.list()).data).toEqual([]);
  });

  it('are listed and cancelled, but never from a run', async () => {
    const { visitor, tasks, run, model } = await startTasks({ chatTasks: true });
    await visitor.decide((await visitor.say(asking({ ...DAILY, prompt: asking(DAILY) }))).cards[0]);
    const [task] = (await visitor.say('list_scheduled_tasks {}')).results[0].output.tasks;
    expect((await run(task)).failed_calls).toMatchObject([{ tool: 'create_scheduled_task', status: 'not_run' }]);
    expect(model.requests.at(-1).tools).toEqual(['get_order']);

    const [card] = (await visitor.say(`cancel_scheduled_task {"id":"${task.id}"}`)).cards;
    expect(card.details).toEqual([`The task: ${task.prompt}`]);
    await visitor.decide(card);
    expect((await tasks.list()).data).toEqual([]);
  });
});
