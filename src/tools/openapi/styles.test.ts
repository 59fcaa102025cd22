import { expect, it } from 'vitest';
import { writeInline, writePairs } from './styles.ts';

const VALUES = ['a', ['a', 'b'], { x: 1, y: 2 }];

it.each([
  ['simple', false, 'a a,b x,1,y,2'],
  ['simple', true, 'a a,b x=1,y=2'],
  ['label', false, '.a .a,b .x,1,y,2'],
  ['label', true, '.a .a.b .x=1.y=2'],
  ['matrix', false, ';p=a ;p=a,b ;p=x,1,y,2'],
  ['matrix', true, ';p=a ;p=a;p=b ;x=1;y=2'],
  ['json', false, '"a" ["a","b"] {"x":1,"y":2}'],
])('writes %s, exploded: %s', (style, explode, expected) => {
  expect(VALUES.map((value) => writeInline('p', value, { style, explode })).join(' ')).toBe(expected);
});

it.each([
  ['form', false, 'p=a p=a,b p=x,1,y,2'],
  ['form', true, 'p=a p=a&p=b x=1&y=2'],
  ['spaceDelimited', false, 'p=a p=a%20b p=x%201%20y%202'],
  ['pipeDelimited', false, 'p=a p=a%7Cb p=x%7C1%7Cy%7C2'],
  ['deepObject', true, 'p=a p%5B0%5D=a&p%5B1%5D=b p%5Bx%5D=1&p%5By%5D=2'],
])('writes %s into a query, exploded: %s', (style, explode, expected) => {
  const queryOf = (value) =>
    writePairs('p', value, { style, explode }, encodeURIComponent).map((pair) => pair.join('='));
  expect(VALUES.map((value) => queryOf(value).join('&')).join(' ')).toBe(expected);
});
