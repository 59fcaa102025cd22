import { strictEqual } from 'node:assert';
import { startMcpServer } from '../mocks/mcp.js';
import { answerTo, questionAbout, startModel } from '../mocks/model.js';
import { toolsFor } from '../mocks/tools.js';

export const SHOP_TOOLS = toolsFor(['order', 'product', 'customer', 'invoice', 'shipment', 'discount']);

/** Runs `work` with a `keep` function. Whatever was passed through that is stopped afterwards, the last first. */
export async function withStage(work) {
  const started = [];
  try {
    return await work(async (starting) => {
      const part = await starting;
      started.unshift(part);
      return part;
    });
  } finally {
    for (const part of started) await part.stop();
  }
}

/** The model and the host's MCP server. */
export async function startMocks(keep) {
  return { model: await keep(startModel()), shop: await keep(startMcpServer(SHOP_TOOLS)) };
}

let lastRecord = 1000;

/**
 * One turn about a record that no other turn asks for. Its answer must be the one that only `owner`'s own call of
 * `tool` can lead to. Resolves to the milliseconds until the first text.
 */
export async function verifiedTurn(send, { owner, tool = 'get_order', offered = SHOP_TOOLS.length }) {
  const id = String(++lastRecord);
  const startedAt = performance.now();
  let firstTextMs;
  let text = '';
  await send(questionAbout(tool, id), (delta) => {
    firstTextMs ??= performance.now() - startedAt;
    text += delta;
  });
  strictEqual(text, answerTo({ owner, id, offered }));
  return firstTextMs;
}

/** Starts a target and signs visitors in, each with an MCP token of its own. Its `turn()` takes them in rotation. */
export async function startTarget(name, mocks, visitorCount = 200) {
  const { label, start } = await import(`../targets/${name}.js`);
  const target = await start(mocks);
  const visitors = [];
  for (let index = 0; index < visitorCount; index++) {
    const owner = `mcp-token-of-visitor-${index}`;
    visitors.push({ owner, send: await target.signIn(owner) });
  }
  let turns = 0;
  return {
    ...target,
    name,
    label,
    turn() {
      const { owner, send } = visitors[turns++ % visitorCount];
      return verifiedTurn(send, { owner });
    },
  };
}

export async function startTargets(keep, names, mocks, visitorCount) {
  const targets = [];
  for (const name of names) targets.push(await keep(startTarget(name, mocks, visitorCount)));
  return targets;
}
