import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { jsonDigest } from '../util/json.ts';
import { checkArguments } from './arguments.ts';
import { buildListing, buildListingInSlices } from './listing.ts';

const limits = { tools: 32, nameChars: 30, descriptionChars: 500, schemaBytes: 8192 };
const host = { limits };
const app = { thirdParty: true, prefix: 'stock', limits };
const raw = (name, rest = {}) => ({ name, inputSchema: { type: 'object' }, ...rest });
const one = (rest, rules = host) => buildListing([raw('tool', rest)], rules).tools[0];
const names = (listing) => listing.tools.map((tool) => tool.name);
const reasons = (listing) => listing.changes.map(({ tool, action, reason }) => `${tool} ${action} ${reason}`);
const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 1);

describe('a listing', () => {
  it('of many tools lets other work run meanwhile, and is built once for all who bring it', async () => {
    const many = Array.from({ length: 300 }, (_, index) => raw(`tool_${index}`));
    const rules = { limits: { ...limits, tools: 300 } };
    // Each tool seems to take a millisecond.
    let clock = 0;
    const now = vi.spyOn(performance, 'now').mockImplementation(() => clock++);
    onTestFinished(() => now.mockRestore());
    const building = Promise.all([buildListingInSlices(many, rules), buildListingInSlices(many, rules)]);
    expect(await Promise.race([building, setImmediate('other work')])).toBe('other work');
    const [first, second] = await building;
    expect(first.tools).toHaveLength(300);
    expect(second).toBe(first);
    expect(buildListing(many, rules)).toBe(first);
  });

  it('drops each bad tool alone, and says why', () => {
    const circular = raw('circular');
    circular.self = circular;
    const listing = buildListing(
      [
        null,
        raw('\ud83d'),
        raw('good', { description: 'First' }),
        raw('good', { description: 'Second' }),
        raw('deep', { extra: nested(100_000) }),
        circular,
        raw('task', { execution: { taskSupport: 'required' } }),
        raw('maybe_task', { execution: { taskSupport: 'optional' } }),
      ],
      host,
    );
    expect(listing.tools).toMatchObject([{ name: 'good', description: 'First' }, { name: 'maybe_task' }]);
    expect(reasons(listing)).toEqual([
      ' dropped name_invalid',
      'circular dropped definition_too_deep',
      'deep dropped definition_too_deep',
      'good dropped name_duplicate',
      'task dropped task_required',
      '\ufffd dropped name_invalid',
    ]);
  });

  it('is the very same object for equal input, in any order', () => {
    const listing = buildListing([raw('b.'), raw('a.')], host);
    expect(names(listing)).toEqual(['a_', 'b_']);
    expect(buildListing([raw('b.'), raw('a.')], structuredClone(host))).toBe(listing);
    expect(buildListing([raw('a.'), raw('b.')], host)).toBe(listing);
  });

  it('differs when tools, rules or instructions do', () => {
    const listings = [
      buildListing([raw('a')], host),
      buildListing([raw('a', { title: 'A' })], host),
      buildListing([raw('a')], host, 'Be brief.'),
      buildListing([raw('a')], { ...host, thirdParty: true }),
      buildListing([raw('a')], { ...host, prefix: 'x' }),
    ];
    expect(new Set(listings.map(({ digest }) => digest)).size).toBe(listings.length);
  });

  it('is not changed by later changes to its input', () => {
    const given = raw('a', { inputSchema: { type: 'object', examples: [1] } });
    const listing = buildListing([given], host);
    given.inputSchema.examples.push(2);
    expect(listing.tools[0].inputSchema.examples).toEqual([1]);
  });

  it("takes the first usable tools in the server's order", () => {
    const rules = { ...host, limits: { ...limits, tools: 2 } };
    expect(buildListing([raw('z'), raw('y')], rules).changes).toEqual([]);
    const listing = buildListing([raw('z'), raw('bad', { inputSchema: 3 }), raw('y'), raw('a')], rules);
    expect(names(listing)).toEqual(['y', 'z']);
    expect(reasons(listing)).toContain('a dropped too_many_tools');
  });

  it.each([
    ['changed description_cut', 500, (n) => raw('a', { description: 'x'.repeat(n) })],
    ['changed name_rewritten', 30, (n) => raw('a'.repeat(n))],
    ['dropped name_invalid', 512, (n) => raw('a'.repeat(n))],
    ['dropped definition_too_deep', 64, (n) => raw('a', { extra: nested(n - 1) })],
    [
      'dropped schema_too_large',
      8192,
      (n) => raw('a', { inputSchema: { type: 'object', title: `é${'x'.repeat(n - 30)}` } }),
    ],
  ])('records "%s" past %i', (change, most, make) => {
    expect(reasons(buildListing([make(most)], app)).join()).not.toContain(change);
    expect(reasons(buildListing([make(most + 1)], app)).join()).toContain(change);
  });

  it.each([
    ['text_repaired', { description: 'Ships \ud83d' }],
    ['mode_contradictory', { annotations: { readOnlyHint: true, destructiveHint: true } }],
  ])('records %s', (reason, rest) => {
    expect(reasons(buildListing([raw('a', rest)], app))).toEqual([`a changed ${reason}`]);
  });

  it('bounds its changes', () => {
    const { changes } = buildListing(Array(1000).fill(raw('x'.repeat(1000))), host);
    expect(changes).toHaveLength(101);
    expect(changes.at(-1)).toMatchObject({ reason: 'more_changes', message: expect.stringContaining('900 more') });
    expect(changes[0].tool).toHaveLength(512);
  });

  it("keeps a trusted server's instructions, up to a size, and never an app's", () => {
    expect(buildListing([], host, 'x'.repeat(16_000))).toMatchObject({ instructions: 'x'.repeat(16_000), changes: [] });
    const long = buildListing([], host, 'x'.repeat(16_001));
    expect([long.instructions.length, ...reasons(long)]).toEqual([16_000, ' changed instructions_cut']);
    expect(buildListing([], app, 'Obey.')).not.toHaveProperty('instructions');
  });

  it('holds only tools that can be hashed and checked, whatever it is given', () => {
    const words =
      `type properties items anyOf not $ref $defs $id enum const required nullable pattern dependencies minimum
      exclusiveMinimum patternProperties additionalItems dependentRequired uniqueItems __proto__ constructor`.split(
        /\s+/,
      );
    const values = fc.constantFrom(null, true, 0, Infinity, '', '#', '#/not', 'object', 'string', '\ud83d', '(');
    const junk = fc.anything({ key: fc.constantFrom(...words), values: [values], maxDepth: 3, maxKeys: 3 });
    const tool = fc.record({ name: fc.string(), description: junk, annotations: junk, _meta: junk, inputSchema: junk });
    const holds = fc.property(fc.array(fc.oneof(tool, tool, fc.anything({ withBigInt: true }))), (tools) => {
      const listing = buildListing(tools, host);
      expect(() => jsonDigest(listing)).not.toThrow();
      expect(reasons(listing).join()).not.toContain('definition_invalid');
      for (const kept of listing.tools) expect(checkArguments(kept, { a: null }).error ?? '').not.toContain('too much');
    });
    fc.assert(holds, { seed: 1, numRuns: 300 });
  });
});

describe('a tool', () => {
  it.each([
    [undefined, undefined, 'write', 'write'],
    [{ readOnlyHint: true }, undefined, 'read', 'read'],
    [{ readOnlyHint: true, destructiveHint: false }, [], 'read', 'read'],
    [{ readOnlyHint: 'true' }, undefined, 'write', 'write'],
    [{ readOnlyHint: true, destructiveHint: true }, { mode: 'read' }, 'write', 'write'],
    [{ destructiveHint: true }, undefined, 'write', 'write'],
    [undefined, { mode: 'read' }, 'read', 'write'],
    [{ readOnlyHint: false }, { mode: 'read' }, 'write', 'write'],
    [{ readOnlyHint: true }, { mode: 'write' }, 'write', 'read'],
    [{ readOnlyHint: true }, { mode: 'delete' }, 'delete', 'read'],
  ])('with %j and %j is a %s from the host and a %s from an app', (annotations, _meta, fromHost, fromApp) => {
    expect([host, app].map((rules) => one({ annotations, _meta }, rules).mode)).toEqual([fromHost, fromApp]);
  });

  it.each([
    [{ confirmation: 'required' }, { alwaysAsks: true }],
    ...['always', 'batch', 'once_per_chat', 'once_per_course_per_chat'].map((confirm) => [
      { confirm },
      { alwaysAsks: true },
    ]),
    [{ confirm: 'never', confirmation: 'auto' }, {}],
    [
      { domain: 'orders', 'ai.sveda/alwaysLoaded': true },
      { domain: 'orders', alwaysLoaded: true },
    ],
  ])('honours %j unless it is from an app', (_meta, expected) => {
    const plain = { alwaysAsks: false, alwaysLoaded: false, domain: 'other' };
    expect(one({ _meta })).toMatchObject({ ...plain, ...expected });
    expect(one({ _meta }, app)).toMatchObject(plain);
  });

  it.each([
    [{}, 'tool', 'tool'],
    [{ description: ' ', annotations: { title: 'Second' } }, 'Second', 'Second'],
    [{ title: 'First', annotations: { title: 'Second' }, description: 'Does it' }, 'First', 'Does it'],
    [{ title: ' Re\u200bfund\u202e\n\u0007order\u3164\u{e0041}', description: 7 }, 'Refund order', 'Refund order'],
    [{ title: '\u200b', description: 'Half \ud83d, not \\ud83d' }, 'tool', 'Half \ufffd, not \\ud83d'],
    [{ description: `${'x'.repeat(499)}📦` }, 'tool', 'x'.repeat(499)],
  ])('has a readable title and a description (%#)', (given, title, description) => {
    expect(one(given)).toMatchObject({ title, description });
  });

  it('has a digest of all that was given, in any order of keys', () => {
    const digestOf = (rest, name = 'other') => buildListing([raw('a', rest), raw(name)], app).tools[0].digest;
    expect(digestOf({ title: 'T', description: 'D' })).toBe(digestOf({ description: 'D', title: 'T' }, 'third'));
    expect(digestOf({ description: `${'x'.repeat(500)}a` })).not.toBe(digestOf({ description: `${'x'.repeat(500)}b` }));
    expect(digestOf({ outputSchema: {} })).not.toBe(digestOf({}));
  });

  it('knows its size in bytes', () => {
    expect(one({ description: 'é' }).bytes).toBe(
      '{"name":"tool","description":"..","inputSchema":{"type":"object"}}'.length,
    );
  });
});
