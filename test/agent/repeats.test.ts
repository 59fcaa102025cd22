import { describe, expect, it } from 'vitest';
import { startPlatform } from '../support/apps.ts';
import { getOrder, obey, startShop } from '../support/shop.ts';

const REFUND = 'refund {"order":7,"amount":5}';
const REPEATED = { reason: 'repeated_call', choices: ['approve', 'deny'] };
const loopsOn = (name, input) => (request) =>
  request.lastUserText.startsWith('Loop') ? { calls: [{ name, input }] } : obey(request);
const message = (id, content) => ({ messages: [{ id, role: 'user', content }] });

async function stage({ run = undefined, ...options } = {}) {
  const world = await startPlatform({ hostTools: [{ name: 'refund', run }], ...options });
  await world.allowAlways('refund');
  world.server.calls.length = 0;
  return world;
}

describe('a write that has run for this message', () => {
  it('asks before a looping model sends it again, whatever is granted', async () => {
    const { visitor, server } = await stage({
      respond: loopsOn('refund', { order: 7 }),
      rules: [{ source: '*', results: 'trusted' }],
    });
    const { cards } = await visitor.say('Loop');
    expect([cards, server.calls.length]).toMatchObject([[REPEATED], 1]);
    expect([(await visitor.decide(cards[0])).cards, server.calls.length]).toMatchObject([[REPEATED], 2]);
  });

  it('asks for its twin in the same step, whatever the order of the keys', async () => {
    const { visitor, server } = await stage();
    const { cards } = await visitor.say(`${REFUND}\nrefund {"amount":5,"order":7}\nrefund {"order":8}`);
    expect([cards, server.calls.length]).toMatchObject([[REPEATED], 2]);
  });

  it('asks again after a retry or an edit, and not for a new message', async () => {
    const calls = [{ name: 'refund', input: { order: 7 } }];
    const respond = (request) => (request.lastUserText.startsWith('Refund') && ++steps % 2 ? { calls } : obey(request));
    let steps = 0;
    const { visitor, server } = await stage({ respond });
    await visitor.turn(message('first', 'Refund it'));
    for (const text of ['Refund it', 'Refund it, please']) {
      steps = 0;
      expect((await visitor.turn(message('first', text))).cards).toMatchObject([REPEATED]);
    }
    steps = 0;
    expect((await visitor.turn(message('second', 'Refund it'))).cards).toEqual([]);
    expect(server.calls).toHaveLength(2);
  });

  it('asks even if it failed, since a server reports whatever its tool throws as a failure', async () => {
    const { visitor, server } = await stage({
      respond: loopsOn('refund', {}),
      run: () => Promise.reject(new Error('Busy.')),
    });
    expect([(await visitor.say('Loop')).cards, server.calls.length]).toMatchObject([[REPEATED], 1]);
  });
});

it.each([
  ['the same result, and is told to answer', getOrder.run, [false, false, true, true]],
  ['another result each time, and is not', () => ({ at: performance.now() }), [false, false, false, false]],
])('a model that repeats a read gets %s', async (_what, run, told) => {
  const { visitor, model } = await startShop({
    hostTools: [{ ...getOrder, run }],
    respond: loopsOn('get_order', { order: 7 }),
    limits: { steps: 5 },
  });
  await visitor.say('Loop');
  expect(model.requests.at(-1).results.map((text) => text.includes('answer with what you have'))).toEqual(told);
});
