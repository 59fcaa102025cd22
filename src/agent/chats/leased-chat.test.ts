import { expect, it } from 'vitest';
import { gate, startShop } from '../../../test/support/shop.ts';

it('ends a turn with the title that the chat was given meanwhile', async () => {
  const answer = gate();
  const { visitor, model } = await startShop({ respond: () => answer.opened });
  const turn = visitor.say('Hello');
  await expect.poll(() => model.requests.length).toBe(1);
  await visitor.request('PATCH', '/sveda/chat-histories/chat', { title: 'Mine' });
  answer.open('Hi');
  expect((await turn).all('chat.title')).toMatchObject([{ title: 'Mine' }]);
});
