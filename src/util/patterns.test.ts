import fc from 'fast-check';
import { expect, it } from 'vitest';
import { intersect, matches } from './patterns.ts';

it('intersects lists of patterns exactly', () => {
  const word = fc.stringMatching(/^[ab]{0,3}$/);
  const patterns = fc.array(
    fc.oneof(
      word,
      fc.tuple(word, word).map((ends) => ends.join('*')),
    ),
    { maxLength: 3 },
  );
  const admits = (list, name) => list.some((pattern) => matches(pattern, name));
  const property = fc.property(patterns, patterns, fc.stringMatching(/^[ab]{0,5}$/), (left, right, name) => {
    expect(admits(intersect(left, right), name)).toBe(admits(left, name) && admits(right, name));
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
