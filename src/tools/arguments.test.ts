import { Client, InMemoryTransport } from '@modelcontextprotocol/client';
import { McpServer as McpServerV1 } from '@modelcontextprotocol/sdk/server/mcp.js';
import { McpServer } from '@modelcontextprotocol/server';
import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { checkArguments } from './arguments.ts';
import { buildListing } from './listing.ts';

const rules = { kind: 'host', limits: { tools: 10, nameChars: 64, descriptionChars: 500, schemaBytes: 256 * 1024 } };
const toolWith = (inputSchema) => buildListing([{ name: 'tool', inputSchema }], rules).tools[0];
const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest });
const check = (schema, a) => checkArguments(toolWith(object({ a: schema })), { a });
const nested = (depth, wrap, leaf) => Array.from({ length: depth }).reduce(wrap, leaf);
const numbered = (count, make) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`n${i}`, make(i)]));
const TOO_MUCH = { error: expect.stringContaining('too much work') };
const INVALID = { error: expect.stringContaining('Invalid arguments') };

describe('checking arguments', () => {
  it('gives back the very same object, without defaults', () => {
    const input = { a: 1 };
    expect(checkArguments(toolWith(object({ b: { default: 2 } })), input).input).toBe(input);
    expect(input).toEqual({ a: 1 });
  });

  it.each([
    [{ type: 'integer' }, 'five', '"a" must be integer (found string)'],
    [{ items: object({}, { required: ['sku'] }) }, [{}], '"a[0].sku" is required'],
    [object({ b: {} }, { additionalProperties: false }), { c: 1 }, '"a.c" is not allowed (known: "b")'],
    [{ enum: ['x', 'y'] }, 'z', '"a" must be one of "x", "y"'],
    [{ maximum: 5 }, 6, '"a" must be <= 5'],
    [{ pattern: '^x' }, 'y', '"a" must match pattern "^x"'],
    [
      { uniqueItems: true },
      [
        { x: 1, y: 2 },
        { y: 2, x: 1 },
      ],
      '"a" must not hold the same item twice',
    ],
    [{ anyOf: [object({ b: { const: 1 } }), { type: 'null' }] }, { b: 2 }, '"a.b" must be 1'],
    [{ anyOf: [{ const: 1 }, { const: 2 }] }, 3, '"a" must be 1, or "a" must be 2'],
    [{ oneOf: [{}, {}] }, 1, '"a" must match exactly one schema in oneOf'],
    [{ propertyNames: { maxLength: 1 } }, { bc: 1 }, '"a.bc" has a name that must not have more than 1 characters'],
    [{}, ['\ud83d'], '"a[0]" holds half of a character'],
    [{}, { '\ud83d': 1 }, '"a.\\ud83d" has half of a character in its name'],
    [{}, JSON.parse('1e999'), '"a" must be a finite number'],
  ])('tells the model what is wrong under %j', (schema, value, problem) => {
    expect(check(schema, value)).toEqual({ error: `Invalid arguments: ${problem}.` });
  });

  it('keeps an error short', () => {
    const { error } = check({ enum: Array.from({ length: 500 }, (_, i) => `${i}`.repeat(100)) }, 'x'.repeat(1e5));
    expect(error.length).toBeLessThan(500);
  });

  it.each([
    [{ dependentRequired: { b: Object.keys(numbered(12_000, () => 1)) } }, { c: 1 }, { b: 1 }],
    [{ dependencies: { b: ['c'] } }, { b: 1, c: 1 }, { b: 1 }],
    [{ anyOf: [object({ b: {} })], unevaluatedProperties: false }, { b: 1 }, { c: 1 }],
    [{ multipleOf: 0.01 }, 19.99, 19.995],
    [{}, 1e18, JSON.parse('1234567890123456789')],
    [{}, nested(63, (inner) => [inner], 1), nested(64, (inner) => [inner], 1)],
    [{ const: { valueOf: 1, constructor: {} } }, { constructor: {}, valueOf: 1 }, { valueOf: 2 }],
    [{ required: ['constructor'] }, { constructor: 1 }, {}],
    [object({ toString: { type: 'string' } }), {}, { toString: 1 }],
    [
      object(JSON.parse('{"__proto__":{"type":"string"}}'), { additionalProperties: false }),
      JSON.parse('{"__proto__":"x"}'),
      JSON.parse('{"__proto__":1}'),
    ],
    [{ pattern: '^\\u00e9\\s[\\s-]\\p{Script=Greek}.$' }, 'é\u00a0\u3000λ📦', 'é  l📦'],
    [{ pattern: '\\A\\d+\\Z' }, '12', 'A12Z'],
    [{ pattern: '/^[a-z]+$/i' }, 'Ab', 'A1'],
    [{ pattern: '^(?!x)', maxLength: 1 }, 'x', 'xx'],
    [{ type: 'string', oneOf: [{ format: 'date' }, { format: 'time' }] }, '2027-01-02', 1],
    [{ type: 'string', not: { pattern: '^(?=x)' } }, 'y', 1],
    [
      { patternProperties: { '^(?!_)': {}, '^n': { type: 'number' } }, additionalProperties: false },
      { b: 1 },
      { n: '' },
    ],
  ])('tells good from bad (%#)', (schema, good, bad) => {
    expect(check(schema, good)).toEqual({ input: { a: good } });
    expect(check(schema, bad)).toEqual(INVALID);
  });

  it('keeps schemas with the same $id apart', () => {
    const typed = (type) => toolWith(object({ a: { type } }, { $id: 'urn:same' }));
    expect(checkArguments(typed('string'), { a: 1 })).toEqual(INVALID);
    expect(checkArguments(typed('number'), { a: 1 })).toEqual({ input: { a: 1 } });
  });
});

describe('a value of the wrong type', () => {
  const [integer, number, text] = ['integer', 'number', 'string'].map((type) => ({ type }));
  const ids = ['1234567890123456789', '1234567890123456790'];

  it.each([
    [integer, '5', 5],
    [number, '-19.90', -19.9],
    [{ type: 'boolean' }, 'true', true],
    [{ anyOf: [{ type: 'boolean' }, { type: 'null' }] }, 'False', false],
    [{ enum: [1, 2] }, '2', 2],
    [{ type: 'array', items: integer }, `["5", ${ids[0]}]`, [5, ids[0]]],
    [object({ b: integer, c: { type: ['string', 'integer'] } }), '{"b":"5","c":"5"}', { b: 5, c: '5' }],
    [{ items: { ...integer, minimum: 1 }, uniqueItems: true }, ids, ids],
  ])('is read in the one way that %j allows', (schema, given, read) => {
    expect(check(schema, given)).toEqual({ input: { a: read } });
  });

  it.each([
    ...['', ' 5', '007', '1,500', '1.500', '0x10', '1e3', '0.12345678901234567891', 'true'].map((text) => [
      number,
      text,
    ]),
    ...['1', 'yes', 1].map((value) => [{ type: 'boolean' }, value]),
    [integer, '5.5'],
    [text, 7],
    [{ type: 'array' }, 'a,b'],
    [{ type: 'array' }, '["\\ud83d"]'],
    [{ ...integer, maximum: 2 ** 53 }, ids[0]],
    [{ items: integer, uniqueItems: true }, [ids[0], ids[0]]],
  ])('is refused under %j if it is %j', (schema, given) => {
    expect(check(schema, given)).toEqual(INVALID);
  });

  it('is read as text, if it is an integer and the tool only reads', () => {
    expect(checkArguments({ ...toolWith(object({ a: text })), mode: 'read' }, { a: 7 })).toEqual({ input: { a: '7' } });
  });
});

describe('a null', () => {
  const text = { type: 'string' };

  it('is left out where it can only mean "not given"', () => {
    const row = object({ note: text, clear: { type: ['string', 'null'] } });
    const tool = toolWith(object({ a: text, rows: { items: { $ref: '#/$defs/row' } } }, { $defs: { row } }));
    const input = { a: null, other: null, rows: [{ note: null, clear: null }] };
    const before = structuredClone(input);
    expect(checkArguments(tool, input)).toEqual({ input: { other: null, rows: [{ clear: null }] } });
    expect(input).toEqual(before);
  });

  it.each([
    ['required', object({ b: text }, { required: ['b'] }), { b: null }],
    ['an item', { items: text }, [null]],
    [
      'allowed by another branch',
      { anyOf: [object({ b: text }), object({ b: {} }, { required: ['c'] })] },
      { b: null },
    ],
  ])('is refused where it is %s', (_name, schema, value) => {
    expect(check(schema, value)).toEqual(INVALID);
  });
});

describe('a costly schema', () => {
  const self = { $ref: '#/properties/a' };
  const deep = nested(60, (inner) => [inner], 1);

  it('matches a pattern that would backtrack for ever', () => {
    expect(check({ pattern: '^(a+)+$' }, `${'a'.repeat(100_000)}!`)).toEqual(INVALID);
    expect(check({ propertyNames: { pattern: '^(a+)+$' } }, { [`${'a'.repeat(99)}!`]: 1 })).toEqual(INVALID);
  });

  it.each([
    ['allOf', { allOf: [{ items: self }, { items: self }] }, deep],
    ['anyOf', { type: 'array', anyOf: [{ items: self }, { items: self }] }, deep],
    ['a wide pattern', { pattern: 'a[ab]{999}c?$' }, 'a'.repeat(100_000)],
  ])('gives up on %s, and stays usable', (_name, schema, value) => {
    expect(check(schema, value)).toEqual(TOO_MUCH);
    expect(checkArguments(toolWith(object({ a: schema })), {})).toEqual({ input: {} });
  });

  it('checks a large tree, and many unique items', () => {
    const node = object({ id: { type: 'integer' }, children: { items: self } });
    const tree = (id) => nested(14, (child) => ({ id: 1, children: [child, child] }), { id });
    expect(check(node, tree(1))).toHaveProperty('input');
    expect(check(node, tree('x'))).toEqual(INVALID);
    const items = Array.from({ length: 50_000 }, (_, id) => ({ id }));
    expect(check({ uniqueItems: true }, items)).toHaveProperty('input');
  });

  it('checks a union of many kinds that all hold each other', () => {
    const any = { anyOf: Array.from({ length: 30 }, (_, i) => ({ $ref: `#/$defs/n${i}` })) };
    const $defs = numbered(30, (i) => object({ kind: { const: i }, child: any }));
    const input = nested(20, (child) => ({ kind: 29, child }), { kind: 0 });
    expect(checkArguments(toolWith({ ...any, $defs }), input)).toEqual({ input });
  });

  it.each([
    ['properties', object(numbered(1000, () => ({ type: 'string', minLength: 1, enum: ['x'] })))],
    ['alternatives', { oneOf: Array.from({ length: 1000 }, (_, i) => ({ required: [`n${i}`] })) }],
    ['references', { $ref: '#/$defs/n0', $defs: numbered(255, (i) => (i < 254 ? { $ref: `#/$defs/n${i + 1}` } : {})) }],
    ['__proto__ members', nested(30, (inner) => object(Object.fromEntries([['__proto__', inner]])), {})],
  ])('compiles as many %s as a listing takes', (_name, schema) => {
    expect(checkArguments(toolWith(schema), { n5: 'x' })).toEqual({ input: { n5: 'x' } });
  });
});

describe('schemas as libraries write them', () => {
  const order = {
    lines: [{ sku: 'A', parts: [{ sku: 'B' }] }],
    payment: { kind: 'card', last4: '4242' },
    size: [1, 2],
  };

  function expectOrderChecks(tool) {
    expect(checkArguments(tool, order)).toEqual({ input: order });
    expect(checkArguments(tool, { ...order, size: null, due: null })).toEqual({
      input: { ...order, size: undefined, due: null },
    });
    const errorOf = (change) => checkArguments(tool, { ...order, ...change }).error;
    expect(errorOf({ lines: [{ sku: 'A', parts: [{}] }] })).toContain('"lines[0].parts[0].sku" is required');
    expect(errorOf({ payment: { kind: 'card', last4: 'x' } })).toContain('"payment.last4" must match');
    expect(errorOf({ size: [1, 'x'] })).toContain('"size[1]" must be integer');
  }

  it.each([
    ['v1 with zod 3', McpServerV1, z3],
    ['v1 with zod 4', McpServerV1, z],
    ['v2', McpServer, z],
  ])('checks those of the MCP SDK %s', async (_name, Server, zod) => {
    const line = zod.object({ sku: zod.string(), parts: zod.lazy(() => zod.array(line)).optional() });
    const count = zod.number().int().positive();
    const inputSchema = zod.object({
      lines: zod.array(line),
      payment: zod.discriminatedUnion('kind', [
        zod.object({ kind: zod.literal('card'), last4: zod.string().regex(/^\d{4}$/) }),
        zod.object({ kind: zod.literal('cash') }),
      ]),
      size: zod.tuple([count, count]).optional(),
      due: zod.string().date().nullish(),
    });
    const server = new Server({ name: 'shop', version: '1' });
    server.registerTool('order', { inputSchema }, () => ({ content: [] }));
    const client = new Client({ name: 'test', version: '1' });
    const [near, far] = InMemoryTransport.createLinkedPair();
    await Promise.all([server.connect(far), client.connect(near)]);
    const { tools } = await client.listTools();
    await client.close();
    expectOrderChecks(buildListing(tools, rules).tools[0]);
  });

  it('checks those of pydantic 2', () => {
    const ref = (name) => ({ $ref: `#/$defs/${name}` });
    const kind = (name) => ({ const: name, title: 'Kind', type: 'string' });
    const integer = { type: 'integer' };
    const $defs = {
      Card: object(
        { kind: kind('card'), last4: { pattern: '^\\d{4}$', type: 'string' } },
        { required: ['kind', 'last4'] },
      ),
      Cash: object({ kind: kind('cash') }, { required: ['kind'] }),
      Line: object(
        { sku: { type: 'string' }, parts: { default: [], items: ref('Line'), type: 'array' } },
        { required: ['sku'] },
      ),
    };
    const properties = {
      lines: { items: ref('Line'), title: 'Lines', type: 'array' },
      payment: {
        discriminator: { mapping: { card: '#/$defs/Card', cash: '#/$defs/Cash' }, propertyName: 'kind' },
        oneOf: [ref('Card'), ref('Cash')],
      },
      total: { anyOf: [{ type: 'number' }, { pattern: '^(?!^[-+.]*$)[+-]?0*\\d*\\.?\\d*$', type: 'string' }] },
      due: { anyOf: [{ format: 'date', type: 'string' }, { type: 'null' }], default: null },
      size: { default: [1, 1], maxItems: 2, minItems: 2, prefixItems: [integer, integer], type: 'array' },
    };
    expectOrderChecks(toolWith(object(properties, { $defs, required: ['lines', 'payment'] })));
  });

  it.each([
    ['email', z.email(), 'a@shop.example'],
    ['uuid', z.uuid(), '0b0e7c1e-6d55-4f0c-9a39-0d4f6f1c2a77'],
    ['datetime', z.iso.datetime({ offset: true }), '2027-01-02T10:00:00+01:00'],
    ['ipv6', z.ipv6(), '2001:db8::1'],
    ['base64', z.base64(), 'QUJD'.repeat(50_000)],
  ])("runs zod's pattern for %s", (_name, type, good) => {
    const tool = toolWith(z.toJSONSchema(z.object({ a: type })));
    expect(checkArguments(tool, { a: good })).toHaveProperty('input');
    expect(checkArguments(tool, { a: '?' })).toEqual(INVALID);
  });
});

describe('any schema', () => {
  const key = fc.constantFrom('a', 'b', 'c');
  const { value, schema } = fc.letrec((tie) => {
    const inner = fc.oneof({ maxDepth: 2 }, fc.boolean(), tie('schema'), tie('schema'));
    const some = fc.array(inner, { minLength: 1, maxLength: 2 });
    const item = fc.oneof({ maxDepth: 2 }, fc.constantFrom(0, 1, 1.5, 'a', 'ab', true), tie('value'));
    const keywords = Object.entries({
      type: fc.constantFrom('object', 'array', 'string', 'integer'),
      enum: fc.constantFrom([0, 'a'], [[], {}]),
      required: fc.uniqueArray(key),
      pattern: fc.constantFrom('^a$', 'b'),
      uniqueItems: fc.boolean(),
      minimum: fc.nat(2),
      properties: fc.dictionary(key, inner),
      ...Object.fromEntries(['additionalProperties', 'items', 'not', 'if', 'then'].map((name) => [name, inner])),
      ...Object.fromEntries(['anyOf', 'oneOf', 'allOf'].map((name) => [name, some])),
    }).map(([name, held]) => fc.tuple(fc.constant(name), held));
    return {
      value: fc.oneof(fc.array(item, { maxLength: 3 }), fc.dictionary(key, item, { noNullPrototype: true })),
      schema: fc.array(fc.oneof(...keywords), { maxLength: 3 }).map(Object.fromEntries),
    };
  });

  it('gives the verdict of a stock validator', () => {
    const stock = new Ajv2020({ strict: false });
    const values = fc.array(fc.oneof(value, fc.constantFrom(0, 1.5, 'a', 'ab')), { minLength: 8 });
    const agrees = fc.property(schema, values, (given, samples) => {
      for (const a of samples) expect('input' in check(given, a)).toBe(stock.validate(given, a));
    });
    fc.assert(agrees, { seed: 1, numRuns: 200 });
  });

  it('can run every pattern that it does not report', () => {
    const pieces = String.raw`a - [ ] [^ ( ) (?: (?i) | * ? {2} {1,3} { \ \s \S \d \p{L} \pL \u0041 \b [:alpha:] ^ $`;
    const pattern = fc.array(fc.constantFrom(...pieces.split(' ')), { maxLength: 6 }).map((parts) => parts.join(''));
    const runs = fc.property(pattern, (given) => void expect(check({ pattern: given }, 'a')).not.toEqual(TOO_MUCH));
    fc.assert(runs, { seed: 1, numRuns: 400 });
  });
});
