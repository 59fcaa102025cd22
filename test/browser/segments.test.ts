import fc from 'fast-check';
import { Lexer } from 'marked';
import { expect, it } from 'vitest';
import { HARD_CHARS, segmentsOf } from '../../web/ui/segments.ts';
import { finishLine } from '../../web/ui/unfinished.ts';

const piece = fc.constantFrom(
  '\n',
  '\n\n',
  '```',
  '```js\n',
  '~~~\n',
  '- ',
  '1. ',
  '  ',
  '| a | b |\n',
  '|---|---|\n',
  'word ',
  '😀',
  'x',
);
const markdown = fc
  .array(fc.tuple(piece, fc.constantFrom(1, 1, 1, 1, 200, 900)), { maxLength: 40, size: 'max' })
  .map((runs) => runs.map(([text, times]) => text.repeat(times)).join(''));

it('cuts a streamed text as it cuts the whole, into bounded segments that lose nothing', () => {
  const property = fc.property(markdown, fc.integer({ min: 20, max: 900 }), (text, step) => {
    let streamed = [];
    for (let end = step; end < text.length + step; end += step) streamed = segmentsOf(text.slice(0, end), streamed);
    const whole = segmentsOf(text);
    expect(streamed).toEqual(whole);
    expect(whole.map(({ source }, index) => source.slice(whole[index - 1]?.carry.length)).join('')).toBe(text);
    expect(Math.max(...whole.map(({ source }) => source.length))).toBeLessThan(3 * HARD_CHARS);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

it('cuts between blocks where it can', () => {
  const text = '## Step\n\nSome words.\n\n1. one\n\n   ```sh\n   a\n\n   b\n   ```\n\n2. two\n\n> said\n\n'.repeat(40);
  const blocks = (source) => Lexer.lex(source).flatMap(({ type, raw }) => (type === 'space' ? [] : raw.trim()));
  expect(segmentsOf(text).length).toBeGreaterThan(3);
  expect(segmentsOf(text).flatMap(({ source }) => blocks(source))).toEqual(blocks(text));
});

it.each([
  ['a **bo', 'a **bo**'],
  ['a **bold*', 'a **bold**'],
  ['a **', 'a'],
  ['a **b** c', 'a **b** c'],
  ['**a `co', '**a `co`**'],
  ['`**` a', '`**` a'],
  ['see [this](https://sho', 'see this'],
  ['```\na ** b', '```\na ** b'],
])('finishes %j as %j', (source, finished) => expect(finishLine(source)).toBe(finished));
