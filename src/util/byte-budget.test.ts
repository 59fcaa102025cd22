import { describe, expect, it } from 'vitest';
import { ByteBudget } from './byte-budget.ts';

const MB = 1024 * 1024;

describe('a spent byte budget', () => {
  it("holds up an owner's later jobs, but no small job and no other owner", async () => {
    const budget = new ByteBudget(2 * MB);
    const [first, second, third] = [budget.claim('ann'), budget.claim('ann'), budget.claim('ann')];
    expect([first.hold(MB), second.hold(MB)]).toEqual([undefined, undefined]);
    const waiting = third.hold(MB);
    expect(waiting).toBeInstanceOf(Promise);
    expect([first.hold(9 * MB), budget.claim('ann').hold(1000), budget.claim('bo').hold(MB)]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
    first.release();
    second.release();
    await waiting;
  });

  it('gets back all that was held, and gives nothing to a claim that has ended', () => {
    const budget = new ByteBudget(2 * MB);
    const claims = Array.from({ length: 4 }, () => budget.claim('ann'));
    for (const claim of claims) claim.hold(MB);
    for (const claim of claims.toReversed()) claim.release();
    for (const claim of claims) claim.hold(MB);
    const waits = Array.from({ length: 3 }, () => budget.claim('ann').hold(MB) !== undefined);
    expect(waits).toEqual([false, false, true]);
  });
});
