import { expect, it } from 'vitest';
import { Sums } from './sums.ts';

it('counts rows while they are written, again if that fails, and no more once they are stored', async () => {
  const sums = new Sums(['tokens']);
  const pending = () => sums.pending('north', 'tokens');
  sums.add('north', { tokens: 3 });
  const failing = sums.drain(() => Promise.reject(new Error('The database is away.')));
  sums.add('north', { tokens: 4 });
  expect(pending()).toBe(7);
  await expect(failing).rejects.toThrow('away');
  expect(pending()).toBe(7);
  await sums.drain(async () => {});
  expect(pending()).toBe(0);
});
