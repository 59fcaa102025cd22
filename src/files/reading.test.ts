import { expect, it } from 'vitest';
import { sampleRows } from './fit.ts';
import { readingOf } from './reading.ts';

it.each([
  [100_000, true],
  [1_000, false],
])('with room for %i bytes, promises the rows to a script only if they were kept', (keptBytes, areKept) => {
  const rows = Array.from({ length: 1000 }, (_, order) => [order]);
  const gaps = Array.from({ length: 12 }, (_, sheet) => `The charts in sheet ${sheet} were not read.`);
  const parsed = { text: `order\n${rows.join('\n')}`, tables: [{ columns: ['order'], rows }], gaps };
  const { content } = readingOf(parsed, { maxChars: 100, keptBytes });
  expect(content.gaps).toContain('2 more parts were not read in full.');
  expect(content.gaps.join().includes('could not be kept whole')).toBe(!areKept);
  expect(sampleRows(content).text.includes('A script can read all the rows')).toBe(areKept);
});
