import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { gate, getOrder, obey, refundOrder, startShop } from '../support/shop.ts';

const refund = (order) => `refund_order {"order":${order}}`;
const partsOf = ({ messages }, type) => messages.flatMap(({ parts }) => parts.filter((part) => part.type === type));

describe('a new message against a running write', () => {
  it('waits for the write, and the model is given its result', async () => {
    const slow = gate();
    const { visitor, server, model } = await startShop({ hostTools: [{ ...refundOrder, run: () => slow.opened }] });
    const { cards } = await visitor.say(`${refund(1)}\n${refund(2)}`);
    const toolDecisions = cards.map(({ toolCallId }) => ({ toolCallId, decision: 'approve' }));
    const approved = await visitor.open({ toolDecisions });
    await expect.poll(() => server.calls).toHaveLength(1);
    const next = visitor.say('Wait, no');
    setTimeout(slow.open, 500, 'refunded');

    expect((await approved.finished()).results[0]).toMatchObject({ status: 'ok', output: 'refunded' });
    expect((await next).text).toBe('Hello.');
    expect(model.requests.at(-1).allResults[0]).toContain('refunded');
    const results = partsOf(await visitor.history(), 'tool-result');
    expect(results.filter(({ status }) => status === 'ok')).toHaveLength(server.calls.length);
  });
});

describe('several tabs that act at once in one chat', () => {
  it.each([1, 2, 3])('run each approved write at most once, and leave the chat usable (seed %i)', async (seed) => {
    let state = seed;
    const random = (below) => {
      state = (state * 48_271) % 2_147_483_647;
      return state % below;
    };
    const slowly = (tool) => ({ ...tool, run: (input) => sleep(5, tool.run(input)) });
    let flaky = true;
    const { visitor, server, model } = await startShop({
      hostTools: [getOrder, refundOrder].map(slowly),
      respond: (request, index) => (flaky && index % 5 === 4 ? { text: 'Half of', end: 'cut' } : obey(request)),
    });
    const approved = new Set();
    const approve = (card) => {
      approved.add(card.toolCallId);
      return visitor.decide(card);
    };
    const actions = [
      approve,
      approve,
      approve,
      (card) => visitor.decide(card, 'deny'),
      () => visitor.stop(),
      () => visitor.turn({}),
      () => visitor.say('Never mind'),
      (_card, id) => visitor.turn({ messages: [{ id, role: 'user', content: 'Edited' }] }),
      async (card) => {
        approved.add(card.toolCallId);
        (await visitor.open({ toolDecisions: [{ ...card, decision: 'approve' }] })).hangUp();
        return [];
      },
    ];

    for (let round = 0; round < 12; round++) {
      const id = `m${round}`;
      const content = `${refund(2 * round)}\nget_order {"order":1}\n${refund(2 * round + 1)}`;
      const { cards } = await visitor.turn({ messages: [{ id, role: 'user', content }] });
      if (cards.length === 0) continue;
      const outcomes = await Promise.all(
        Array.from({ length: 4 }, async () => {
          const [act, card] = [actions[random(actions.length)], cards[random(cards.length)]];
          await sleep(random(15));
          return act(card, id);
        }),
      );
      const replies = outcomes.flat();
      // An edit takes the cards away, so a decision after it is refused.
      expect(replies.filter(({ status, body }) => status !== 200 && body?.code !== 'unknown_approval')).toEqual([]);
      expect(replies.filter(({ error }) => error && error.code !== 'llm_error')).toEqual([]);
    }
    flaky = false;
    expect((await visitor.say('Hi')).text).toBe('Hello.');

    const history = await visitor.history();
    const sent = server.calls.filter(({ name }) => name === 'refund_order').map((c) => c.headers['idempotency-key']);
    const recorded = partsOf(history, 'tool-result').filter((r) => r.toolName === 'refund_order' && r.status === 'ok');
    expect(sent.length).toBeGreaterThan(0);
    expect(sent.filter((id) => !approved.has(id))).toEqual([]);
    expect(recorded.map(({ toolCallId }) => toolCallId).sort()).toEqual(sent.sort());
    expect(partsOf(history, 'tool-result')).toHaveLength(partsOf(history, 'tool-call').length);
    expect(model.refusals).toEqual([]);
  });
});
