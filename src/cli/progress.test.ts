import { expect, it } from 'vitest';
import { progressOn } from './progress.ts';

it.each([
  [true, '\r\x1b[KIndexing [#####               ] 500 of 2,000\r\x1b[K'],
  [false, 'Indexing 500 of 2,000\n'],
])('shows progress where isTTY is %s', (isTTY, expected) => {
  let written = '';
  const progress = progressOn({ isTTY, write: (text) => (written += text) }, 'Indexing');
  progress.update(500, 2_000);
  progress.clear();
  expect(written).toBe(expected);
});
