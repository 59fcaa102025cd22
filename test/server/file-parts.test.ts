import { expect, it } from 'vitest';
import { startShop } from '../support/shop.ts';

it('passes over a file part beside text, and refuses a message that has nothing else', async () => {
  const { visitor } = await startShop();
  const send = (...parts) => visitor.turn({ messages: [{ role: 'user', parts }] });
  const file = { type: 'file', name: 'invoice.pdf' };
  expect(await send(file)).toMatchObject({ status: 422, body: { message: expect.stringContaining('"file"') } });
  expect((await send(file, { type: 'text', text: 'Hi' })).text).toBe('Hello.');
});
