import { setTimeout as sleep } from 'node:timers/promises';
import { EVENT_STREAM, listen } from '../lib/http.js';
import { trackingCode } from './mcp.js';
import { isMockTool } from './tools.js';
import { WIRES } from './wires.js';

export const DELTAS = 200;
const WORDS = 'Your order left the warehouse on Monday, and the carrier’s "express" van should bring it by Friday.\n';
const FILLER = Array.from({ length: DELTAS - 1 }, (_, index) => ` ${WORDS.split(' ').at(index % 17)}`);
const FILLER_TEXT = FILLER.join('');

const QUESTION = /Use (\w+) to find out where number (\d+)/g;
const opening = (code, offered) => `${code}/${offered}`;
export const questionAbout = (tool, id) => `Use ${tool} to find out where number ${id} is.`;
/** It begins with what the tool returned, and with how many of the mocks' tools the model was offered. */
export const answerTo = ({ owner, id, offered }) => opening(trackingCode(owner, id), offered) + FILLER_TEXT;

/**
 * A model that calls the tool that the question names, then answers in 200 deltas, each an event and an HTTP chunk
 * of its own. They are `paceMs` apart, if that is set, and `onDelta(question's number, index)` hears of each.
 */
export async function startModel(provider = 'compatible') {
  const wire = WIRES[provider];
  const filler = FILLER.map((text, index) => Buffer.from(wire.delta(text, index + 1)));

  async function answer(response, id, first) {
    const startedAt = performance.now();
    for (const event of wire.before) response.write(event);
    for (const [index, event] of [wire.delta(first, 0), ...filler].entries()) {
      const dueInMs = index > 0 && mock.paceMs > 0 && startedAt + index * mock.paceMs - performance.now();
      if (dueInMs !== false) await sleep(Math.max(1, Math.round(dueInMs)));
      mock.onDelta?.(id, index);
      response.write(event);
    }
    for (const event of wire.after(first + FILLER_TEXT)) response.write(event);
  }

  const server = await listen(async (_request, body, response) => {
    const { tools, result } = wire.read(body);
    const [, wanted, id] = [...JSON.stringify({ ...body, tools: [] }).matchAll(QUESTION)].at(-1) ?? [];
    response.writeHead(200, EVENT_STREAM);
    // A request without tools is for a long chat's summary.
    if (result || tools.length === 0) {
      const code = /tracking\W+(\w+)/.exec(JSON.stringify({ result }))?.[1];
      await answer(response, id, opening(code, tools.filter(isMockTool).length));
    } else {
      const { name } = tools.find((tool) => tool.name.endsWith(wanted));
      for (const event of wire.call(`call_${id}`, name, { id })) response.write(event);
    }
    response.end();
  });
  const mock = { ...server, url: server.url + wire.path, provider, name: wire.model, paceMs: 0 };
  return mock;
}
