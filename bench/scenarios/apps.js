import { strictEqual } from 'node:assert';
import { randomUUID } from 'node:crypto';
import { cpuMsPerTurn, load, warmUp } from '../lib/measure.js';
import { profileOf } from '../lib/profile.js';
import { ratio, ratios, spread, table } from '../lib/report.js';
import { SHOP_TOOLS, startMocks, startTarget, verifiedTurn, withStage } from '../lib/stage.js';
import { startMcpServer } from '../mocks/mcp.js';
import { questionAbout } from '../mocks/model.js';
import { toolsFor } from '../mocks/tools.js';
import { start } from '../targets/turnpike.js';

export const title = 'Five installed apps, one granted call';

const NOUNS = ['parcel', 'review', 'campaign', 'ticket', 'supplier'];
const TOOL = 'get_parcel';
const APP_TOOLS = toolsFor(NOUNS).length;

const visitorOf = (token) => JSON.parse(Buffer.from(token.split('.')[1], 'base64url')).sub;
const sum = (values) => values.reduce((total, value) => total + value);

async function install(turnpike, name, { url }) {
  const { client_id } = await turnpike.asHost('POST', '/api/v1/apps', { name, development: { mcp_url: url } });
  await turnpike.asHost('PUT', `/api/v1/tenants/default/installations/${client_id}`, { env: 'development' });
}

/** The tenant's owner answers the first card with Always allow. */
async function grant(turnpike) {
  const { token } = await turnpike.asHost('POST', '/sveda/embed/token', { role: 'owner' });
  const chatId = randomUUID();
  let toolCallId;
  await turnpike.stream(token, { chatId, prompt: questionAbout(TOOL, 1) }, (event) => {
    toolCallId ??= event.toolCallId;
  });
  await turnpike.stream(token, { chatId, toolDecisions: [{ toolCallId, decision: 'always_allow' }] }, () => {});
}

/** A new visitor, as the function that runs one turn of theirs. */
async function signIn(turnpike, shop) {
  const attached = { host_mcp_url: shop?.url, host_mcp_token: shop && randomUUID() };
  const { token, visitor_id: owner } = await turnpike.asHost('POST', '/sveda/embed/token', attached);
  const offered = APP_TOOLS + (shop ? SHOP_TOOLS.length : 0);
  return () => verifiedTurn(turnpike.senderFor(token), { owner, tool: TOOL, offered });
}

/** A new visitor's first and second turns, with apps that take 20 to 100 ms for each request. */
async function waitTable(turnpike, apps, rounds) {
  for (const [index, app] of apps.entries()) app.delayMs = 20 * (index + 1);
  async function observe(turn) {
    for (const app of apps) Object.assign(app, { lists: 0, requests: 0 });
    const ms = await turn();
    return { ms, lists: sum(apps.map((app) => app.lists)), heldMs: apps.map((app) => app.requests * app.delayMs) };
  }
  const samples = [];
  for (let round = 0; round < rounds; round++) {
    const turn = await signIn(turnpike);
    const [cold, warm] = [await observe(turn), await observe(turn)];
    samples.push({ cold, warm, listMs: cold.heldMs.map((ms, index) => ms - warm.heldMs[index]) });
  }
  const row = (label, read) => [label, spread(samples.map(read))];
  return table(
    ['A new visitor, with apps that take 20 to 100 ms a request', 'Result'],
    [
      row('Lists fetched in the first (cold) turn', ({ cold }) => cold.lists),
      row('Lists fetched in the second (warm) turn', ({ warm }) => warm.lists),
      row('Ms to the first text, cold', ({ cold }) => cold.ms),
      row('Ms to the first text, warm', ({ warm }) => warm.ms),
      row(
        'Cold wait, times the slowest app’s list',
        ({ cold, warm, listMs }) => (cold.ms - warm.ms) / Math.max(...listMs),
      ),
      row('Cold wait, times the sum of all five', ({ cold, warm, listMs }) => (cold.ms - warm.ms) / sum(listMs)),
    ],
  );
}

export const run = ({ name, quick, profile, goal }) =>
  withStage(async (keep) => {
    const mocks = await startMocks(keep);
    const apps = await Promise.all(NOUNS.map((noun) => keep(startMcpServer(toolsFor([noun]), visitorOf))));
    // The apps are on loopback, which only development installations may reach, and only with this setting.
    const turnpike = await keep(start(mocks, { TURNPIKE_UNSAFE_DEV_APP_NETWORKS: '127.0.0.1/32' }));
    for (const [index, noun] of NOUNS.entries()) await install(turnpike, noun, apps[index]);
    await grant(turnpike);
    for (const app of apps) app.lists = 0;

    const visitors = await Promise.all(Array.from({ length: 200 }, () => signIn(turnpike, mocks.shop)));
    let turns = 0;
    const withApps = { ...turnpike, turn: () => visitors[turns++ % visitors.length]() };
    const targets = [await keep(startTarget('turnpike', mocks)), withApps];
    await warmUp(targets, quick ? 5000 : 10_000);
    const [plain, cpu] = await cpuMsPerTurn(targets, quick ? 2 : 5);
    goal('A with five installed apps, against our own A', ratios(cpu, plain), 2);
    for (const app of apps)
      strictEqual(app.lists, visitors.length, 'Each visitor lists once, however many turns follow.');
    const cpuTable = table(
      ['Turn', 'CPU ms per turn', 'Times workload A’s'],
      [
        ['Workload A', spread(plain), '1'],
        ['With five apps, calling one', spread(cpu), ratio(cpu, plain)],
      ],
    );
    const profiled = profile ? await profileOf(withApps, name, () => load(withApps, { seconds: 5 })) : '';
    return `${cpuTable}\n\n${await waitTable(turnpike, apps, quick ? 3 : 7)}${profiled}`;
  });
