import { strictEqual } from 'node:assert';
import { randomUUID } from 'node:crypto';
import { fetchJson } from '../lib/http.js';
import { cpuMsPer, interleave } from '../lib/measure.js';
import { ratio, spread, table } from '../lib/report.js';
import { SHOP_TOOLS, withStage } from '../lib/stage.js';
import { startMcpServer } from '../mocks/mcp.js';
import { questionAbout, startModel } from '../mocks/model.js';
import { start } from '../targets/turnpike.js';

export const title = "A view's calls";

const TOOLS = SHOP_TOOLS.map((tool) => ({ ...tool, _meta: { ui: { resourceUri: 'ui://shop' } } }));
const CALLS = 100;
const CHATS = [
  { label: 'A chat of 1 exchange', exchanges: 1, polls: 0 },
  { label: 'The same after 1,000 calls', exchanges: 1, polls: 1000 },
  { label: 'A chat of 50 exchanges', exchanges: 50, polls: 0 },
];

/** Resolves to a function that makes calls as the chat's latest view. */
async function openChat(turnpike, { exchanges, polls }) {
  const token = await turnpike.mint(randomUUID());
  const chatId = randomUUID();
  let view;
  for (let id = 0; id < exchanges; id++) {
    await turnpike.stream(token, { chatId, prompt: questionAbout('get_order', id) }, (event) => {
      view = event.view ?? view;
    });
  }
  async function poll(count) {
    const request = { method: 'POST', token, body: { name: 'get_order', arguments: { id: '1' } } };
    for (let made = 0; made < count; made++) {
      strictEqual((await fetchJson(`${turnpike.url}/sveda/views/${view.id}/calls`, request)).status, 'ok');
    }
    return count;
  }
  await poll(polls);
  return poll;
}

export const run = ({ quick }) =>
  withStage(async (keep) => {
    const mocks = { model: await keep(startModel()), shop: await keep(startMcpServer(TOOLS)) };
    const turnpike = await keep(start(mocks, {}, { limits: { visitorRequestsPerMinute: 1_000_000 } }));
    const chats = [];
    for (const chat of CHATS) chats.push({ ...chat, poll: await openChat(turnpike, chat) });
    const samples = await interleave(chats, quick ? 2 : 5, ({ poll }) => cpuMsPer(turnpike, () => poll(CALLS)));
    const rows = chats.map(({ label }, index) => [label, spread(samples[index]), ratio(samples[index], samples[0])]);
    return table(['A read from a view, in', 'CPU ms per call', 'Against the first'], rows);
  });
