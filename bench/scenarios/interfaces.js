import { randomUUID } from 'node:crypto';
import { fetchEvents, fetchJson } from '../lib/http.js';
import { cpuMsPerTurn, load, warmUp } from '../lib/measure.js';
import { textTo } from '../lib/peer.js';
import { profileOf } from '../lib/profile.js';
import { ratio, ratios, spread, table } from '../lib/report.js';
import { rotation, startMocks, withStage } from '../lib/stage.js';
import { newChat, start } from '../targets/turnpike.js';

export const title = 'Workload A in other formats, with page context and with an approval';

const pageContext = () => ({
  page: 'orders',
  visit: randomUUID(),
  rows: Array.from({ length: 20 }, (_, index) => ({ id: 1000 + index, customer: 'Linen & Co', status: 'open' })),
});

/** Each sends one question with a visitor's token. */
function variantsOf({ url, senderFor, untilCard }) {
  const streamed = (path, bodyOf) => (token, text, onText) =>
    fetchEvents(url + path, { token, body: bodyOf(text, randomUUID()) }, textTo(onText));
  return [
    { label: 'through `/sveda/stream`', send: (token, ...rest) => senderFor(token)(...rest) },
    {
      label: 'through `/chat/ai-sdk`',
      limit: 1.3,
      send: streamed('/chat/ai-sdk', (text, id) => ({
        id,
        messages: [{ id, role: 'user', parts: [{ type: 'text', text }] }],
      })),
    },
    {
      label: 'through `/chat/ag-ui`',
      limit: 1.3,
      send: streamed('/chat/ag-ui', (content, id) => ({
        threadId: id,
        runId: id,
        messages: [{ id, role: 'user', content }],
      })),
    },
    {
      label: 'through `/sveda/message`',
      limit: 1.3,
      send: async (token, text, onText) =>
        onText((await fetchJson(`${url}/sveda/message`, { token, body: newChat(text) })).explanation),
    },
    {
      label: 'with page context that changes every turn',
      limit: 2,
      send: (token, ...rest) => senderFor(token, { context: pageContext() })(...rest),
    },
    {
      label: 'with an approved write, per request',
      limit: 2,
      tool: 'update_order',
      requests: 2,
      send: async (token, text, onText) => (await untilCard(token, text))(onText),
    },
  ];
}

export const run = ({ quick, profile, goal }) =>
  withStage(async (keep) => {
    const turnpike = await keep(start(await startMocks(keep)));
    const variants = variantsOf(turnpike);
    for (const variant of variants) {
      const signIn = async (mcpToken) => variant.send.bind(null, await turnpike.mint(mcpToken));
      Object.assign(variant, { ask: turnpike.ask, turn: await rotation(signIn, 200, variant.tool) });
    }
    // They share one process, and most of their code.
    await warmUp(variants, quick ? 1500 : 2500);
    const perTurn = await cpuMsPerTurn(variants, quick ? 2 : 5);
    const cpu = variants.map(({ requests = 1 }, index) => perTurn[index].map((ms) => ms / requests));

    let profiled = '';
    for (const [index, variant] of variants.entries()) {
      if (variant.limit) goal(`A ${variant.label}, against our own A`, ratios(cpu[index], cpu[0]), variant.limit);
      if (profile) profiled += await profileOf(variant, `interface-${index}`, () => load(variant, { seconds: 3 }));
    }
    const rows = variants.map(({ label }, index) => [`A ${label}`, spread(cpu[index]), ratio(cpu[index], cpu[0])]);
    return table(['Turn', 'CPU ms', 'Times the first’s'], rows) + profiled;
  });
