import fc from 'fast-check';
import { expect, it } from 'vitest';
import { dotProducts } from './vectors.ts';

it('gives the plain dot products, for any number of vectors of any length', () => {
  const vectorsOf = (length) => {
    const vector = fc.array(fc.integer({ min: -99, max: 99 }), { minLength: length, maxLength: length });
    return fc.array(
      vector.map((numbers) => new Float32Array(numbers)),
      { minLength: 1, maxLength: 11 },
    );
  };
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 13 }).chain(vectorsOf), ([query, ...vectors]) => {
      const plain = vectors.map((vector) => vector.reduce((sum, value, at) => sum + value * query[at], 0));
      expect(dotProducts(vectors, query)).toEqual(plain);
    }),
    { seed: 1 },
  );
});
