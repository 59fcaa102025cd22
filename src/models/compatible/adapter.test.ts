import { setImmediate as nextTick } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { startModel } from '../../../test/support/model.ts';
import { answered, callsOf, connect, events, rawBody, textOf, tool, user } from '../../../test/support/models/step.ts';

const tools = [tool('get_order'), tool('refund')];
const delta = (fields, reason = null) => ({ choices: [{ delta: fields, finish_reason: reason }] });
const say = (content) => delta({ content });
const stop = delta({}, 'stop');
const frame = (chunk) => `data: ${JSON.stringify(chunk)}`;
const piece = (index, id, name, text) => delta({ tool_calls: [{ index, id, function: { name, arguments: text } }] });
const none = undefined;

async function start(respond, setting = {}) {
  const mock = await startModel(respond);
  return { ...mock, ...(await connect({ ...mock.setting, ...setting })) };
}

describe('tool calls', () => {
  const a = { name: 'get_order', input: { id: 1 } };
  const b = { name: 'get_order', input: { id: 2 } };
  const refund = { name: 'refund', input: {} };

  it.each([
    ['no index', [piece(none, 'p', 'get_order', '{"id":1}'), piece(none, 'q', 'get_order', '{"id":2}')], [a, b]],
    ['one index', [piece(0, 'p', 'get_order', '{"id":1}'), piece(0, 'q', 'get_order', '{"id":2}')], [a, b]],
    ['one id', [piece(0, 'p', 'get_order', '{"id":1}'), piece(1, 'p', 'get_order', '{"id":2}')], [a, b]],
    ['neither', [piece(none, none, 'get_order', '{"id":1}'), piece(none, '', 'get_order', '{"id":2}')], [a, b]],
    [
      'equal calls under two ids',
      [piece(0, 'p', 'get_order', '{"id":1}'), piece(0, 'q', 'get_order', '{"id":1}')],
      [a, a],
    ],
    [
      'no arguments',
      [piece(0, 'p', 'refund', ''), piece(0, 'q', 'refund', null), piece(0, none, 'get_order', '{"id":1}')],
      [refund, refund, a],
    ],
    [
      'interleaving by index',
      [
        piece(1, 'p', 'get_order', '{"id"'),
        piece(2, 'q', 'get_order', '{"id"'),
        piece(1, none, none, ':1}'),
        piece(2, null, '', ':2}'),
      ],
      [a, b],
    ],
    [
      'interleaving by id',
      [
        piece(0, 'p', 'get_order', '{"id"'),
        piece(0, 'q', 'get_order', '{"id"'),
        piece(0, 'p', none, ':1}'),
        piece(0, 'q', none, ':2}'),
      ],
      [a, b],
    ],
    ['name and id in every piece', [piece(0, 'p', 'get_order', '{"id"'), piece(0, 'p', 'get_order', ':1}')], [a]],
    [
      'a new id in every piece',
      [piece(0, 'p', 'get_order', '{"id"'), piece(0, 'q', 'get_order', ':1}'), piece(0, 'r', '', '')],
      [a],
    ],
    ['a new index in every piece', [piece(0, 'p', 'get_order', '{"id"'), piece(1, none, none, ':1}')], [a]],
    ['a name in pieces', [piece(0, 'p', 'get_', ''), piece(0, none, 'order', '{"id":1}')], [a]],
    ['the name last', [piece(0, 'p', none, '{"id":1}'), piece(0, none, 'get_order', '')], [a]],
    [
      'a placeholder first',
      [piece(0, 'p', 'get_order', {}), piece(0, none, none, '{"id"'), piece(0, none, none, ':1}')],
      [a],
    ],
    [
      'the whole repeated',
      [piece(0, 'p', 'get_order', '{"id"'), piece(0, none, none, ':1}'), piece(0, 'p', 'get_order', '{"id":1}')],
      [a],
    ],
    ['an object', [piece(0, 'p', 'get_order', { id: 1 })], [a]],
    ['double encoding', [piece(0, 'p', 'get_order', JSON.stringify('{"id":1}'))], [a]],
    ['a fence', [piece(0, 'p', 'get_order', '```json\n{"id":1}\n```')], [a]],
    ['null and an empty list', [piece(0, 'p', 'refund', 'null'), piece(1, 'q', 'refund', '[]')], [refund, refund]],
    ['the old function_call', [delta({ function_call: { name: 'get_order', arguments: '{"id":1}' } })], [a]],
  ])('are read with %s', async (_, chunks, calls) => {
    const { step } = await start(() => events(...chunks, stop, '[DONE]'));
    expect(callsOf(await step({ tools }))).toEqual(calls);
  });

  it('keep their arguments wherever those are split', async () => {
    const value = fc.oneof(
      fc.string({ unit: fc.constantFrom('{', '}', '"', '\\', 'a') }),
      fc.constant({ a: { a: {} } }),
    );
    const cases = fc.sample(
      fc.tuple(fc.array(fc.record({ a: value }), { minLength: 1, maxLength: 3 }), fc.integer({ min: 1, max: 6 })),
      { seed: 3, numRuns: 60 },
    );
    const { step } = await start((_, index) => {
      const [inputs, size] = cases[index];
      const pieces = (input) => JSON.stringify(input).match(new RegExp(`.{1,${size}}`, 'g'));
      return events(
        ...inputs.flatMap((input, call) => pieces(input).map((text) => piece(0, `id${call}`, 'refund', text))),
        stop,
      );
    });
    for (const [inputs] of cases) expect(callsOf(await step({ tools })).map((call) => call.input)).toEqual(inputs);
  });

  it('are malformed if the output cap came before any argument, or the arguments are no object', async () => {
    const { step } = await start(() =>
      events(piece(0, 'p', 'refund', '[1]'), piece(1, 'q', 'refund', ''), delta({}, 'length')),
    );
    expect(callsOf(await step({ tools })).map((call) => call.malformed)).toEqual([
      'The arguments must be a JSON object.',
      'The arguments were cut off before their end.',
    ]);
  });

  it('are bounded in number and size', async () => {
    const many = Array.from({ length: 1_100 }, (_, index) => piece(index, `id${index}`, 'refund', '{}'));
    const long = Array.from({ length: 5 }, () => piece(0, 'p', 'refund', 'x'.repeat(1_000_000)));
    const { step } = await start((_, index) => events(...[many, long][index], stop));
    await expect(step()).rejects.toMatchObject({ explanation: 'The reply passed the limit on calls and blocks.' });
    await expect(step()).rejects.toMatchObject({ explanation: 'The reply passed the limit on characters.' });
  });
});

describe('text', () => {
  const whole = { choices: [{ message: { content: 'Łódź 📦' } }] };

  it.each([
    ['a finish reason without [DONE]', events(say('Łódź 📦'), stop)],
    ['[DONE] without a finish reason', events(say('Łódź 📦'), '[DONE]')],
    ['empty finish reasons', events(delta({ content: 'Łódź' }, ''), say(' 📦'), stop)],
    ['parts', events(say([{ type: 'text', text: 'Łódź' }, ' 📦']), stop)],
    [
      'chunks without content',
      events({ choices: [] }, 'ping', '', { choices: [{ delta: null }], error: null }, say('Łódź 📦'), stop),
    ],
    ['the whole message repeated', events(say('Łódź 📦'), whole, '[DONE]')],
    ['more after [DONE]', events(say('Łódź 📦'), '[DONE]', say('!'))],
    ['a reply that is not streamed', rawBody(JSON.stringify(whole, null, 2), 'application/json')],
    ['JSON lines', rawBody([say('Łódź'), say(' 📦'), stop].map((chunk) => JSON.stringify(chunk)).join('\n'))],
    [
      'a wrong content type, a BOM and CRLF',
      rawBody(`\ufeff: hi\r\n\r\n${frame(say('Łódź 📦'))}\r\n\r\ndata:[DONE]`, 'text/plain'),
    ],
    ['no blank lines', rawBody(`${frame(say('Łódź'))}\n${frame(say(' 📦'))}\ndata: [DONE]\n`)],
    ['half a usage chunk', rawBody(`${frame(delta({ content: 'Łódź 📦' }, 'stop'))}\n\ndata: {"usa`)],
    ['a response left open', { raw: (response) => response.write(`${frame(say('Łódź 📦'))}\n\ndata: [DONE]\n\n`) }],
    [
      'a dropped connection after the end',
      {
        raw: (response) =>
          response.write(`${frame(delta({ content: 'Łódź 📦' }, 'stop'))}\n\n`, () => response.destroy()),
      },
    ],
    [
      'one byte at a time',
      {
        async raw(response) {
          for (const byte of Buffer.from(`${frame(say('Łódź 📦'))}\n\ndata: [DONE]\n\n`))
            await nextTick(response.write(Buffer.of(byte)));
          response.end();
        },
      },
    ],
  ])('is read with %s', async (_, answer) => {
    const { step, seen } = await start(() => answer);
    expect(textOf(await step())).toBe('Łódź 📦');
    expect(seen.text).toBe('Łódź 📦');
  });

  it.each([
    ['a damaged chunk', events(say('Total: '), '{"choices":[{"del', say('0'), stop), 'llm_error'],
    [
      'an error in the choice',
      events(say('a'), { choices: [{ error: { code: 429, message: 'slow down' } }] }, '[DONE]'),
      'rate_limited',
    ],
    [
      'an error event',
      rawBody(`${frame(say('a'))}\n\nevent: error\ndata: overloaded\n\ndata: [DONE]\n\n`),
      'overloaded',
    ],
    [
      'an error field',
      rawBody('error: {"message":"exceeds the available context size"}\n\ndata: [DONE]\n\n'),
      'context_overflow',
    ],
    ['an error under status 200', rawBody('[{"error":{"code":402,"message":"No credit"}}]'), 'insufficient_credits'],
    [
      'a finish reason that is a failure',
      events(say('a'), delta({}, 'insufficient_system_resource'), '[DONE]'),
      'overloaded',
    ],
    ['a content filter', events(say('a'), delta({}, 'content_filter'), '[DONE]'), 'llm_error'],
    ['a web page', rawBody('<!doctype html><p>Sign in', 'text/html'), 'llm_error'],
    ['nothing in it', events(say(' '), stop, '[DONE]'), 'llm_error', 2],
    [
      'a refusal of a field after output',
      events(say('a'), { error: { code: 400, message: 'stream_options' } }),
      'llm_error',
    ],
  ])('is a failure with %s', async (_, answer, code, tries = 1) => {
    const { step, requests } = await start(() => answer);
    await expect(step()).rejects.toMatchObject({ code });
    expect(requests).toHaveLength(tries);
  });

  it('has its usage read from the choice, in any of its forms', async () => {
    const usage = { prompt_tokens: '12', completion_tokens: -1, prompt_cache_hit_tokens: 8 };
    const { step } = await start(() => events(say('a'), { choices: [{ finish_reason: 'stop', usage }], usage: null }));
    expect((await step()).usage).toEqual({ promptTokens: 12, completionTokens: 0, cachedTokens: 8 });
  });

  it.each([
    ['reasoning that is only in the total', { total_tokens: 135 }, { completionTokens: 103 }],
    ['a total that adds up', { total_tokens: 41 }, {}],
    ['a write to the cache', { prompt_tokens_details: { cache_write_tokens: 20 } }, { cacheWriteTokens: 20 }],
    ["a gateway's write to the cache", { cache_creation_input_tokens: 20 }, { cacheWriteTokens: 20 }],
  ])('has all that is billed counted, given %s', async (_, more, counted) => {
    const usage = { prompt_tokens: 32, completion_tokens: 9, ...more };
    const { step } = await start(() => events(say('a'), { choices: [{ finish_reason: 'stop' }], usage }));
    expect((await step()).usage).toEqual({ promptTokens: 32, completionTokens: 9, cachedTokens: 0, ...counted });
  });
});

describe('reasoning', () => {
  const signature = { google: { thought_signature: 'abc' } };
  const detail = { type: 'reasoning.text', index: 0 };

  it.each([
    ['reasoning', [delta({ reasoning: 'a<b' })], { reasoning: 'a<b' }],
    [
      'reasoning_details',
      [
        delta({ reasoning: 'a', reasoning_details: [{ ...detail, text: 'a' }] }),
        delta({ reasoning_details: [{ ...detail, text: '<b' }] }),
        delta({
          reasoning_details: [
            { ...detail, signature: 's' },
            { type: 'reasoning.encrypted', data: 'e' },
          ],
        }),
      ],
      {
        reasoning_details: [
          { ...detail, text: 'a<b', signature: 's' },
          { type: 'reasoning.encrypted', data: 'e' },
        ],
      },
    ],
    ['a thinking part', [say([{ type: 'thinking', thinking: [{ type: 'text', text: 'a<b' }] }])], {}],
    ['think tags', ['\n<thi', 'nk>a<', 'b</th', 'ink>\n\n'].map(say), {}],
  ])('in %s is not the answer, and goes back as it came', async (_, chunks, returned) => {
    const call = delta({ tool_calls: [{ id: 'abcdefghi', function: { name: 'refund' }, extra_content: signature }] });
    const { step, seen, requests } = await start((_, index) =>
      index === 0 ? events(...chunks, say('<b>'), call, stop) : 'ok',
    );
    const first = await step({ tools });
    expect(seen).toMatchObject({ reasoning: 'a<b', text: '<b>' });
    await step({ tools, messages: [user('hi'), answered(first)] });
    expect(requests[1].body.messages[2]).toMatchObject({
      content: '<b>',
      tool_calls: [{ id: 'abcdefghi', extra_content: signature }],
      ...returned,
    });
  });

  it('sent under both names is shown once', async () => {
    const { step, seen } = await start(() =>
      events(delta({ reasoning: 'Hm', reasoning_content: 'Hm' }), say('a'), stop),
    );
    await step();
    expect(seen.reasoning).toBe('Hm');
  });

  it('is switched off on DeepSeek', async () => {
    const { step, requests } = await start(() => 'ok', { id: 'compatible/deepseek/deepseek-v4', thinking: false });
    await step();
    expect(requests[0].body).toMatchObject({ model: 'deepseek/deepseek-v4', thinking: { type: 'disabled' } });
  });
});

describe('a server with rules of its own', () => {
  const result = { text: 'found', isError: false };
  const call = {
    type: 'call',
    id: 'call_1',
    name: 'refund',
    input: {},
    result,
    providerData: { callId: 'fn.lookup:3' },
  };
  const messages = [user('hi'), { role: 'assistant', model: 'compatible/other', parts: [call] }, user('and?')];

  it.each([
    [
      { detail: [{ loc: ['body', 'stream_options'], msg: 'Extra inputs are not permitted' }] },
      (body) => !body.stream_options,
    ],
    [
      { error: "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'." },
      (body) => body.max_completion_tokens === 50 && !body.max_tokens,
    ],
    [
      [{ error: { message: 'Function call is missing a thought_signature' } }],
      (body) => body.messages[2].tool_calls[0].extra_content,
    ],
    [{ message: 'System role not supported' }, (body) => body.messages[0].content === 'Be brief.\n\nhi'],
    [{ message: "Unexpected role 'user' after role 'tool'" }, (body) => body.messages[4].role === 'assistant'],
  ])('that says %j is obeyed from then on', async (body, accepts) => {
    const { step, requests } = await start((request) => (accepts(request.body) ? 'ok' : { status: 400, body }), {
      maxOutputTokens: 50,
    });
    expect(textOf(await step({ messages }))).toBe('ok');
    await step({ messages });
    expect(requests).toHaveLength(3);
  });

  it("gets the operator's headers, whose values stay out of the log", async () => {
    const echo = ({ headers }) => ({ status: 403, body: { error: `Unknown team ${headers['x-team']}` } });
    const { step } = await start(echo, { headers: { 'X-Team': 'secret-team' } });
    await expect(step()).rejects.toMatchObject({ detail: { account: 'Unknown team [key]' } });
  });

  it('gets the extra fields that the operator set', async () => {
    const { step, requests } = await start(() => 'ok', { providerOptions: { compatible: { temperature: 0 } } });
    await step();
    expect(requests[0].body.temperature).toBe(0);
  });
});

describe('llama.cpp', () => {
  it.each(['^\\w{1,64}$', '^\\d+$', '^[a-z\\-\\.]+$', '^[a-z]{1,3000}$'])(
    'is told of the pattern %s in words, since it makes no grammar of it',
    async (pattern) => {
      const { step, requests } = await start(() => 'ok');
      await step({ tools: [tool('find', { type: 'object', properties: { id: { type: 'string', pattern } } })] });
      const description = `(pattern: ${JSON.stringify(pattern)})`;
      expect(requests[0].schemas.find.properties.id).toEqual({ type: 'string', description });
    },
  );

  it('quotes a call that it cannot parse, which is neither logged nor taken for the cause', async () => {
    const message = 'Failed to parse input at pos 22: <tool_call>\nThe credit balance of Ann';
    const { step } = await start(() => events(say(null), { error: { code: 500, message, type: 'server_error' } }));
    const error = await step({ tools }).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'llm_error', detail: { account: 'server_error 500 Failed to parse input' } });
  });
});
