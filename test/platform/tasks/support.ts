import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { createHostClient } from '../../../src/sdk/host/index.ts';
import { startPlatform } from '../../support/apps.ts';
import { HOST_KEY } from '../../support/turnpike.ts';

/** Due in half a year, so that only the test starts it, even if it moves the clock on by weeks. */
const farOff = () => `0 0 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *`;

/** One visitor's tasks, as the host works with them. */
export function tasksOf({ url }, visitor_id = 'visitor', tenant_id = 'default') {
  const client = createHostClient({ url, hostKey: HOST_KEY });
  const tenant = client.tenant(tenant_id);
  const { tasks } = tenant;
  const create = (prompt, more = {}) => tasks.create({ visitor_id, prompt, cron: farOff(), timezone: 'UTC', ...more });
  const reread = ({ task_id, id }) => tasks.getRun(task_id, id);
  /** Waits until a run has ended or is parked. */
  async function ended(started) {
    await expect.poll(async () => (await reread(started)).status, { timeout: 20_000 }).not.toMatch(/queued|running/);
    return reread(started);
  }
  const run = async (task) => ended(await tasks.runNow(task.id));
  return {
    client,
    tenant,
    tasks,
    create,
    reread,
    ended,
    run,
    runOnce: async (prompt, more?) => run(await create(prompt, more)),
    /** Oldest first. */
    runsOf: async (task) => (await tasks.runs(task.id, { limit: 500 })).data.reverse(),
  };
}

/** A model that makes each line `tool {json}` of the message a step of its own. */
export function stepByStep({ lastUserText, results }) {
  const [, name, input] = [...lastUserText.matchAll(/^(\w+) (\{.*\})$/gm)][results.length] ?? [];
  return name ? { calls: [{ name, input: JSON.parse(input) }] } : 'Done.';
}

export async function startTasks({ tasks = {}, limits = {}, ...options } = {}) {
  const platform = await startPlatform({
    respond: stepByStep,
    ...options,
    limits: { ...limits, tasks: { retryMs: 1, ...tasks } },
  });
  const inbox = async (visitor = platform.visitor) => (await visitor.request('GET', '/sveda/inbox')).body;
  return { ...platform, ...tasksOf(platform.turnpike), inbox };
}

/** A route of the host's that takes only signed requests. `answer` returns a status, or JSON to send. */
export async function startHostRoute(answer = (_event, _index): unknown => 204) {
  const { verify } = createHostClient({ url: 'http://127.0.0.1', hostKey: HOST_KEY });
  const received = [];
  const server = createServer(async (request, response) => {
    const { headers } = request;
    const raw = await text(request);
    const event = { ...verify(raw, headers), raw, headers };
    const reply = await answer(event, received.push(event) - 1);
    if (typeof reply === 'number') response.writeHead(reply).end();
    else response.end(JSON.stringify(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/turnpike`, received };
}
