import { expect, it } from 'vitest';
import { gate, startShop } from '../support/shop.ts';

it('ends a turn at once when it is stopped during a preview that hangs, and opens no card', async () => {
  let signal;
  function preview(_input, context) {
    signal = context.signal;
    return gate().opened;
  }
  const { visitor } = await startShop({
    tools: [{ name: 'stuck', description: 'Stuck.', preview, run() {} }],
    limits: { host: { callTimeoutMs: 600_000 } },
  });
  const turn = visitor.say('stuck {}');
  await expect.poll(() => signal).toBeDefined();
  await visitor.stop();
  const { cards, results, events } = await turn;
  expect({ cards, results }).toMatchObject({ cards: [], results: [{ status: 'not_run' }] });
  expect(events.find(({ type }) => type === 'message.end').stopped).toBe(true);
  expect(signal.aborted).toBe(true);
});
