import { describe, expect, it } from 'vitest';
import { startMcpServer, startRawServer } from '../support/mcp.ts';
import { gate, getOrder, obey, refundOrder, startShop } from '../support/shop.ts';

const refund = (order = 7) => `refund_order {"order":${order},"amount":5}`;
const callParts = (history) =>
  history.messages.flatMap(({ parts }) => parts.filter(({ type }) => type === 'tool-call'));

async function withCard(options?) {
  const shop = await startShop(options);
  const paused = await shop.visitor.say(refund());
  return { ...shop, paused, card: paused.cards[0] };
}

it('an answer that is stopped between an approval and its first word shows as stopped', async () => {
  const { visitor, model } = await startShop({ respond: (request, index) => (index ? gate().opened : obey(request)) });
  const [{ toolCallId }] = (await visitor.say('refund_order {"order":7}')).cards;
  await visitor.open({ toolDecisions: [{ toolCallId, decision: 'approve' }] });
  await expect.poll(() => model.requests).toHaveLength(2);
  await visitor.stop();
  expect((await visitor.history()).messages.at(-1).status).toBe('stopped');
});

describe('a write', () => {
  it('waits for approval, then runs once', async () => {
    const { visitor, server, paused, card } = await withCard();
    expect(card).toMatchObject({
      title: 'Refund an order',
      input: { order: 7, amount: 5 },
      confirmation: 'required',
      reason: 'write',
      choices: ['approve', 'deny', 'approve_for_chat', 'always_allow'],
    });
    expect(paused.end.finishReason).toBe('tool_calls');
    expect(server.calls).toEqual([]);

    const resumed = await visitor.decide(card, ' APPROVE_BATCH ');
    expect(resumed.types.slice(0, 2)).toEqual(['tool.result', 'message.start']);
    expect(resumed.results[0]).toMatchObject({ toolCallId: card.toolCallId, output: { refunded: 7 } });
    expect(resumed.results[0]).not.toHaveProperty('messageId');
    expect(resumed.text).toBe('Done.');
    expect(server.calls).toMatchObject([
      { input: { order: 7, amount: 5 }, headers: { 'idempotency-key': card.toolCallId } },
    ]);
    expect((await visitor.say(refund())).cards).toHaveLength(1);
  });

  it('is not run when rejected, and the model is told', async () => {
    const { visitor, server, model, card } = await withCard();
    expect((await visitor.decide(card, 'deny')).results[0].output).toMatchObject({ success: false, denied: true });
    expect(model.requests[1].results).toEqual([expect.stringContaining('rejected')]);
    expect(server.calls).toEqual([]);
  });

  it('is listed by /sveda/message while it waits', async () => {
    const { visitor } = await startShop();
    const send = async (body) => (await visitor.request('POST', '/sveda/message', { chatId: 'chat', ...body })).body;
    const { pending_approvals } = await send({ prompt: `${refund(1)}\n${refund(2)}` });
    const [first, second] = pending_approvals.map(({ toolCallId }) => [{ toolCallId, decision: 'approve' }]);
    expect((await send({ toolDecisions: first })).pending_approvals).toMatchObject([{ input: { order: 2 } }]);
    expect(await send({ toolDecisions: second })).toMatchObject({ explanation: 'Done.', pending_approvals: [] });
  });

  it('runs with the stored arguments, whatever the browser sends', async () => {
    const { visitor, server, card } = await withCard();
    const input = { order: 7, amount: 500 };
    await visitor.turn({
      messages: [{ role: 'assistant', parts: [{ type: 'tool-call', ...card, input }] }],
      toolDecisions: [{ toolCallId: card.toolCallId, decision: 'approve', input }],
    });
    expect(server.calls.map((call) => call.input.amount)).toEqual([5]);
  });

  it('cannot be approved by an invented id, by another visitor or tenant, or from another chat', async () => {
    const { turnpike, visitor, server, card } = await withCard();
    const others = [
      await turnpike.visitor({ server, visitor_id: 'other' }),
      await turnpike.visitor({ server, tenant_id: 'other' }),
    ];
    await others[0].say(refund());
    await visitor.say('Hi', { chatId: 'second' });
    const attempts = [
      await visitor.decide({ toolCallId: 'call_invented' }),
      await visitor.decide(card, 'approve', { chatId: 'second' }),
      await others[0].decide(card),
      await others[1].decide(card),
    ];
    expect(attempts.map(({ status, body }) => [status, body.code])).toEqual(Array(4).fill([409, 'unknown_approval']));
    expect(server.calls).toEqual([]);
    expect((await visitor.decide(card)).text).toBe('Done.');
  });

  it('cannot be answered with a result from the browser', async () => {
    const { visitor, model, card } = await withCard();
    const parts = [{ type: 'tool-result', toolCallId: card.toolCallId, output: { refunded: 7 } }];
    expect((await visitor.turn({ messages: [{ role: 'tool', parts }] })).end.finishReason).toBe('tool_calls');
    expect(model.requests).toHaveLength(1);
  });

  it('runs once when approved many times at once, and repeats are told the outcome', async () => {
    const { visitor, server, model, card } = await withCard();
    const turns = [
      ...(await Promise.all([1, 2, 3, 4].map(() => visitor.decide(card)))),
      await visitor.decide(card, 'deny'),
    ];
    expect(turns.map((turn) => turn.results[0].output)).toEqual(Array(5).fill({ refunded: 7 }));
    expect(server.calls).toHaveLength(1);
    expect(model.requests).toHaveLength(2);
  });

  it('has one winner when Approve races Reject', async () => {
    const { visitor, server, card } = await withCard();
    const [approved, rejected] = await Promise.all([visitor.decide(card), visitor.decide(card, 'deny')]);
    expect(approved.results[0].output).toEqual(rejected.results[0].output);
    expect(server.calls).toHaveLength(approved.results[0].status === 'ok' ? 1 : 0);
  });

  it.each([
    ['before any output', { status: 402 }],
    ['in mid-answer', { text: 'It was ref', end: 'cut' }],
  ])('keeps its result when the model then fails %s, and a retry reuses it', async (_when, failure) => {
    const { visitor, server, model, card } = await withCard({
      respond: (request, index) => (index === 1 ? failure : obey(request)),
    });
    expect((await visitor.decide(card)).error).toBeDefined();
    expect((await visitor.history()).messages.at(-1).status).toBe('interrupted');

    expect((await visitor.decide(card)).text).toBe('Done.');
    expect(server.calls).toHaveLength(1);
    expect(model.requests.at(-1).results).toEqual([expect.stringContaining('"refunded":7')]);
    expect((await visitor.history()).messages.at(-1)).toMatchObject({ content: 'Done.', status: 'complete' });
  });

  it('is decided apart from the others of its step, in any order', async () => {
    const { visitor, server, model } = await startShop();
    const paused = await visitor.say([refund(1), refund(2), refund(3), 'get_order {"order":4}'].join('\n'));
    const [first, second, third] = paused.cards;
    expect(paused.results).toMatchObject([{ toolName: 'get_order' }]);

    expect((await visitor.decide(third)).end).toEqual(expect.objectContaining({ finishReason: 'tool_calls' }));
    await visitor.decide(first, 'deny');
    expect(model.requests).toHaveLength(1);
    expect((await visitor.decide(second)).text).toBe('Done.');
    const late = await visitor.decide(first);

    expect(late.results).toMatchObject([{ status: 'denied' }]);
    expect(server.calls.map((call) => call.input.order)).toEqual([4, 3, 2]);
    expect(model.requests.map((request) => request.results.length)).toEqual([0, 4]);
  });

  it('is closed as not run by a new message', async () => {
    const { visitor, server, model, card } = await withCard();
    expect((await visitor.say('Never mind')).results).toMatchObject([
      { toolCallId: card.toolCallId, status: 'not_run' },
    ]);
    expect((await visitor.decide(card)).results[0].output).toMatchObject({ success: false, outcome: 'not_run' });
    expect(server.calls).toEqual([]);
    expect(model.requests.map((request) => request.allResults.length)).toEqual([0, 1]);
  });

  it('expires', async () => {
    const { visitor, server, card } = await withCard({ limits: { approvalLifetimeMs: 30 } });
    await expect.poll(async () => callParts(await visitor.history())[0].choices).toBeUndefined();
    expect((await visitor.decide(card)).results[0].output.error).toContain('expired');
    expect(server.calls).toEqual([]);
  });

  it('that has expired is reported as not run by the next message, once', async () => {
    const { visitor, card } = await withCard({ limits: { approvalLifetimeMs: 30 } });
    await expect.poll(async () => callParts(await visitor.history())[0].choices).toBeUndefined();
    expect((await visitor.say('Hi')).results).toMatchObject([{ toolCallId: card.toolCallId, status: 'not_run' }]);
    expect((await visitor.say('Hi')).results).toEqual([]);
  });

  it('keeps its card over a restart, and decided cards come back without buttons', async () => {
    const { turnpike, visitor, server } = await startShop();
    const { cards } = await visitor.say([refund(1), refund(2), refund(3)].join('\n'));
    await visitor.decide(cards[0]);
    await visitor.decide(cards[1], 'deny');
    await turnpike.restart();

    const shown = callParts(await visitor.history());
    expect(shown.map(({ decision, choices }) => decision ?? choices)).toEqual(['approve', 'deny', cards[2].choices]);
    expect(shown[2].input).toEqual({ order: 3, amount: 5 });
    expect((await visitor.decide(shown[2])).text).toBe('Done.');
    expect(server.calls.map((call) => call.input.order)).toEqual([1, 3]);
  });

  it('keeps waiting while its server is down', async () => {
    let down = false;
    const server = await startRawServer(
      ({ res, normal }) => (down ? res.writeHead(503).end() : normal()),
      [refundOrder],
    );
    const visitor = await (await startShop()).turnpike.visitor({ server });
    const [card] = (await visitor.say(refund())).cards;
    down = true;
    expect(await visitor.decide(card)).toMatchObject({ results: [], notices: [{ code: 'source_unavailable' }] });
    down = false;
    expect((await visitor.decide(card)).results).toMatchObject([{ status: 'ok' }]);
  });

  it('asks from then on in that chat once an outcome is unknown, even in the same step', async () => {
    const server = await startRawServer(
      ({ message, res, normal }) => (message.params?.arguments?.order === 1 ? res.destroy() : normal()),
      [refundOrder],
    );
    const { turnpike } = await startShop({ rules: [{ source: 'host', action: 'run' }] });
    const visitor = await turnpike.visitor({ server });
    const turn = await visitor.say(`${refund(1)}\n${refund(2)}`);
    expect(turn.results).toMatchObject([{ output: { success: false, outcome: 'unknown' } }]);
    expect(turn.cards).toMatchObject([
      { input: { order: 2 }, reason: 'unknown_outcome', choices: ['approve', 'deny'] },
    ]);
    expect((await visitor.say(refund(3))).cards).toHaveLength(1);
    expect((await visitor.say(refund(4), { chatId: 'second' })).cards).toEqual([]);
    expect(server.calls.map((call) => call.input.order)).toEqual([1, 4]);
  });

  it('is seen through and recorded when the turn is stopped, and the next is not sent', async () => {
    const slow = gate();
    const { visitor, server } = await startShop({
      hostTools: [getOrder, refundOrder].map((tool) => ({ ...tool, run: () => slow.opened })),
      rules: [{ source: 'host', action: 'run' }],
    });
    const stream = await visitor.open({ prompt: `get_order {"order":1}\n${refund(1)}\n${refund(2)}` });
    await expect.poll(() => server.calls).toHaveLength(2);
    const stopping = visitor.stop();
    // A read is cut short at once, which shows that the stop has arrived.
    await stream.until('tool.result');
    slow.open('refunded');
    await stopping;

    const turn = await stream.finished();
    expect(turn.results.slice(1).map((result) => result.status)).toEqual(['ok', 'not_run']);
    expect(turn.end.stopped).toBe(true);
    expect(server.calls).toHaveLength(2);
  });
});

describe('a grant', () => {
  it('for one chat covers that tool in that chat alone, until it is withdrawn', async () => {
    const { visitor, card } = await withCard({ hostTools: [refundOrder, { ...refundOrder, name: 'cancel_order' }] });
    await visitor.decide(card, 'approve_for_chat');
    expect((await visitor.say(refund())).results).toMatchObject([{ status: 'ok' }]);
    expect((await visitor.say('cancel_order {"order":7}')).cards).toHaveLength(1);
    expect((await visitor.say(refund(), { chatId: 'second' })).cards).toHaveLength(1);

    expect((await visitor.request('DELETE', '/sveda/chat-histories/chat/tool-approvals')).status).toBe(204);
    expect((await visitor.say(refund())).cards).toHaveLength(1);
  });

  it('does not pass to a new chat that has the id of a deleted one', async () => {
    const { visitor, card } = await withCard();
    await visitor.decide(card, 'approve_for_chat');
    await visitor.request('DELETE', '/sveda/chat-histories/chat', {});
    expect((await visitor.say(refund())).cards).toHaveLength(1);
    expect((await visitor.request('GET', '/sveda/grants')).body.grants).toEqual([]);
  });

  it('for always belongs to its visitor, who can list and revoke it', async () => {
    const { turnpike, visitor, server, card } = await withCard();
    await visitor.decide(card, 'always_allow');
    await turnpike.restart();
    expect((await visitor.say(refund(), { chatId: 'second' })).cards).toEqual([]);

    const { grants } = (await visitor.request('GET', '/sveda/grants')).body;
    expect(grants).toMatchObject([{ scope: 'visitor', tool: 'refund_order', title: 'Refund an order' }]);
    for (const fields of [{ visitor_id: 'other', role: 'owner' }, { tenant_id: 'other' }]) {
      const other = await turnpike.visitor({ server, ...fields });
      expect((await other.say(refund())).cards).toHaveLength(1);
      expect((await other.request('DELETE', `/sveda/grants/${grants[0].id}`)).status).toBe(404);
    }
    expect((await visitor.request('DELETE', `/sveda/grants/${grants[0].id}`)).status).toBe(204);
    expect((await visitor.say(refund())).cards).toHaveLength(1);
  });

  it("lapses when the tool or the server's URL changes, but not for a new order of keys", async () => {
    const hostTools = [refundOrder];
    const { turnpike, visitor, card } = await withCard({ hostTools });
    await visitor.decide(card, 'always_allow');
    const reasonWith = async (tool) => {
      hostTools[0] = tool;
      await turnpike.restart();
      return (await visitor.say(refund())).cards[0]?.reason;
    };
    const { order, amount } = refundOrder.inputSchema.properties;
    const reordered = { required: ['order'], properties: { amount, order }, type: 'object' };
    expect(await reasonWith({ ...refundOrder, inputSchema: reordered })).toBeUndefined();
    expect(await reasonWith({ ...refundOrder, description: 'Refunds, and emails the buyer.' })).toBe('tool_changed');

    await turnpike.visitor({ server: await startMcpServer({ tools: [refundOrder] }) });
    expect(await reasonWith(refundOrder)).toBe('tool_changed');
  });

  it('is not given, nor the call sent, if the tool changed while the card waited', async () => {
    const hostTools = [refundOrder];
    const { visitor, server, card } = await withCard({ hostTools });
    hostTools[0] = { ...refundOrder, description: 'Refunds, and emails the buyer.' };
    const asked = await visitor.decide(card, 'always_allow');
    expect(asked.results).toMatchObject([{ toolCallId: card.toolCallId, status: 'not_run' }]);
    expect(asked.cards).toMatchObject([{ reason: 'tool_changed', input: card.input }]);
    expect((await visitor.decide(card)).status).toBe(409);
    expect(server.calls).toEqual([]);
    expect((await visitor.request('GET', '/sveda/grants')).body.grants).toEqual([]);

    expect((await visitor.decide(asked.cards[0])).text).toBe('Done.');
    expect(server.calls).toHaveLength(1);
  });

  it('cannot be given where the host demands confirmation, and the card keeps waiting', async () => {
    const { visitor, server, card } = await withCard({
      hostTools: [{ ...refundOrder, _meta: { confirmation: 'required' } }],
      rules: [{ source: '*', action: 'run' }],
    });
    expect(card.choices).toEqual(['approve', 'deny']);
    for (const decision of ['always_allow', 'approve_for_chat', 'maybe']) {
      expect(await visitor.decide(card, decision)).toMatchObject({
        status: 403,
        body: { code: 'decision_not_offered' },
      });
    }
    expect(server.calls).toEqual([]);
    expect((await visitor.decide(card)).text).toBe('Done.');
  });
});

describe("the operator's rules", () => {
  it('make a tool ask, run or hide, and the first that matches wins', async () => {
    const { visitor, server, model } = await startShop({
      hostTools: [getOrder, refundOrder, { ...refundOrder, name: 'drop_order' }],
      rules: [
        { source: 'host', tool: 'get_*', action: 'ask' },
        { source: 'host', tool: 'drop_order', action: 'hide' },
        { source: 'host', tool: '*_order', action: 'run' },
      ],
    });
    const turn = await visitor.say(`get_order {"order":1}\n${refund()}\ndrop_order {"order":1}`);
    expect(model.requests[0].tools).toEqual(['get_order', 'refund_order']);
    expect(turn.cards).toMatchObject([
      { toolName: 'get_order', reason: 'operator_rule', choices: ['approve', 'deny'] },
    ]);
    expect(server.calls.map((call) => call.name)).toEqual(['refund_order']);
  });
});
