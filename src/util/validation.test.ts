import { expect, it } from 'vitest';
import { z } from 'zod';
import { parseOrRefuse } from './validation.ts';

it.each([
  ['a list', (item) => z.array(item), (faults) => faults],
  ['a list in an object', (item) => z.object({ list: z.array(item) }), (list) => ({ list })],
  ['the further fields of an object', (item) => z.object({}).catchall(item), (faults) => ({ ...faults })],
])('stops at the first of very many faults in %s', (_name, schemaOf, holding) => {
  let checked = 0;
  const counted = z.preprocess(() => void checked++, z.string());
  expect(() => parseOrRefuse(schemaOf(counted), holding(Array(5000).fill(0)))).toThrow(/0\]?: .*expected string/);
  expect(checked).toBe(1);
});

it('names several faults of a small value', () => {
  const schema = z.object({ name: z.string(), age: z.int() });
  expect(() => parseOrRefuse(schema, { name: 1, age: '' })).toThrow(/^name: .*; age: /);
});
