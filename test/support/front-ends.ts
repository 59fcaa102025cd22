import { expect } from 'vitest';
import { gate, obey } from './shop.ts';

export const REFUND = 'refund_order {"order":7}';

/** A model whose first answer stops after "One" until `finish()`, then goes on with " two" and any `calls`. */
export function pausingModel(calls = []) {
  const { open, opened } = gate();
  async function* text() {
    yield 'One';
    await opened;
    yield ' two';
  }
  return { finish: open, respond: (request, index) => (index === 0 ? { text: text(), calls } : obey(request)) };
}

/** Waits until the chat "chat" has no running turn, and returns its last message. */
export async function lastStoredMessage(visitor) {
  await expect.poll(async () => (await visitor.history()).running).toBe(false);
  return (await visitor.history()).messages.at(-1);
}
