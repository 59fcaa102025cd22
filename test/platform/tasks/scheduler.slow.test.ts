import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { stopClock } from '../../support/apps.ts';
import { POSTGRES_URL } from '../../support/database.ts';
import { startMcpServer } from '../../support/mcp.ts';
import { startModel } from '../../support/model.ts';
import { gate, getOrder, refundOrder } from '../../support/shop.ts';
import { spawnTurnpike, startTurnpike, temporaryFolder } from '../../support/turnpike.ts';
import { startHostRoute, startTasks, stepByStep, tasksOf } from './support.ts';

const EVERY_SECOND = { cron: '* * * * * *' };
const statuses = (runs) => runs.map(({ status }) => status);

/** Stops the clock at a time, and returns the way to move it to another. */
function clockAt(start) {
  const pass = stopClock();
  const moveTo = (time) => pass(Date.parse(time) - Date.now());
  moveTo(start);
  return moveTo;
}

describe('a schedule', () => {
  it.each([
    ['skips', '2027-03-27T12:00Z', ['2027-03-28T01:00', '2027-03-29T00:30', '2027-03-30T00:30']],
    ['repeats', '2027-10-30T12:00Z', ['2027-10-31T00:30', '2027-11-01T01:30', '2027-11-02T01:30']],
  ])('runs once on the day that %s its time', async (_name, start, dueTimes) => {
    const moveTo = clockAt(start);
    const { create, tasks, runsOf } = await startTasks();
    const task = await create('Hi', { cron: '30 2 * * *', timezone: 'Europe/Berlin' });
    const next = async () => (await tasks.get(task.id)).next_run_at.slice(0, 16);
    expect(await next()).toBe(dueTimes[0]);
    for (const day of [0, 1]) {
      moveTo(`${dueTimes[day]}Z`);
      await expect.poll(async () => (await runsOf(task))[day]?.status).toBe('completed');
      expect(await next()).toBe(dueTimes[day + 1]);
    }
    expect(await runsOf(task)).toHaveLength(2);
  });

  it('makes one run after downtime, of the latest version', async () => {
    const moveTo = clockAt('2030-01-01T00:00Z');
    const { create, tasks, runsOf, turnpike, model } = await startTasks();
    const task = await create('First', { cron: '0 3 * * *' });
    for (const hour of [4, 5, 6]) await tasks.update(task.id, { prompt: `At ${hour}`, cron: `0 ${hour} * * *` });
    await turnpike.close();
    moveTo('2030-01-09T12:00Z');
    await turnpike.restart();
    await expect.poll(async () => statuses(await runsOf(task))).toEqual(['completed']);
    expect((await runsOf(task))[0]).toMatchObject({ prompt: 'At 6', due_at: expect.stringContaining('01-01T06:00') });
    expect((await tasks.get(task.id)).next_run_at).toContain('2030-01-10T06:00');
    expect(model.requests).toHaveLength(1);
  });

  it('never overlaps a task with itself, and keeps one run waiting', async () => {
    const { open, opened } = gate();
    const { create, tasks, runsOf, model, ended } = await startTasks({
      respond: () => opened,
      tasks: { minIntervalMs: 1000 },
    });
    const task = await create('Hi', EVERY_SECOND);
    await expect.poll(async () => statuses(await runsOf(task))).toEqual(['running', 'queued']);
    const waiting = await tasks.runNow(task.id);
    const { next_run_at } = await tasks.get(task.id);
    await expect.poll(async () => (await tasks.get(task.id)).next_run_at).not.toBe(next_run_at);
    expect(await runsOf(task)).toMatchObject([{ prompt: 'Hi' }, { id: waiting.id, status: 'queued' }]);
    expect(model.requests).toHaveLength(1);
    open('Done.');
    expect((await ended(waiting)).status).toBe('completed');
  });

  it.each([
    ['drops a waiting run that only fell due', ['due'], 1],
    ['keeps one that fell due and was then asked for by hand', ['due', 'hand'], 2],
    ['keeps one that was asked for by hand and then fell due', ['hand', 'due'], 2],
  ])('when paused, %s', async (_name, causes, runs) => {
    const moveTo = clockAt('2030-01-01T00:00Z');
    const { open, opened } = gate();
    const { create, tasks, runsOf, model } = await startTasks({ respond: () => opened });
    const task = await create('Hi', { cron: '1 0 * * *' });
    moveTo('2030-01-01T00:00:59Z');
    await tasks.runNow(task.id);
    await expect.poll(() => model.requests).toHaveLength(1);
    for (const cause of causes) {
      if (cause === 'hand') await tasks.runNow(task.id);
      else {
        moveTo('2030-01-01T00:01Z');
        await expect.poll(async () => (await tasks.get(task.id)).next_run_at).toContain('2030-01-02');
      }
    }
    expect(statuses(await runsOf(task))).toEqual(['running', 'queued']);
    await tasks.update(task.id, { paused: true });
    open('Done.');
    await expect.poll(async () => statuses(await runsOf(task))).toEqual(Array(runs).fill('completed'));
  });

  it("lets a tenant's run pass another's backlog", async () => {
    // A place in the queue is a time, so a slow machine would put the small tenant further back.
    stopClock();
    const { open, opened } = gate();
    const { turnpike, create, tasks, model, ended } = await startTasks({ respond: () => opened, tasks: { runs: 1 } });
    const started = [];
    for (let index = 0; index < 40; index++) started.push(await tasks.runNow((await create('Big')).id));
    const small = tasksOf(turnpike, 'visitor', 'small');
    await small.tasks.runNow((await small.create('Small')).id);
    open('Done.');
    await ended(started.at(-1));
    const place = model.requests.findIndex(({ lastUserText }) => lastUserText.includes('Small'));
    expect(place).toBeGreaterThan(0);
    expect(place).toBeLessThan(25);
  });

  it('leaves places for others when one tenant hangs', async () => {
    const respond = ({ lastUserText }) => (lastUserText.includes('Hang') ? gate().opened : 'Done.');
    const { turnpike, create, tasks } = await startTasks({ respond, tasks: { runs: 3, runsPerTenant: 2 } });
    for (let index = 0; index < 4; index++) await tasks.runNow((await create('Hang')).id);
    expect((await tasksOf(turnpike, 'visitor', 'other').runOnce('Hi')).status).toBe('completed');
  });

  it('starts a run again that a restart interrupted', async () => {
    const respond = (_request, index) => (index ? 'Done.' : gate().opened);
    const { turnpike, create, tasks, model, ended } = await startTasks({ respond });
    const run = await tasks.runNow((await create('Hi')).id);
    await expect.poll(() => model.requests).toHaveLength(1);
    await turnpike.restart();
    expect(await ended(run)).toMatchObject({ status: 'completed', text: 'Done.' });
    expect((await tasks.transcript(run.task_id, run.id)).messages).toHaveLength(2);
  });
});

describe('processes on one database', () => {
  async function serveShop({ tools = [getOrder], leaseMs = 1500, env = {} }) {
    const [model, server] = await Promise.all([startModel(stepByStep), startMcpServer({ tools })]);
    const folder = temporaryFolder();
    const rules = [{ source: 'host', tool: 'refund_order', action: 'run' }];
    const settings = { rules, limits: { leaseMs, tasks: { minIntervalMs: 1000 } } };
    writeFileSync(join(folder, 'turnpike.yaml'), JSON.stringify(settings));
    const another = () => spawnTurnpike({ ...model.env, ...env }, folder);
    const first = await another();
    await first.visitor({ server });
    const takeOver = () => startTurnpike({ ...settings, models: [model.setting], dataDir: first.dataDir });
    return { server, first, another, takeOver };
  }

  it.runIf(POSTGRES_URL)('make one run, one call and one webhook for each due time', async () => {
    const host = await startHostRoute();
    const env = { TURNPIKE_HOST_WEBHOOK_URL: host.url };
    const { server, first, another } = await serveShop({ leaseMs: 15_000, env });
    const [one, two] = [tasksOf(first), tasksOf(await another())];
    const made = [];
    for (let order = 0; order < 10; order++) made.push(await one.create(`get_order {"order":${order}}`, EVERY_SECOND));
    await expect.poll(() => server.calls.length, { timeout: 20_000 }).toBeGreaterThan(30);
    for (const { id } of made) await two.tasks.update(id, { paused: true });

    const allRuns = async () => (await Promise.all(made.map(two.runsOf))).flat();
    await expect.poll(async () => new Set(statuses(await allRuns()))).toEqual(new Set(['completed']));
    const runs = await allRuns();
    expect(new Set(runs.map(({ task_id, due_at }) => task_id + due_at)).size).toBe(runs.length);
    expect(server.calls).toHaveLength(runs.length);
    await expect.poll(() => host.received.map(({ data }) => data.id).sort()).toEqual(runs.map(({ id }) => id).sort());
  });

  it('take over from one that was killed: a read is made again, and a write never', async () => {
    const { open, opened } = gate();
    const { server, first, takeOver } = await serveShop({
      tools: [getOrder, refundOrder].map((tool) => ({ ...tool, run: () => opened })),
    });
    const { create, tasks } = tasksOf(first);
    const reading = await tasks.runNow((await create('get_order {"order":7}')).id);
    const writing = await tasks.runNow((await create('refund_order {"order":7}')).id);
    await expect.poll(() => server.calls).toHaveLength(2);
    await first.kill('SIGKILL');
    open();

    const after = tasksOf(await takeOver());
    expect((await after.ended(reading)).status).toBe('completed');
    expect(await after.ended(writing)).toMatchObject({ status: 'failed', error: { code: 'run_interrupted' } });
    expect(JSON.stringify(await after.tasks.transcript(writing.task_id, writing.id))).toContain('may have happened');
    expect(server.calls.map(({ name }) => name).sort()).toEqual(['get_order', 'get_order', 'refund_order']);
  });
});
