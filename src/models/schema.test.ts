import { expect, it } from 'vitest';
import { aliasProperties } from './aliases.ts';
import { adaptSchema } from './schema.ts';

const adapt = (schema, keeps = () => true) => adaptSchema(schema, { keeps }).schema;
const text = { type: 'string' };

it('leaves an ordinary schema as it is', () => {
  const properties = {
    status: { type: 'string', enum: ['open', 'paid'], description: 'Which orders.' },
    limit: { type: ['integer', 'null'], minimum: 1, default: 20 },
    tags: { type: 'array', items: text, maxItems: 5 },
    meta: { type: 'object', additionalProperties: text },
  };
  const schema = { type: 'object', properties, required: ['status'], additionalProperties: false };
  expect(adapt(schema)).toEqual(schema);
});

it('drops the bounds that zod puts on every integer', () => {
  const id = { type: 'integer', minimum: Number.MIN_SAFE_INTEGER, maximum: Number.MAX_SAFE_INTEGER };
  expect(adapt({ properties: { id, count: { ...id, minimum: 1 } } }).properties).toEqual({
    id: { type: 'integer' },
    count: { type: 'integer', minimum: 1 },
  });
});

it('flattens a root union into its fields, and says which go together', () => {
  const branch = (kind, field) => ({
    type: 'object',
    properties: { kind: { const: kind }, [field]: text },
    required: ['kind', field],
  });
  expect(
    adapt({ oneOf: [branch('a', 'id'), { $ref: '#/definitions/b~1c' }], definitions: { 'b/c': branch('b', 'email') } }),
  ).toEqual({
    type: 'object',
    description: 'Give one of these sets of arguments: (kind, id) or (kind, email).',
    properties: { kind: { anyOf: [{ const: 'a' }, { const: 'b' }] }, id: text, email: text },
    required: ['kind'],
  });
});

it('merges allOf and the fields of conditions', () => {
  const allOf = [
    { properties: { a: text }, required: ['a'] },
    { if: {}, else: { properties: { b: text }, required: ['b'] } },
  ];
  expect(adapt({ allOf })).toEqual({ type: 'object', properties: { a: text, b: text }, required: ['a'] });
});

it('describes a constraint that the provider does not take', () => {
  const schema = adapt(
    { properties: { zip: { type: 'string', description: 'Postcode.', pattern: '\\d' } } },
    () => false,
  );
  expect(schema.properties.zip).toEqual({ type: 'string', description: 'Postcode. (pattern: "\\\\d")' });
});

it('stays small when references double at every level', () => {
  const level = (next) => ({ type: 'object', properties: { left: { $ref: next }, right: { $ref: next } } });
  const $defs = Object.fromEntries(Array.from({ length: 24 }, (_, index) => [index, level(`#/$defs/${index + 1}`)]));
  const schema = adapt({ $ref: '#/$defs/0', $defs });
  expect(schema.properties.left.properties.right.type).toBe('object');
  expect(JSON.stringify(schema).length).toBeLessThan(10_000);
});

it('gives up on a schema that is too large at any depth', () => {
  const properties = Object.fromEntries(Array.from({ length: 500 }, (_, index) => [index, { $ref: '#/$defs/long' }]));
  const schema = { properties, $defs: { long: { description: 'x'.repeat(10_000) } } };
  expect(adaptSchema(schema, { keeps: () => true })).toEqual({ problem: expect.stringContaining('too large') });
});

it('keeps aliases apart from real names and out of free-form data', () => {
  const original = {
    properties: { 'a b': text, a_b: text, $top: text, extra: { type: 'object' } },
    required: ['$top'],
  };
  const { schema, toModel, toTool } = aliasProperties(original, /^\w+$/);
  const input = { 'a b': '1', a_b: '2', $top: '3', extra: { _top: 4, $top: 5 } };
  expect(schema.required).toEqual(['_top']);
  expect(Object.keys(toModel(input))).toEqual(Object.keys(schema.properties));
  expect(toTool(toModel(input))).toEqual(input);
});
