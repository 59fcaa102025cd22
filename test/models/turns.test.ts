import { describe, expect, it } from 'vitest';
import { startMcpServer } from '../support/mcp.ts';
import { startModel, WIRES } from '../support/model.ts';
import { USAGE } from '../support/models/rules.ts';
import { startTurnpike } from '../support/turnpike.ts';

const readOnly = { readOnlyHint: true };
const lookup = { name: 'lookup', annotations: readOnly, run: () => 'Order 7 is paid.' };
const refund = { name: 'refund', run: () => 'Refunded.' };
const callOf = (name, input = { order: 7 }) => ({ reasoning: `I need ${name}.`, calls: [{ name, input }] });

async function start(models, tools = [lookup, refund]) {
  const server = await startMcpServer({ tools });
  const turnpike = await startTurnpike({ models: models.map((model) => model.setting) });
  return { server, turnpike, visitor: await turnpike.visitor({ server }) };
}

describe.each(WIRES)('a turn on the %s wire', (wire) => {
  it('reasons, calls a tool, answers and adds up usage', async () => {
    const model = await startModel(({ results }) => (results.length > 0 ? 'It is paid.' : callOf('lookup')), { wire });
    const { server, visitor } = await start([model]);
    const turn = await visitor.say('Is order 7 paid?');
    expect(turn).toMatchObject({ reasoning: 'I need lookup.', text: 'It is paid.', error: undefined });
    expect(turn.end.usage).toMatchObject({
      promptTokens: 2 * USAGE.promptTokens,
      completionTokens: 2 * USAGE.completionTokens,
    });
    expect(server.calls).toMatchObject([{ name: 'lookup', input: { order: 7 } }]);
    expect(model.requests[1].results).toEqual([expect.stringContaining('Order 7 is paid.')]);
    expect(model.refusals).toEqual([]);
  });

  it('gets its reasoning back after an approval wait and a restart, and in later turns', async () => {
    const model = await startModel((_, index) => (index === 0 ? callOf('refund') : 'Done.'), { wire });
    const { server, turnpike, visitor } = await start([model]);
    const { cards } = await visitor.say('Refund order 7.');
    await turnpike.restart();
    expect((await visitor.decide(cards[0])).text).toBe('Done.');
    expect((await visitor.say('Thanks.')).text).toBe('Done.');
    expect(server.calls).toHaveLength(1);
    expect(model.refusals).toEqual([]);
    for (const { body } of model.requests.slice(1)) expect(JSON.stringify(body)).toContain('I need refund.');
  });

  it('takes over in mid-turn with the tools attached, and runs no tool again', async () => {
    const otherWire = WIRES.at(WIRES.indexOf(wire) - 1);
    const first = await startModel((_, index) => (index === 0 ? callOf('lookup') : { end: 'error' }), {
      wire: otherWire,
    });
    const second = await startModel(() => 'It is paid.', { wire });
    const { server, visitor } = await start([first, second]);
    const turn = await visitor.say('Is order 7 paid?');
    expect(turn).toMatchObject({ text: 'It is paid.', notices: [{ code: 'model_switched' }], error: undefined });
    expect(second.requests).toMatchObject([
      { tools: first.requests[0].tools, results: [expect.stringContaining('paid')] },
    ]);
    expect(JSON.stringify(second.requests[0].body)).not.toContain('I need lookup.');
    expect(second.refusals).toEqual([]);
    expect(server.calls).toHaveLength(1);
  });

  it('marks half an answer as interrupted, and the chat goes on', async () => {
    const half = { reasoning: 'Add it up.', text: 'Your total is', end: 'cut' };
    const model = await startModel((_, index) => (index === 0 ? half : '42.'), { wire });
    const backup = await startModel(() => 'Another answer.');
    const { visitor } = await start([model, backup]);
    expect(await visitor.say('Total?')).toMatchObject({ text: 'Your total is', error: { code: 'llm_error' } });
    expect((await visitor.history()).messages.at(-1)).toMatchObject({ status: 'interrupted' });
    expect((await visitor.say('Again?')).text).toBe('42.');
    expect([...model.refusals, ...backup.requests]).toEqual([]);
  });

  it('calls a tool by its own names, however the provider needs them written', async () => {
    const inputSchema = {
      type: 'object',
      anyOf: [{ $ref: '#/$defs/ByStatus' }, { properties: { id: { type: 'integer' } }, required: ['id'] }],
      $defs: { ByStatus: { properties: { 'filter[status]': { type: 'string' } }, required: ['filter[status]'] } },
    };
    const model = await startModel(
      ({ results, schemas }) => {
        const name = Object.keys(schemas).find((offered) => offered.includes('orders'));
        return results.length > 0 ? 'Found.' : callOf(name, { [Object.keys(schemas[name].properties)[0]]: 'open' });
      },
      { wire },
    );
    const { server, visitor } = await start([model], [{ ...lookup, name: '2nd.orders.search/v2', inputSchema }]);
    expect((await visitor.say('Open orders?')).text).toBe('Found.');
    expect(server.calls).toMatchObject([{ name: '2nd.orders.search/v2', input: { 'filter[status]': 'open' } }]);
    expect(model.refusals).toEqual([]);
  });

  it('tells the model of a call that it could not read, and sends nothing', async () => {
    const model = await startModel((_, index) => (index === 0 ? callOf('lookup', '{"order":') : 'Sorry.'), { wire });
    const { server, visitor } = await start([model]);
    expect((await visitor.say('Is order 7 paid?')).text).toBe('Sorry.');
    expect(model.requests[1].results).toEqual([expect.stringContaining('not valid JSON')]);
    expect(server.calls).toEqual([]);
  });

  it('compacts the chat when the model says that it is too long', async () => {
    const overflow = { status: 400, body: { error: { message: 'prompt is too long' } } };
    const isWhole = ({ userTexts }) => /First\?.*Second\?/s.test(userTexts.join());
    const model = await startModel((request) => (isWhole(request) ? overflow : 'Yes.'), { wire });
    const { visitor } = await start([model]);
    await visitor.say('First?');
    expect(await visitor.say('Second?')).toMatchObject({ text: 'Yes.', notices: [{ code: 'history_compacted' }] });
    expect(model.requests.at(-1).lastUserText).toContain('Second?');
  });
});
