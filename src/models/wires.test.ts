import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { startModel, WIRES } from '../../test/support/model.ts';
import { USAGE } from '../../test/support/models/rules.ts';
import { answered, callsOf, connect, textOf, thenSilence, tool, user } from '../../test/support/models/step.ts';

const lookup = tool('lookup', { type: 'object', properties: { sku: { type: 'string' } }, required: ['sku'] });
const twoCalls = [
  { name: 'lookup', input: { sku: 'A "1" 📦' } },
  { name: 'lookup', input: { sku: 'B' } },
];
const thinkThenCall = (request) =>
  request.results.length > 0 ? 'In stock.' : { reasoning: 'Look both up.', text: 'One moment.', calls: twoCalls };

describe.each(WIRES)('the %s wire', (wire) => {
  async function start(respond, { setting = {}, limits = {} } = {}) {
    const mock = await startModel(respond, { wire });
    return { ...mock, ...(await connect({ ...mock.setting, ...setting }, { limits })) };
  }

  it('streams reasoning and text, and reports usage in one form', async () => {
    const { step, seen, requests } = await start(() => ({ reasoning: 'Greet.', text: ['Hé', 'llo 📦'] }));
    const reply = await step();
    expect(seen).toMatchObject({ reasoning: 'Greet.', text: 'Héllo 📦' });
    expect(reply).toMatchObject({ finish: 'stop', usage: USAGE, parts: [{ text: 'Greet.' }, { text: 'Héllo 📦' }] });
    expect(requests).toMatchObject([{ instructions: 'Be brief.', userTexts: ['hi'], tools: [] }]);
  });

  it('passes on each of many deltas in order, whether they come together or apart', async () => {
    const pieces = Array.from({ length: 40 }, (_, index) => ['la', 'la', '\n\n', '"📦"', `${index}`][index % 5]);
    const heard = [];
    async function* text() {
      yield* pieces.slice(0, 30);
      for (const [index, piece] of pieces.slice(30).entries()) {
        await vi.waitUntil(() => heard.length === 31 + index, { interval: 1, timeout: 10_000 });
        yield piece;
      }
    }
    const { step } = await start(() => ({ reasoning: 'la', text: text(), calls: twoCalls }));
    const reply = await step({ tools: [lookup], onDelta: (type, delta) => heard.push([type, delta]) });
    expect(heard).toEqual([['reasoning', 'la'], ...pieces.map((piece) => ['text', piece])]);
    expect([textOf(reply), callsOf(reply), reply.usage]).toMatchObject([pieces.join(''), twoCalls, USAGE]);
  });

  it("takes its key and URL from the vendor's variables", async () => {
    const mock = await startModel(() => 'Hello', { wire });
    const env = Object.fromEntries(
      Object.entries(mock.env).map(([name, value]) => [name, ` ${value}${name.endsWith('URL') ? '/' : ''}\n`]),
    );
    const { step } = await connect(env.TURNPIKE_MODELS, { env });
    expect(textOf(await step())).toBe('Hello');
  });

  it('returns reasoning with the results, even after tools and instructions changed', async () => {
    const { step, requests, refusals } = await start(thinkThenCall);
    const first = await step({ tools: [lookup] });
    expect(callsOf(first)).toEqual(twoCalls);

    const messages = [user('hi'), answered(first)];
    expect(textOf(await step({ messages, tools: [tool('refund'), lookup], instructions: 'A new day.' }))).toBe(
      'In stock.',
    );
    expect(refusals).toEqual([]);
    expect(requests[1].results).toEqual(['done', 'done']);
    expect(JSON.stringify(requests[1].body)).toContain('Look both up.');
  });

  it('marks a failed result as one', async () => {
    const { step, requests } = await start(thinkThenCall);
    const first = await step({ tools: [lookup] });
    await step({ messages: [user('hi'), answered(first, { text: 'No such SKU', isError: true })], tools: [lookup] });
    expect(JSON.stringify(requests[1].body)).toMatch(/Error: No such SKU|"No such SKU","is_error":true/);
  });

  it.each(WIRES)('takes over from a %s model without its reasoning or ids', async (otherWire) => {
    const other = await connect((await startModel(thinkThenCall, { wire: otherWire })).setting);
    const first = await other.step({ tools: [lookup] });
    const messages = [user('hi'), answered(first)];
    const stored = structuredClone(messages);

    const { step, requests, refusals } = await start(thinkThenCall);
    expect(textOf(await step({ messages, tools: [lookup] }))).toBe('In stock.');
    expect(refusals).toEqual([]);
    expect(JSON.stringify(requests[0].body)).not.toContain('Look both up.');
    expect(JSON.stringify(requests[0].body)).not.toContain(first.parts.at(-1).providerData.callId);
    expect(messages).toEqual(stored);
  });

  it('carries on when the provider no longer knows its own reasoning', async () => {
    const before = await start(thinkThenCall);
    const first = await before.step({ tools: [lookup] });
    const after = await startModel(thinkThenCall, { wire, name: before.setting.id.split('/')[1] });
    const { step } = await connect(after.setting);
    expect(textOf(await step({ messages: [user('hi'), answered(first)], tools: [lookup] }))).toBe('In stock.');
    expect(after.refusals).not.toEqual([]);
  });

  it('shows no reasoning when it is turned off, and still answers after a call', async () => {
    const { step, seen, refusals } = await start(thinkThenCall);
    const first = await step({ tools: [lookup], thinking: false });
    await step({ messages: [user('hi'), answered(first)], tools: [lookup], thinking: false });
    expect(seen).toMatchObject({ reasoning: '', text: 'One moment.In stock.' });
    expect(refusals).toEqual([]);
  });

  it('accepts any history that the loop may hold', async () => {
    const { step, setting, refusals } = await start(() => 'ok');
    const text = fc.record({ type: fc.constant('text'), text: fc.constantFrom('', ' \n', 'words', 'half \ud83d') });
    const call = fc.record({
      type: fc.constant('call'),
      id: fc.constantFrom('call_a', 'call_b'),
      name: fc.constantFrom('lookup', 'no.such tool', ''),
      input: fc.constant({}),
      result: fc.record({ text: fc.constantFrom('', 'found'), isError: fc.boolean() }),
    });
    const unfinishedReasoning = fc.constant({ type: 'reasoning', text: 'Let me' });
    const message = fc.oneof(
      fc.record({ role: fc.constant('user'), parts: fc.array(text, { maxLength: 2 }) }),
      fc.record({
        role: fc.constant('assistant'),
        model: fc.constantFrom(setting.id, 'compatible/other', undefined),
        parts: fc.array(fc.oneof(text, call, unfinishedReasoning), { maxLength: 3 }),
      }),
    );
    for (const middle of fc.sample(fc.array(message, { maxLength: 6 }), { seed: 1, numRuns: 25 })) {
      await step({ messages: [user(''), ...middle, user('go on')], tools: [lookup] });
    }
    expect(refusals).toEqual([]);
  });

  it('adapts awkward schemas, keeping their fields, and leaves out only a tool that has no usable form', async () => {
    const address = { type: 'object', properties: { city: { type: 'string' } } };
    const tree = {
      type: 'object',
      properties: { label: { type: 'string' }, children: { type: 'array', items: { $ref: '#' } } },
    };
    const tools = [
      tool('ship', { $schema: 'x', properties: { address: { $ref: '#/$defs/Address' } }, $defs: { Address: address } }),
      tool('tree', tree),
      tool('scalar', { type: 'string' }),
      tool('find', { anyOf: [address, { properties: { id: { type: 'integer' } }, required: ['id'] }] }),
      tool('odd', {
        type: 'object',
        additionalProperties: false,
        required: ['ghost'],
        properties: {
          list: { type: ['array', 'string', 'null'] },
          pair: { type: 'array', items: [{ type: 'number' }, { type: 'string' }] },
          mixed: { enum: [1, 'two', null] },
          code: { type: 'string', pattern: '\\d+', maxLength: 100_000 },
          price: { type: 'number', minimum: 0, exclusiveMinimum: true },
          anything: true,
        },
      }),
    ];
    const { step, requests, refusals, logs } = await start(() => 'ok');
    await step({ tools });
    await step({ tools });
    const { schemas } = requests[0];
    expect(refusals).toEqual([]);
    expect(Object.keys(schemas)).toEqual(['ship', 'tree', 'find', 'odd']);
    expect(schemas.ship.properties.address).toEqual(address);
    expect(schemas.tree.properties.children.items.properties.label).toEqual({ type: 'string' });
    expect(Object.keys(schemas.find.properties)).toEqual(['city', 'id']);
    expect(Object.keys(schemas.odd.properties)).toHaveLength(7);
    expect(logs).toMatchObject([
      { message: 'tool left out', tool: 'scalar', reason: 'its arguments are not an object' },
    ]);
  });

  it('has any schema accepted', async () => {
    const { schema } = fc.letrec((tie) => {
      const child = fc.oneof({ maxDepth: 2 }, fc.constantFrom({}, true, false, { type: 'string' }), tie('schema'));
      const children = fc.array(child, { maxLength: 2 });
      const keywords = {
        type: fc.constantFrom(
          'object',
          'array',
          'string',
          'integer',
          'null',
          'any',
          ['array', 'object'],
          ['string', 'null'],
        ),
        properties: fc.dictionary(fc.constantFrom('a', 'a b', 'a-b', '1st', '__proto__', ''), child, { maxKeys: 3 }),
        required: fc.constantFrom(['a'], ['$top', '$top'], true),
        items: fc.oneof(child, children),
        anyOf: children,
        oneOf: children,
        allOf: children,
        not: child,
        enum: fc.constantFrom([], ['x'], [1, 2], [{}, null]),
        const: fc.constantFrom('x', 1, null),
        $ref: fc.constantFrom('#', '#/properties/a', '#/%', 'https://schemas.example/a'),
      };
      return { schema: fc.record(keywords, { requiredKeys: [] }) };
    });
    const samples = fc.sample(schema, { seed: 2, numRuns: 100 });
    const tools = samples.map((sample, index) => tool(`tool_${index}`, { ...sample, type: 'object' }));
    const { step, requests, refusals } = await start(() => 'ok');
    await step({ tools });
    expect(refusals).toEqual([]);
    expect(requests[0].tools.length).toBeGreaterThan(95);
  });

  it('gives the tool its own argument names back', async () => {
    const rows = { type: 'array', items: { type: 'object', properties: { 'unit price €': { type: 'number' } } } };
    const tools = [tool('report', { type: 'object', properties: { 'filter[rows]': rows } })];
    const { step, requests, refusals } = await start(({ schemas, results }) => {
      const [[list, { items }]] = Object.entries(schemas.report.properties);
      return results.length > 0
        ? 'ok'
        : { calls: [{ name: 'report', input: { [list]: [{ [Object.keys(items.properties)[0]]: 5 }] } }] };
    });
    const first = await step({ tools });
    expect(callsOf(first)).toEqual([{ name: 'report', input: { 'filter[rows]': [{ 'unit price €': 5 }] } }]);
    await step({ tools, messages: [user('hi'), answered(first)] });
    const [price] = Object.keys(Object.values(requests[0].schemas.report.properties)[0].items.properties);
    expect(JSON.stringify(requests[1].body).replaceAll('\\', '')).toContain(`[{"${price}":5}]`);
    expect(refusals).toEqual([]);
  });

  it('leaves out a tool that the provider still refuses, and remembers it', async () => {
    const message = {
      compatible: "Invalid 'tools[1].function.parameters': schema is too complex.",
      openai: "Invalid schema for function 'bad': too complex.",
      anthropic: 'tools.1.custom.input_schema: JSON schema is invalid.',
      google: '* GenerateContentRequest.tools[0].function_declarations[1].parameters: too complex.',
    }[wire];
    const { step, requests, logs } = await start(({ tools }) =>
      tools.includes('bad') ? { status: 400, body: { error: { message } } } : 'ok',
    );
    const tools = [lookup, tool('bad'), tool('good')];
    await step({ tools });
    await step({ tools });
    expect(requests.map((request) => request.tools.join())).toEqual(['lookup,bad,good', 'lookup,good', 'lookup,good']);
    expect(logs).toMatchObject([{ tool: 'bad', reason: expect.stringContaining(message) }]);
  });

  it("stays within the provider's number of tools", async () => {
    const { step, requests } = await start(() => 'ok');
    await step({ tools: Array.from({ length: 520 }, (_, index) => tool(`tool_${index}`)) });
    expect(requests[0].tools).toHaveLength({ compatible: 128, google: 512 }[wire] ?? 520);
  });

  it('marks unreadable, too deep and cut-off arguments as malformed', async () => {
    const inputs = ['{"sku": oops}', `${'{"a":'.repeat(70)}1${'}'.repeat(70)}`, '{"sku":"A'];
    const { step } = await start(() => ({ calls: inputs.map((input) => ({ name: 'lookup', input })), end: 'length' }));
    const reply = await step({ tools: [lookup] });
    expect(reply.finish).toBe('length');
    expect(callsOf(reply)).toEqual(
      [/not valid JSON/, /nested/, /cut off/].map((why) => ({
        name: 'lookup',
        input: {},
        malformed: expect.stringMatching(why),
      })),
    );
  });

  describe.each([
    ['an error in the stream', (text) => ({ text, end: 'error' })],
    ['a stream without its end', (text) => ({ text, end: 'cut' })],
    ['silence', (text) => ({ text: thenSilence(...text) })],
  ])('after %s', (kind, fail) => {
    const backup = () => ({
      id: 'backup',
      label: 'Backup',
      aliases: [],
      stream: async ({ tools }) => ({ parts: [{ type: 'text', text: `I have ${tools[0].name}.` }], finish: 'stop' }),
    });

    it('moves on, with the tools, if nothing was shown', async () => {
      const { setting, requests } = await startModel(() => fail([]), { wire });
      const { step, seen } = await connect([setting, backup()], {
        limits: kind === 'silence' && { modelFirstOutputMs: 150 },
      });
      expect(textOf(await step({ tools: [lookup] }))).toBe('I have lookup.');
      expect(seen.switches).toEqual([[setting.id, 'backup']]);
      if (kind === 'silence') await expect.poll(() => requests.every((request) => request.aborted)).toBe(true);
    });

    it('fails, and joins no second answer, if text was shown', async () => {
      const { setting } = await startModel(() => fail(['Your total is']), { wire });
      const { step, seen } = await connect([setting, backup()], {
        limits: kind === 'silence' && { modelSilenceMs: 100 },
      });
      await expect(step({ tools: [lookup] })).rejects.toMatchObject({ name: 'ModelError' });
      expect(seen).toMatchObject({ text: 'Your total is', switches: [] });
    });
  });

  it('runs no call from a stream that broke off', async () => {
    const { step } = await start(() => ({ calls: twoCalls, end: 'cut' }));
    await expect(step({ tools: [lookup] })).rejects.toMatchObject({ code: 'llm_error' });
  });

  it('hangs up when the step is aborted', async () => {
    const { step, requests } = await start(() => ({ text: thenSilence('Once') }));
    const controller = new AbortController();
    const reason = new Error('stopped');
    await expect(step({ signal: controller.signal, onDelta: () => controller.abort(reason) })).rejects.toBe(reason);
    await expect.poll(() => requests[0].aborted).toBe(true);
  });

  it('hangs up when the reader of deltas throws', async () => {
    const { step, requests } = await start(() => ({ text: thenSilence('Once') }));
    const error = new Error('too long');
    const onDelta = () => {
      throw error;
    };
    await expect(step({ onDelta })).rejects.toBe(error);
    await expect.poll(() => requests[0].aborted).toBe(true);
  });

  it('hangs up on an endless event', async () => {
    const { step, requests } = await start(() => ({
      raw: (response) => response.write(`data: {"a":"${'x'.repeat(5_000_000)}`),
    }));
    await expect(step()).rejects.toMatchObject({ detail: { account: expect.stringContaining('limit on one event') } });
    await expect.poll(() => requests[0].aborted).toBe(true);
  });

  it('keeps its connection for the next step', async () => {
    const { step, requests } = await start(() => 'ok');
    for (let round = 0; round < 6; round++) await step();
    // A step may start just before the last one's connection is free again.
    expect(new Set(requests.map((request) => request.port)).size).toBeLessThan(4);
  });

  it('follows no redirect', async () => {
    const elsewhere = await startModel(() => 'ok', { wire });
    const { step } = await start(() => ({ status: 307, headers: { location: elsewhere.setting.baseUrl } }));
    await expect(step()).rejects.toMatchObject({
      detail: { status: 307, account: expect.stringContaining('base URL') },
    });
    expect([...elsewhere.requests, ...elsewhere.refusals]).toEqual([]);
  });

  it('keeps an echoed key out of the error and the log', async () => {
    const { step, logs } = await start(() => 'ok', { setting: { apiKey: 'my-wrong-key' } });
    const error = await step().catch((thrown) => thrown);
    expect(error).toMatchObject({
      message: expect.stringContaining("this assistant's settings"),
      detail: { status: 401 },
    });
    expect(error.detail.account).toContain('Incorrect API key');
    expect(JSON.stringify([error, logs])).not.toContain('my-wrong-key');
  });
});
