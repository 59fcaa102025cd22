import { strictEqual } from 'node:assert';
import { startMcpServer } from '../mocks/mcp.js';
import { answerTo, questionAbout, startModel } from '../mocks/model.js';
import { toolsFor } from '../mocks/tools.js';
import { TARGETS } from '../targets/index.js';
import { unlessFailed } from './measure.js';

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
export async function startMocks(keep, provider) {
  return { model: await keep(startModel(provider)), shop: await keep(startMcpServer(SHOP_TOOLS)) };
}

let lastRecord = 1000;

/**
 * One turn about a record that no other turn asks for. Its answer must be the one that only `owner`'s own call of
 * `tool` can lead to. Resolves to the milliseconds until the first text.
 */
export async function verifiedTurn(send, { owner, tool = 'get_order', offered = SHOP_TOOLS.length, onDelta }) {
  const id = String(++lastRecord);
  const startedAt = performance.now();
  let firstTextMs;
  let text = '';
  await send(questionAbout(tool, id), (delta) => {
    onDelta?.(id, delta);
    firstTextMs ??= performance.now() - startedAt;
    text += delta;
  });
  strictEqual(text, answerTo({ owner, id, offered }));
  return firstTextMs;
}

/** Signs visitors in, each with an MCP token of its own. Resolves to a function that runs a turn of each in rotation. */
export async function rotation(signIn, visitorCount = 200, tool = undefined) {
  const visitors = [];
  for (let index = 0; index < visitorCount; index++) {
    const owner = `mcp-token-of-visitor-${index}`;
    visitors.push({ owner, send: await signIn(owner) });
  }
  let turns = 0;
  return (onDelta) => {
    const { owner, send } = visitors[turns++ % visitorCount];
    return verifiedTurn(send, { owner, tool, onDelta });
  };
}

export async function startTarget(name, mocks, visitorCount, options) {
  const { start, ...described } = TARGETS[name];
  const target = await start(mocks, options);
  return { ...target, ...described, turn: await rotation(target.signIn, visitorCount) };
}

/** One that cannot start is there all the same, with its `failure`. */
export async function startTargets(keep, names, mocks, visitorCount, options) {
  const targets = [];
  for (const name of names) {
    const { kind, label } = TARGETS[name];
    const target = { kind, label };
    await unlessFailed(target, async () =>
      Object.assign(target, await keep(startTarget(name, mocks, visitorCount, options))),
    );
    targets.push(target);
  }
  return targets;
}
