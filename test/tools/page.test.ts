import { describe, expect, it } from 'vitest';
import { startShop } from '../support/shop.ts';

const selection = { name: 'get_selection', description: 'The selected row.', readOnly: true };
const clear = { name: 'clear_cart', confirmation: 'required' };
const clientTools = [selection, clear, { name: 'navigate', parameters: { type: 'object', required: ['to'] } }];

const answer = (call, output, role = 'tool') => ({
  clientTools,
  prompt: role === 'tool' ? 'tool_results' : '',
  messages: [{ role, content: '', parts: [{ type: 'tool-result', toolCallId: call.toolCallId, output }] }],
});

describe('a frontend tool', () => {
  it("pauses the turn for the page's result, while backend calls of the step still run", async () => {
    const { visitor, model } = await startShop();
    const paused = await visitor.say('get_selection {}\nget_order {"order":7}', { clientTools });
    expect(paused.calls.map((call) => call.target)).toEqual(['frontend', 'backend']);
    expect(paused.results).toMatchObject([{ toolName: 'get_order' }]);
    expect(paused.end.finishReason).toBe('tool_calls');

    expect((await visitor.turn(answer(paused.calls[0], { row: 4 }))).text).toBe('Done.');
    expect(model.requests[1].results[0]).toMatch(/<untrusted-.*\n\{"row":4\}/);
    await visitor.turn(answer(paused.calls[0], { row: 5 }));
    expect(model.requests).toHaveLength(2);
    expect((await visitor.history()).messages[1].parts.slice(0, 2)).toMatchObject([
      { target: 'frontend' },
      { output: { row: 4 } },
    ]);
  });

  it('reaches the page under its own name, whatever the model has to call it', async () => {
    const { visitor } = await startShop();
    const { calls } = await visitor.say('cart_clear {}', { clientTools: [{ name: 'cart.clear' }] });
    expect(calls).toMatchObject([{ toolName: 'cart.clear', target: 'frontend' }]);
    expect((await visitor.turn(answer(calls[0], 'cleared'))).text).toBe('Done.');
    expect((await visitor.history()).messages[1].parts.slice(0, 2)).toMatchObject([
      { toolName: 'cart.clear' },
      { toolName: 'cart.clear' },
    ]);
  });

  it('is listed once by /sveda/message, when the page is to run it', async () => {
    const { visitor } = await startShop();
    const send = async (body) =>
      (await visitor.request('POST', '/sveda/message', { chatId: 'chat', clientTools, ...body })).body;
    const paused = await send({ prompt: 'get_selection {}\nclear_cart {}' });
    expect(paused.pending_tool_calls).toMatchObject([{ toolName: 'get_selection' }]);
    const toolDecisions = [{ toolCallId: paused.pending_approvals[0].toolCallId, decision: 'approve' }];
    expect((await send({ toolDecisions })).pending_tool_calls).toMatchObject([{ toolName: 'clear_cart' }]);
    expect((await send({ toolDecisions })).pending_tool_calls).toEqual([]);
  });

  it('fails when its handler threw', async () => {
    const { visitor, model } = await startShop();
    const [call] = (await visitor.say('get_selection {}', { clientTools })).calls;
    await visitor.turn(answer(call, { error: 'Nothing is selected.' }));
    expect(model.requests[1].results[0]).toMatch(/^Error.*Nothing is selected/s);
  });

  it('is not handed to the page with arguments that break its schema', async () => {
    const { visitor } = await startShop();
    const turn = await visitor.say('navigate {}', { clientTools });
    expect(turn).toMatchObject({ calls: [{ target: 'backend' }], results: [{ status: 'not_run' }], text: 'Done.' });
  });

  it("cannot take a server tool's name", async () => {
    const { visitor, server } = await startShop();
    const turn = await visitor.say('get_order {"order":7}', { clientTools: [{ name: 'get_order' }] });
    expect(turn.notices).toMatchObject([{ code: 'client_tool_dropped' }]);
    expect(server.calls).toHaveLength(1);
  });

  it.each([
    ['approve', { cleared: true }],
    ['deny', { success: false, denied: true, error: 'No.' }],
  ])('that asks can be put to the user by the client (%s)', async (decision, output) => {
    const { visitor } = await startShop();
    const [card] = (await visitor.say('clear_cart {}', { clientTools })).cards;
    expect((await visitor.turn(answer(card, output, 'assistant'))).text).toBe('Done.');
    expect((await visitor.history()).messages[1].parts).toMatchObject([
      { decision },
      { status: decision === 'deny' ? 'denied' : 'ok' },
    ]);
  });

  it('that asks is handed to the page once it is approved', async () => {
    const { visitor } = await startShop();
    const [card] = (await visitor.say('clear_cart {}', { clientTools })).cards;
    const approved = await visitor.decide(card, 'approve', { clientTools });
    expect(approved).toMatchObject({ calls: [{ toolCallId: card.toolCallId, target: 'frontend' }], cards: [] });
    expect((await visitor.decide(card, 'approve', { clientTools })).calls).toEqual([]);
    expect((await visitor.turn(answer(card, 'cleared'))).text).toBe('Done.');
  });

  it('that writes and never answered has an unknown outcome', async () => {
    const { visitor, model } = await startShop();
    await visitor.say('navigate {"to":"/"}', { clientTools });
    expect((await visitor.say('Hi', { clientTools })).results).toMatchObject([{ status: 'unknown' }]);
    expect(model.refusals).toEqual([]);
  });
});
