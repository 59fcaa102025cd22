import { describe, expect, it } from 'vitest';
import { buildListing } from '../listing.ts';

const limits = { tools: 10, nameChars: 64, descriptionChars: 500, schemaBytes: 256 * 1024 };
const read = (inputSchema) => buildListing([{ name: 'tool', inputSchema }], { kind: 'host', limits });
const reasons = (inputSchema) => read(inputSchema).changes.map(({ action, reason }) => `${action} ${reason}`);
const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest });
const numbered = (count, make) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`n${i}`, make(i)]));
const ref = (index) => ({ $ref: `#/$defs/n${index}` });
/** Definitions that each lead to the next, and the last to a string. */
const chain = (length, link) =>
  object({ a: ref(0) }, { $defs: numbered(length + 1, (i) => (i < length ? link(ref(i + 1)) : { type: 'string' })) });

describe('a schema whose meaning is clear', () => {
  it.each([
    [undefined],
    [null],
    [[]],
    [true],
    [''],
    ['[]'],
    [{ properties: [] }],
    [{ type: 'OBJECT', properties: {} }],
  ])('reads %j as an object without arguments', (given) => {
    expect(read(given).tools[0].inputSchema).toEqual(object({}));
    expect(reasons(given)).toContain('changed schema_repaired');
  });

  it('reads a schema that came as a string', () => {
    const schema = object({ a: { type: 'string' } });
    expect(read(JSON.stringify(schema)).tools[0].inputSchema).toEqual(schema);
  });

  it.each([
    [[], {}],
    [null, {}],
    ['str', { type: 'string' }],
    [object([]), object({})],
    [{ items: [] }, { items: {} }],
    [{ additionalProperties: [] }, { additionalProperties: {} }],
    [{ additionalProperties: 'false' }, { additionalProperties: false }],
    [{ anyOf: [], enum: [] }, {}],
    [{ description: null, default: null }, { default: null }],
    [{ type: 'STRING' }, { type: 'string' }],
    [{ type: ['int', 'None', 'integer'] }, { type: ['integer', 'null'] }],
    [{ type: 'list[str]' }, { type: 'array' }],
    [{ type: 'any' }, {}],
    [{ maxLength: '5', minLength: -1, multipleOf: 0 }, { maxLength: 5 }],
    [{ required: 'b' }, { required: ['b'] }],
    [{ enum: { 0: 'x', 2: 'y' } }, { enum: ['x', 'y'] }],
    [object({ b: { required: true }, c: { required: false } }), object({ b: {}, c: {} }, { required: ['b'] })],
    [{ minimum: 0, exclusiveMinimum: true }, { exclusiveMinimum: 0 }],
    [{ maximum: 9, exclusiveMaximum: false }, { maximum: 9 }],
    [
      { items: [{}], additionalItems: false },
      { prefixItems: [{}], items: false },
    ],
    [{ dependencies: { b: ['c'], d: {} } }, { dependentRequired: { b: ['c'] }, dependentSchemas: { d: {} } }],
    [
      { type: 'string', enum: ['x'], nullable: true },
      { type: ['string', 'null'], enum: ['x', null] },
    ],
    [{ $ref: '#', nullable: true }, { anyOf: [{ $ref: '#' }, { type: 'null' }] }],
    [
      { $recursiveRef: '#', minimum: '1' },
      { $ref: '#', minimum: 1 },
    ],
  ])('rewrites %j as %j, and says so', (given, standard) => {
    expect(read(object({ a: given })).tools[0].inputSchema).toEqual(object({ a: standard }));
    expect(new Set(reasons(object({ a: given })))).toEqual(new Set(['changed schema_repaired']));
  });

  it.each([
    ['unknown formats and keywords', object({ a: { format: 'sku', 'x-unit': 'kg', example: { $ref: 'x' } } })],
    ['keywords as property names', object({ $ref: {}, type: {}, required: {}, nullable: {}, id: {}, $async: {} })],
    ['data that looks like a schema', object({ a: { const: { type: 'STRING' }, default: [] } })],
    ['a tree', object({ children: { type: 'array', items: { $ref: '#' } } })],
    ['odd names', object({ a: { $ref: '#/$defs/a~1b%20[c]' } }, { $defs: { 'a/b [c]': {} } })],
    ['a union at the root', { type: 'object', anyOf: [object({ a: {} }), object({ b: {} })] }],
    ['headers', object({ a: object({ b: { type: 'integer', 'x-mcp-header': 'Region-Id' } }) })],
  ])('leaves %s alone', (_name, schema) => {
    expect(read(schema)).toMatchObject({ changes: [] });
    expect(read(schema).tools[0].inputSchema).toEqual(schema);
  });

  it.each([
    'http://json-schema.org/draft-04/schema#',
    'http://json-schema.org/draft-07/schema#',
    'https://json-schema.org/draft-07/schema',
    'https://json-schema.org/draft/2019-09/schema',
    'https://json-schema.org/draft/2020-12/schema',
  ])('needs no label such as %s', ($schema) => {
    expect(read(object({}, { $schema })).tools[0].inputSchema).toEqual(object({}));
  });

  it.each([
    ['#/properties/b/items/0', { items: [{}] }, '#/properties/b/prefixItems/0'],
    ['#here', { $anchor: 'here' }, '#/properties/b'],
    ['#here', { id: '#here' }, '#/properties/b'],
    ['Node', { $id: 'Node' }, '#/properties/b'],
    ['urn:b#/not', { $id: 'urn:b', not: {} }, '#/properties/b/not'],
  ])('turns the reference %s into a pointer', ($ref, b, pointer) => {
    expect(read(object({ a: { $ref }, b })).tools[0].inputSchema.properties.a).toEqual({ $ref: pointer });
  });

  it('brings OpenAPI components into $defs', () => {
    const schema = object({ a: { $ref: '#/components/A' } }, { components: { A: { type: 'int' } } });
    const { properties, $defs } = read(schema).tools[0].inputSchema;
    expect($defs[properties.a.$ref.replace('#/$defs/', '')]).toEqual({ type: 'integer' });
  });
});

describe('an unusable schema', () => {
  const header = (name, type = 'string') => ({ type, 'x-mcp-header': name });

  it.each([
    ['schema_not_object', { type: 'array' }],
    ['schema_not_object', { items: {} }],
    ['schema_not_object', { $ref: '#/$defs/a', $defs: { a: { type: 'string' } } }],
    ['schema_not_object', 'not json'],
    ['schema_not_object', false],
    ['schema_invalid', object({ required: ['a'] })],
    ['schema_invalid', object({ a: { anyOf: 3 } })],
    ['schema_invalid', object({ a: { $ref: 3 } })],
    ['schema_ref_external', object({ a: { $ref: 'https://schemas.example/a.json' } })],
    ['schema_ref_dangling', object({ a: ref(0) })],
    ['schema_ref_dangling', object({ a: { $ref: '#/constructor' } })],
    ['schema_ref_cycle', { $ref: '#' }],
    ['schema_ref_cycle', object({ a: ref(0) }, { $defs: { n0: { anyOf: [{}, ref(1)] }, n1: { not: ref(0) } } })],
    ['schema_async', object({}, { $async: true })],
    ['schema_dialect_unknown', object({}, { $schema: 'https://schemas.example/dialect' })],
    ['schema_too_deep', `${'{"not":'.repeat(65)}true${'}'.repeat(65)}`],
    ['schema_too_complex', chain(24, (next) => ({ allOf: [next, next] }))],
    ['schema_too_complex', chain(24, (next) => object({ left: next, right: next }))],
    ['schema_too_complex', chain(24, (next) => ({ allOf: [next, next], items: { $ref: '#' } }))],
    ['schema_too_large', object({ ['k'.repeat(9000)]: { $id: 'k' }, ...numbered(50, () => ({ $ref: 'k' })) })],
    ['header_invalid', object({ a: header('') })],
    ['header_invalid', object({ a: header('Two Words') })],
    ['header_invalid', object({ a: header('A', 'number') })],
    ['header_invalid', object({ a: header('A'), b: header('a') })],
    ['header_invalid', object({ a: { items: header('A') } })],
    ['header_invalid', object({ a: ref(0) }, { $defs: { n0: header('A') } })],
  ])('is dropped as %s (%#)', (reason, schema) => {
    expect(read(schema).tools).toEqual([]);
    expect(reasons(schema)).toEqual([`dropped ${reason}`]);
  });

  it.each([
    ['properties side by side', 1000, 'schema_too_complex', (n) => object(numbered(n, () => ({})))],
    ['levels through references', 253, 'schema_too_deep', (n) => chain(n, (next) => next)],
    ['doublings', 14, 'schema_too_complex', (n) => chain(n, (next) => ({ allOf: [next, next] }))],
    [
      'combinations under unevaluatedProperties',
      150,
      'schema_too_complex',
      (n) =>
        object(
          numbered(100, () => ({})),
          { anyOf: Array(n).fill({}), unevaluatedProperties: false },
        ),
    ],
    ['characters in its paths', 199_985, 'schema_too_complex', (n) => object({ ['k'.repeat(n)]: { not: {} } })],
    ['subschemas', 3000, 'schema_too_complex', (n) => object({}, { $defs: numbered(n, () => ({})) })],
  ])('has too many %s past %i', (_name, most, reason, make) => {
    expect(reasons(make(most))).toEqual([]);
    expect(reasons(make(most + 1))).toEqual([`dropped ${reason}`]);
  });
});

describe('a pattern', () => {
  it.each([
    '^(?=a)',
    '(?<!a)b',
    '(a)\\1',
    '(?<x>a)\\k<x>',
    '[z-a]',
    'a{2,1}',
    '(',
    '\\p{Nonsense}',
    'a{1001}',
    '(a{100}){100}',
    `(${'ab'.repeat(50)}){1000}`,
    `(${'ab'.repeat(50)})(?i){1000}`,
    'a{1000}'.repeat(20),
    'a'.repeat(2001),
  ])('is kept for the model but not checked when RE2 cannot run it cheaply (%#)', (pattern) => {
    for (const schema of [object({ a: { pattern } }), object({}, { patternProperties: { [pattern]: {} } })]) {
      expect(read(schema).tools[0].inputSchema).toEqual(schema);
      expect(reasons(schema)).toEqual(['changed pattern_unchecked']);
    }
  });

  it.each(['a{1000}', 'a'.repeat(2000), '^[\\p{L}\\p{N} ]{1,255}$', '(?i)^[a-z0-9-]+$'])(
    'is checked (%#)',
    (pattern) => {
      expect(reasons(object({ a: { pattern } }))).toEqual([]);
    },
  );

  it('shares one allowance with the others in its schema, and counts once however often it is used', () => {
    expect(reasons(object(numbered(50, () => ({ pattern: 'a{1000}' }))))).toEqual([]);
    expect(reasons(object(numbered(50, (i) => ({ pattern: `${i}a{1000}` }))))).toContain('changed pattern_unchecked');
  });
});
