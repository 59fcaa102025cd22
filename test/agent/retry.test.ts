import { describe, expect, it } from 'vitest';
import { gate, startShop } from '../support/shop.ts';

const message = (id, content) => ({ messages: [{ id, role: 'user', content }] });

/** A chat of two exchanges. `next` is the model's answer from then on. */
async function stage(next) {
  const world = await startShop({ respond: (_request, index) => (index < 2 ? `Answer ${index}.` : next()) });
  await world.visitor.turn(message('first', 'One?'));
  await world.visitor.turn(message('second', 'Two?'));
  return { ...world, shown: async () => (await world.visitor.history()).messages.map(({ content }) => content) };
}

const BEFORE = ['One?', 'Answer 0.', 'Two?', 'Answer 1.'];

describe('Answer again', () => {
  it.each([
    ['fails', { status: 401 }],
    ['fails while it reasons', { reasoning: 'Hmm', end: 'error' }],
  ])('keeps the old answer, and all after it, if the model %s', async (_how, reply) => {
    const { visitor, shown } = await stage(() => reply);
    for (const [id, text] of [
      ['second', 'Two?'],
      ['first', 'One?'],
    ]) {
      expect((await visitor.turn(message(id, text))).error).toBeDefined();
      expect(await shown()).toEqual(BEFORE);
    }
  });

  it('keeps the old answer if the model only reads before it fails', async () => {
    const replies = [{ calls: [{ name: 'get_order', input: { order: 7 } }] }, { status: 401 }];
    const { visitor, shown } = await stage(() => replies.shift());
    expect((await visitor.turn(message('second', 'Two?'))).results).toMatchObject([{ status: 'ok' }]);
    expect(await shown()).toEqual(BEFORE);
  });

  it('keeps the old answer if it is stopped before its first word', async () => {
    const { visitor, model, shown } = await stage(() => gate().opened);
    const turn = visitor.turn(message('second', 'Two?'));
    await expect.poll(() => model.requests).toHaveLength(3);
    await visitor.stop();
    await turn;
    expect(await shown()).toEqual(BEFORE);
  });

  it('replaces the old answer once there is a new one', async () => {
    const { visitor, shown } = await stage(() => 'Anew.');
    await visitor.turn(message('first', 'One?'));
    expect(await shown()).toEqual(['One?', 'Anew.']);
  });
});

it('an edit keeps what the visitor wrote, even if the model fails', async () => {
  const { visitor, shown } = await stage(() => ({ status: 401 }));
  await visitor.turn(message('second', 'Three?'));
  expect(await shown()).toEqual(['One?', 'Answer 0.', 'Three?']);
});
