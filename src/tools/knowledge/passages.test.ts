import fc from 'fast-check';
import { expect, it } from 'vitest';
import { passagesOf } from './passages.ts';

const split = (text, url = 'https://help.example/a?v=1') => passagesOf('', 'a', { title: 'Guide', url, text });
const links = (text, url?) => split(text, url).map(({ title, url }) => `${title} ${new URL(url).hash}`.trim());

it.each([
  [
    '# Guide\nx\n## One\nx\n### Two\nx\n## Three\nx',
    ['Guide', 'Guide › One #one', 'Guide › One › Two #two', 'Guide › Three #three'],
  ],
  ['## Same\nx\n## Same\nx', ['Guide › Same #same', 'Guide › Same #same-1']],
  ['## What’s **new** in `v2.1`? ##\r\nx', ['Guide › What’s new in v2.1? #whats-new-in-v21']],
  ['## [Fees](/fees) {#cost}\nx', ['Guide › Fees #cost']],
  ['## C#\nx\n## Größe\nx', ['Guide › C# #c', 'Guide › Größe #gr%C3%B6%C3%9Fe']],
  ['One\n---\nx\n\n---\n\nx', ['Guide › One #one']],
  ['````sh\n# comment\n```\n# more\n````\n#hashtag\n## Real\nx', ['Guide', 'Guide › Real #real']],
])('links the sections of %j to their headings', (text, expected) => expect(links(text)).toEqual(expected));

it("keeps an article's own fragment", () => {
  expect(links('x\n## One\nx', 'https://help.example/#/guide')).toEqual(['Guide #/guide', 'Guide › One #/guide']);
});

it('loses nothing of a long section, and cuts no character in two', () => {
  const run = fc.tuple(
    fc.constantFrom('word ', 'x', '🙂', '在。', 'Line.\n', 'End.\n\n'),
    fc.integer({ min: 1, max: 900 }),
  );
  fc.assert(
    fc.property(fc.array(run, { minLength: 1, maxLength: 6 }), (runs) => {
      const text = runs.map(([piece, times]) => piece.repeat(times)).join('');
      const texts = split(text).map((passage) => passage.text);
      expect(texts.join('').replace(/\s/g, '')).toBe(text.replace(/\s/g, ''));
      expect(texts.filter((piece) => piece.length > 1_500 || !piece.isWellFormed())).toEqual([]);
    }),
    { seed: 1 },
  );
});
