import { expect, it } from 'vitest';
import { startShop } from '../../support/shop.ts';

it('rotations that arrive together leave one key that signs, and at most one that waits', async () => {
  const { host } = (await startShop()).turnpike;
  for (const compromised of [
    [false, false, false],
    [true, false, false],
    [true, true, false],
    [true, false],
  ]) {
    await Promise.all(compromised.map((compromised) => host('POST', '/api/v1/keys/rotate', { compromised })));
    const statuses = (await host('GET', '/api/v1/keys')).body.data.map(({ status }) => status);
    expect(statuses.join()).toMatch(/^signing(,next)?$/);
    await host('POST', '/api/v1/keys/rotate', { compromised: true });
  }
});
