import { describe, expect, it } from 'vitest';
import { startMcpServer } from '../support/mcp.ts';
import { startModel } from '../support/model.ts';
import { getOrder, obey, refundOrder } from '../support/shop.ts';
import { startTurnpike } from '../support/turnpike.ts';

const reports = Array.from({ length: 60 }, (_, index) => ({ name: `report_${index}`, description: 'Gives a figure.' }));
const search = (query, limit = 1) => `search_agent_tools ${JSON.stringify({ query, limit })}`;

async function start(wire, { name = undefined, respond = obey } = {}) {
  const model = await startModel(respond, { wire, name });
  const server = await startMcpServer({ tools: [...reports, getOrder, refundOrder] });
  const turnpike = await startTurnpike({ models: [model.setting] });
  return { model, server, visitor: await turnpike.visitor({ server }) };
}

/** A request in the order that its provider caches it. Deferred tools are no part of its start. */
function promptOf({ body: { tools, system, messages, input } }) {
  const parts = [tools.filter((tool) => !tool.defer_loading), system, ...(messages ?? input)];
  return parts
    .map((part) => JSON.stringify(part, (key, value) => (key === 'cache_control' ? undefined : value)))
    .join();
}

const listedIn = ({ body }) => body.tools.flatMap(({ name, defer_loading }) => (defer_loading ? [] : (name ?? [])));

describe.each(['anthropic', 'openai'])('tool search on %s', (wire) => {
  it('only ever adds to the end of the prompt, and what it finds can be called', async () => {
    const { model, server, visitor } = await start(wire);
    const found = await visitor.say(search('get_order'));
    expect(found.calls[0].input).toEqual({ query: 'get_order', limit: 1 });
    for (const text of [search('zzzz'), 'get_order {"order":7}', search('order', 2), 'Hi']) await visitor.say(text);

    expect([model.refusals, server.calls.length]).toEqual([[], 1]);
    expect(model.requests.at(-1).tools).toEqual(expect.arrayContaining(['get_order', 'refund_order']));
    const prompts = model.requests.map(promptOf);
    for (const [index, prompt] of prompts.slice(1).entries())
      expect(prompt.slice(0, prompts[index].length)).toBe(prompts[index]);
  });

  it('lists a find whose search has been edited away', async () => {
    const { model, visitor } = await start(wire);
    for (const content of [search('get_order'), 'Hi'])
      await visitor.turn({ messages: [{ id: 'first', role: 'user', content }] });
    expect([model.refusals, listedIn(model.requests.at(-1))]).toEqual([[], expect.arrayContaining(['get_order'])]);
  });

  it('stays valid when the oldest finds are pushed out', async () => {
    const { model, visitor } = await start(wire);
    await visitor.say(search('get_order'));
    await visitor.say(
      reports
        .slice(0, 48)
        .map(({ name }) => search(name))
        .join('\n'),
    );
    expect([model.refusals, model.requests.at(-1).tools.includes('get_order')]).toEqual([[], false]);
  });

  it('lists its finds from then on, where a gateway refuses to load them', async () => {
    const loads = ({ body }) => /defer_loading|"tool_search"/.test(JSON.stringify(body));
    const refusal = { status: 400, body: { error: { message: 'Unsupported: tool_search, defer_loading' } } };
    const { model, visitor } = await start(wire, { respond: (request) => (loads(request) ? refusal : obey(request)) });
    await visitor.say(search('get_order'));
    expect((await visitor.say('get_order {"order":7}')).results).toMatchObject([{ status: 'ok' }]);
    expect(model.requests.filter(loads)).toHaveLength(1);
    expect(listedIn(model.requests.at(-1))).toContain('get_order');
  });
});

it.each([
  ['anthropic', 'claude-sonnet-4-20250514'],
  ['openai', 'gpt-5.2'],
])('lists its finds on %s for %s, which cannot load tools', async (wire, name) => {
  const { model, visitor } = await start(wire, { name });
  await visitor.say(search('get_order'));
  expect(listedIn(model.requests.at(-1))).toEqual(expect.arrayContaining(['search_agent_tools', 'get_order']));
});
