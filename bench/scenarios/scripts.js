import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import { OWNER } from '../lib/deployment.js';
import { EVENT_STREAM, listen } from '../lib/http.js';
import { cpuMsPerTurn, warmUp } from '../lib/measure.js';
import { profileOf } from '../lib/profile.js';
import { median, ratios, spread, table } from '../lib/report.js';
import { rotation, startMocks, withStage } from '../lib/stage.js';
import { upload } from '../lib/upload.js';
import { watched } from '../lib/watched.js';
import { WIRES } from '../mocks/wires.js';
import { newChat, start } from '../targets/turnpike.js';

export const title = 'Scripts';

const ROWS = 50_000;
const CSV = [
  'order,month,customer,status,cents',
  ...Array.from({ length: ROWS }, (_, n) => `${n},${(n % 12) + 1},Customer ${n % 977},Paid,100`),
].join('\n');
const GROUPING = `const totals = {};
for (const { month, cents } of await loadRows('orders.csv')) totals[month] = (totals[month] ?? 0) + cents;
return Object.values(totals).reduce((sum, cents) => sum + cents)`;
const SHOWING = "show.table(await loadRows('orders.csv'))";
const writing = (count) =>
  `return (await Promise.all([...Array(${count}).keys()].map((id) => tools.delete_order({ id: String(id) })))).length`;

/** A model that makes the call that it was last given, and then says "Done.". */
async function startCaller() {
  const wire = WIRES.compatible;
  const server = await listen((_request, body, response) => {
    const { tools, result } = wire.read(body);
    const answer = [wire.delta('Done.', 0), ...wire.after()];
    const events = result || tools.length === 0 ? answer : wire.call('call_1', ...caller.call);
    response.writeHead(200, EVENT_STREAM).end(events.join(''));
  });
  const caller = { ...server, url: server.url + wire.path, provider: 'compatible', name: wire.model };
  return caller;
}

/** Each job checks its result, and resolves to its time and the longest stall. */
async function jobsOn(turnpike, model) {
  const token = await turnpike.mint(OWNER);
  async function turn(body) {
    const events = [];
    await turnpike.stream(token, body, (event) => events.push(event));
    return events;
  }
  function outputOf(events) {
    const { status, output } = events.findLast(({ type }) => type === 'tool.result');
    strictEqual(status, 'ok', output?.error);
    return output;
  }
  function calling(name, input, body = newChat('Go.')) {
    model.call = [name, input];
    return turn(body);
  }
  const script = (code, body) => calling('run_script', { code }, body);

  return {
    async oneCall(byScript) {
      const startedAt = performance.now();
      const events = await (byScript
        ? script("return tools.get_order({ id: '7' })")
        : calling('get_order', { id: '7' }));
      strictEqual(outputOf(events).id, '7');
      return performance.now() - startedAt;
    },
    async overRows(code, expected) {
      const id = await upload(turnpike, token, CSV, 'orders.csv');
      const parts = [
        { type: 'file', name: 'orders.csv', id },
        { type: 'text', text: 'Go.' },
      ];
      const body = { ...newChat(''), messages: [{ role: 'user', parts }] };
      const measured = await watched(turnpike, () => script(code, body));
      deepStrictEqual(outputOf(measured.result), expected);
      return measured;
    },
    writes: (count) =>
      watched(turnpike, async () => {
        const body = newChat('Go.');
        const cards = (await script(writing(count), body)).filter(({ choices }) => choices);
        const toolDecisions = cards.map(({ toolCallId }) => ({ toolCallId, decision: 'approve' }));
        ok(cards.length === count);
        strictEqual(outputOf(await turn({ chatId: body.chatId, toolDecisions })).result, count);
      }),
  };
}

async function repeat(times, job) {
  const results = [];
  while (results.length < times) results.push(await job());
  return results;
}

async function cpuOnAndOff(keep, mocks, quick) {
  const targets = [];
  for (const scripts of [true, false]) {
    const target = await keep(start(mocks, {}, { scripts }));
    targets.push({ ...target, turn: await rotation(target.signIn) });
  }
  await warmUp(targets, quick ? 1000 : 8000);
  return cpuMsPerTurn(targets, quick ? 2 : 6);
}

export const run = ({ name, quick, profile, goal }) =>
  withStage(async (keep) => {
    const [mocks, model] = [await startMocks(keep), await keep(startCaller())];
    const turnpike = await keep(start({ ...mocks, model }));
    const jobs = await jobsOn(turnpike, model);
    const rounds = quick ? 1 : 3;

    const pair = async () => [await jobs.oneCall(false), await jobs.oneCall(true)];
    await repeat(quick ? 5 : 30, pair);
    const pairs = await repeat(quick ? 10 : 50, pair);
    const [direct, scripted] = [0, 1].map((side) => pairs.map((times) => times[side]));
    const grouped = await repeat(rounds, () => jobs.overRows(GROUPING, ROWS * 100));
    const shown = await repeat(rounds, () => jobs.overRows(SHOWING, { shown: ['table: Table'], result: null }));
    const [few, many] = [await repeat(rounds, () => jobs.writes(50)), await repeat(rounds, () => jobs.writes(500))];
    const profiled = profile ? await profileOf(turnpike, name, () => jobs.writes(500)) : '';
    const [on, off] = await cpuOnAndOff(keep, mocks, quick);

    const timesOf = (results) => results.map(({ ms }) => ms);
    goal('Ms that a warm script adds to one call', [median(scripted) - median(direct)], 40);
    goal('Ms to group 50,000 attached rows', timesOf(grouped), 1000);
    goal('500 approved writes, against 50', ratios(timesOf(many), timesOf(few)), 10);
    goal('A with scripts on, against off', ratios(on, off), 1.05);

    const row = (label, results) => [label, spread(timesOf(results)), spread(results.map(({ stallMs }) => stallMs))];
    const rows = [
      ['One call, made directly', spread(direct), ''],
      ['The same from a script', spread(scripted), ''],
      row('50,000 attached rows, grouped', grouped),
      row('The same, shown as a table', shown),
      row('50 writes, asked for and approved', few),
      row('500 writes', many),
    ];
    const cpu = table(
      ['Workload A', 'CPU ms per turn'],
      [
        ['Scripts on', spread(on)],
        ['Scripts off', spread(off)],
      ],
    );
    return `${table(['Turn', 'Ms', 'Longest stall, ms'], rows)}\n\n${cpu}${profiled}`;
  });
