import { deepStrictEqual, ok } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { findingTable } from '../lib/finding-due.js';
import { load } from '../lib/measure.js';
import { profileOf } from '../lib/profile.js';
import { figure, table } from '../lib/report.js';
import { SHOP_TOOLS, startTarget, withStage } from '../lib/stage.js';
import { startMcpServer } from '../mocks/mcp.js';
import { answerTo, questionAbout, startModel } from '../mocks/model.js';

export const title = 'A wave of scheduled tasks, one in each tenant';

const CHAT_PAUSE_MS = 25;
const STALL_MS = 30_000;
/** Only these are offered to a run. */
const READ_TOOLS = SHOP_TOOLS.filter(({ annotations }) => annotations?.readOnlyHint).length;

const ownerOf = (index) => `mcp-token-of-tenant-${index}`;
const tasksPath = (index) => `/api/v1/tenants/tenant-${index}/tasks`;
const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];

/** Calls `work` for each index below `count`, 32 at a time, and resolves to the results. */
async function forEachIndex(count, work) {
  const results = [];
  await load({ turn: () => results[results.push(work(results.length)) - 1] }, { turns: count });
  return Promise.all(results);
}

/** Every tenant gets a visitor and a task, all due at one moment soon after the last is made. */
async function schedule({ asHost }, shop, count) {
  const startedAt = Date.now();
  const visitor_id = 'owner';
  await forEachIndex(count, (index) =>
    asHost('POST', '/sveda/embed/token', {
      tenant_id: `tenant-${index}`,
      visitor_id,
      host_mcp_url: shop.url,
      host_mcp_token: ownerOf(index),
    }),
  );
  // Making a task takes under twice as long as a mint.
  const due = new Date(Math.ceil((Date.now() + 2.5 * (Date.now() - startedAt)) / 1000 + 3) * 1000);
  const cron = `${due.getUTCSeconds()} ${due.getUTCMinutes()} ${due.getUTCHours()} * * *`;
  const tasks = await forEachIndex(count, (index) =>
    asHost('POST', tasksPath(index), { visitor_id, cron, timezone: 'UTC', prompt: questionAbout('get_order', index) }),
  );
  ok(Date.now() < due, 'The tasks fell due before all were made. Is the machine busy?');
  return { tasks, dueAt: due.getTime() };
}

/** The milliseconds to the first text of one chat turn after another, for as long as `goesOn` holds. */
async function chatWhile(target, goesOn) {
  const samples = [];
  while (goesOn(samples)) {
    samples.push(await target.turn());
    await sleep(CHAT_PAUSE_MS);
  }
  return samples;
}

/** Checks that each task has one run, with its own answer. Resolves to when the last one ended. */
async function verifyRuns({ asHost }, tasks) {
  const ends = await forEachIndex(tasks.length, async (index) => {
    const read = async () => (await asHost('GET', `${tasksPath(index)}/${tasks[index].id}/runs`)).data;
    let runs = await read();
    for (; runs[0]?.status === 'running'; runs = await read()) await sleep(100);
    const answer = answerTo({ owner: ownerOf(index), id: index, offered: READ_TOOLS }).trim();
    deepStrictEqual(
      runs.map(({ whole, text }) => [whole, text]),
      [[true, answer]],
    );
    return Date.parse(runs[0].finished_at);
  });
  return percentile(ends, 1);
}

async function waveTable(keep, { name, count, quick, profile }) {
  const called = { count: 0, at: 0 };
  const shop = await keep(
    startMcpServer(SHOP_TOOLS, (token) => {
      if (token.includes('tenant')) Object.assign(called, { count: called.count + 1, at: Date.now() });
      return token;
    }),
  );
  const target = await keep(startTarget('turnpike', { model: await keep(startModel()), shop }, 10));
  await load(target, { turns: quick ? 400 : 1500 });
  const idle = await chatWhile(target, ({ length }) => length < (quick ? 100 : 500));

  const { tasks, dueAt } = await schedule(target, shop, count);
  await sleep(dueAt - Date.now());
  const before = await target.ask('usage');
  let busy;
  let halfway;
  async function wave() {
    const until = (calls) =>
      chatWhile(target, () => called.count < calls && Date.now() - Math.max(called.at, dueAt) < STALL_MS);
    const firstHalf = await until(count / 2);
    halfway = await target.ask('usage');
    busy = [...firstHalf, ...(await until(count))];
  }
  const profiled = profile ? await profileOf(target, name, wave) : ((await wave()) ?? '');
  const after = await target.ask('usage');
  const endedAt = await verifyRuns(target, tasks);
  deepStrictEqual(called.count, count, 'Each run calls its tool once.');

  const times = (share) => [percentile(idle, share), percentile(busy, share)];
  const firstText = (label, [alone, during]) => [
    `Chat’s ${label} ms to the first text: idle, during the wave`,
    `${figure(alone)}, ${figure(during)} (${figure(during / alone)} times)`,
  ];
  const rows = [
    ['Seconds from the due time to the end of the last run', figure((endedAt - dueAt) / 1000)],
    ['CPU ms per run, with the chat turns beside them', figure((after.cpuMs - before.cpuMs) / count)],
    ['MB before the wave, halfway and at its end', [before, halfway, after].map(({ mb }) => figure(mb)).join(', ')],
    ['Peak MB', figure(after.peakMb)],
    firstText('median', times(0.5)),
    firstText('p99', times(0.99)),
  ];
  return table([`${figure(count)} tasks, each run exactly once`, 'Result'], rows) + profiled;
}

export async function run({ name, quick, profile }) {
  const count = quick ? 2000 : 20_000;
  const wave = await withStage((keep) => waveTable(keep, { name, count, quick, profile }));
  return `${wave}\n\n${await findingTable(count)}`;
}
