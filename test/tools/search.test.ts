import { describe, expect, it } from 'vitest';
import { getOrder, refundOrder, startShop } from '../support/shop.ts';

const filler = (count, description = 'Reports a figure.') =>
  Array.from({ length: count }, (_, index) => ({
    name: `report_${index}`,
    description,
    annotations: { readOnlyHint: true },
  }));
const search = (query) => `search_agent_tools ${JSON.stringify({ query })}`;

describe('a large catalog', () => {
  it.each([
    ['48 tools are offered', filler(48), 48],
    ['49 wait behind search', filler(49), 1],
    ['just under 96 KB is offered', filler(16, 'x'.repeat(6000)), 16],
    ['just over 96 KB waits behind search', filler(17, 'x'.repeat(6000)), 1],
  ])('%s', async (_name, hostTools, offered) => {
    const { visitor, model } = await startShop({ hostTools });
    await visitor.say('Hi');
    expect(model.requests[0].tools).toHaveLength(offered);
  });

  it('offers what search finds from the next step, for the rest of that chat', async () => {
    const always = { name: 'whoami', _meta: { 'ai.sveda/alwaysLoaded': true } };
    const { visitor, model } = await startShop({ hostTools: [...filler(200), getOrder, refundOrder, always] });
    const turn = await visitor.say(search('refunds'));
    expect(turn.results[0].output).toMatchObject({
      success: true,
      data: { tools: [{ name: 'refund_order', mode: 'write' }], activated_tools: ['refund_order'], backend: 'keyword' },
    });
    expect((await visitor.say('refund_order {"order":7}')).cards).toHaveLength(1);
    await visitor.say('Hi', { chatId: 'second' });

    const [before, after] = [
      ['search_agent_tools', 'whoami'],
      ['search_agent_tools', 'whoami', 'refund_order'],
    ];
    expect(model.requests.map((request) => request.tools)).toEqual([before, after, after, before]);
  });

  it('runs a tool that is called by name without a search', async () => {
    const { visitor } = await startShop({ hostTools: [...filler(60), getOrder] });
    expect((await visitor.say('get_order {"order":7}')).results).toMatchObject([{ status: 'ok' }]);
  });

  it('can be searched under a policy, and finds only what that allows', async () => {
    const { visitor } = await startShop({
      hostTools: [...filler(60), getOrder, refundOrder],
      mint: { grants: { mcp: { allow: ['report_*', '*_order'], max_mode: 'read' } } },
    });
    expect((await visitor.say(search('order'))).results[0].output.data.activated_tools).toEqual(['get_order']);
  });
});
