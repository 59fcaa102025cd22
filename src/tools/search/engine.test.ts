import fc from 'fast-check';
import { expect, it } from 'vitest';
import { rank } from './engine.ts';
import { highest } from './highest.ts';
import { KeywordIndex } from './keyword-index.ts';
import { quantize, VectorIndex } from './vector-index.ts';
import { unit } from './vectors.ts';

function indexOf(bodies) {
  const keywords = new KeywordIndex();
  for (const body of bodies) keywords.add({ heading: '', body });
  return { keywords };
}

it('picks the highest scores as a full sort would', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(9), { size: 'medium' }), fc.integer({ min: 1, max: 8 }), (scores, count) => {
      const sorted = [...scores.keys()].filter((at) => scores[at] > 0).sort((a, b) => scores[b] - scores[a]);
      expect(highest(scores, count)).toEqual(sorted.slice(0, count));
    }),
    { seed: 1 },
  );
});

it('scores after a removal as if the document had never been there', () => {
  const kept = ['refund an order', 'ship an order'];
  const changed = indexOf([...kept, 'refund refund parcels']);
  changed.keywords.remove(2);
  const scores = (corpus) => rank([corpus], 'refund order parcel').map(({ id, score }) => [id, score]);
  expect(scores(changed)).toEqual(scores(indexOf(kept)));
});

it('finds a misspelt rare word among thousands of common ones, and does not favour a small corpus', () => {
  const large = indexOf([...Array.from({ length: 3_000 }, (_, at) => `shop order ${at}`), 'chargeback in a shop']);
  const [best] = rank([indexOf(['shop hours']), large], 'shop chargebak');
  expect([best.corpus === large, best.id]).toEqual([true, 3_000]);
});

it('finds the nearest of thousands of vectors that all point much the same way', () => {
  let seed = 1;
  const noise = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const vectors = Array.from({ length: 6_000 }, () => Array.from({ length: 70 }, () => 1 + noise()));
  const index = new VectorIndex(70);
  for (const [id, vector] of vectors.entries()) index.set(id, quantize(unit(vector)));
  const nearestTo = (id) => index.meaning(unit(vectors[id].map((value) => value + noise() / 4))).nearest;
  expect([5, 2_500, 5_999].map((id) => nearestTo(id)[0])).toEqual([5, 2_500, 5_999]);
  index.remove(5);
  expect(nearestTo(5)).not.toContain(5);
});
