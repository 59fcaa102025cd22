import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { startRawServer } from '../../../test/support/mcp.ts';
import { startMcpClient } from '../../../test/support/mcp-client.ts';
import { nestsDeeperThan } from '../../util/json.ts';
import { quoteInexactNumbers } from '../../util/numbers.ts';

const text = (value) => ({ type: 'text', text: value });
const image = { type: 'image', mimeType: 'image/png', data: 'QUJD'.repeat(1_024) };

/** `answer` is the JSON-RPC answer's last member, as JSON text. */
async function outcomeOf(answer: (url: string) => string, overrides = {}) {
  const server = await startRawServer(({ message, res, normal }) =>
    message.method === 'tools/call' ? res.end(`{"id":${message.id},${answer(server.url)}}`) : normal(),
  );
  return startMcpClient().sourceFor(server, overrides).call('lookup');
}
const resultOf = (result) =>
  outcomeOf(() => `"result":${typeof result === 'string' ? result : JSON.stringify(result)}`);

describe('a result', () => {
  it.each([
    [
      'text beside structured content',
      { structuredContent: { a: 1 }, content: [text('2 of 90')] },
      { _text: '2 of 90', a: 1 },
    ],
    [
      'no copy of structured content',
      { structuredContent: { a: 1, b: 2 }, content: [text('{ "b": 2, "a": 1.0 }')] },
      { a: 1, b: 2 },
    ],
    ['no copy of a wrapped text', { structuredContent: { result: 'One' }, content: [text('One')] }, { result: 'One' }],
    [
      'no copy of a wrapped list',
      { structuredContent: { result: [{ a: 1 }, 2] }, content: [text('{"a":1}'), text('2')] },
      { result: [{ a: 1 }, 2] },
    ],
    [
      'other JSON beside structured content',
      { structuredContent: { _text: 1 }, content: [text('{"more":true}')] },
      { _text: '{"more":true}', result: { _text: 1 } },
    ],
    [
      'no widget',
      {
        content: [
          text('A'),
          { type: 'resource', resource: { uri: 'ui://a', text: '<html>' } },
          { type: 'resource_link', uri: 'ui://b' },
        ],
      },
      'A',
    ],
    [
      'no widget in structured content',
      { structuredContent: { uri: 'ui://a', text: '<html>' } },
      { uri: 'ui://a', text: '[File left out: 1 KB]' },
    ],
    ['structured content that is false', { structuredContent: false }, false],
    ['text beside empty structured content', { structuredContent: [], content: [text('One')] }, 'One'],
    ['JSON in a text block', { content: [text('{"price":19.90}')] }, { price: 19.9 }],
    ['text that only looks like a number', { content: [text('1.10')] }, '1.10'],
    ['a long id in a text block', { content: [text('{"id":9007199254740993}')] }, '{"id":9007199254740993}'],
    ['a long id in structured content', '{"structuredContent":[9007199254740993,7]}', ['9007199254740993', 7]],
    ['several blocks', { content: [text('A'), { type: 'resource', resource: { text: 'B' } }] }, 'A\n\nB'],
    ['an image', { content: [text('Chart'), image] }, 'Chart\n\n[Image left out: image/png, 3 KB]'],
    ['a blob', { content: [{ type: 'resource', resource: { blob: image.data } }] }, '[File left out: 3 KB]'],
    [
      'an image in structured content',
      { structuredContent: image },
      { ...image, data: '[File left out: image/png, 3 KB]' },
    ],
    [
      'a data URI',
      { content: [text(`See data:image/png;base64,${image.data}.`)] },
      'See [File left out: image/png, 4 KB].',
    ],
    [
      'a link',
      { content: [{ type: 'resource_link', name: 'Bill', uri: 'shop://bill/1' }] },
      '[Link: Bill | shop://bill/1]',
    ],
    [
      'links and resources beside structured content, unless it holds them or they are widgets',
      {
        structuredContent: { bills: ['shop://bill/1'] },
        content: [
          ...[1, 2].map((id) => ({ type: 'resource_link', uri: `shop://bill/${id}` })),
          { type: 'resource', resource: { uri: 'shop://terms', text: 'Net 30' } },
          { type: 'resource', resource: { uri: 'ui://bills', text: '<html>' } },
        ],
      },
      { bills: ['shop://bill/1'], _resources: ['[Link: shop://bill/2]', 'Net 30'] },
    ],
    [
      'a link beside a structured list',
      { structuredContent: [1], content: [{ type: 'resource_link', uri: 'shop://all' }] },
      { result: [1], _resources: ['[Link: shop://all]'] },
    ],
    ['one block outside a list', { content: text('One') }, 'One'],
    ['bare data', { orders: [1] }, { orders: [1] }],
    ['nothing', { content: [] }, { success: true, data: null }],
  ])('gives the model %s', async (_, result, value) => {
    const { omitted, ...outcome } = await resultOf(result);
    expect(outcome).toEqual({ kind: 'ok', value });
  });

  it.each([
    [{ content: [text('Chart'), { type: 'resource', resource: { text: 'B' } }] }, undefined],
    [{ content: [image, image, { ...image, type: 'audio' }] }, ['image', 'audio']],
    [{ content: [{ type: 'resource', resource: { blob: 'QUJD' } }], structuredContent: { id: 1 } }, ['file']],
  ])('names the kinds of content that the model is not given (%#)', async (result, omitted) => {
    expect((await resultOf(result)).omitted).toEqual(omitted);
  });

  it.each([
    [{ isError: true, content: [text('SKU not found'), text('Try again')] }, 'SKU not found\n\nTry again'],
    [{ isError: true, structuredContent: { code: 7 } }, '{"code":7}'],
    [{ isError: true }, 'The tool reported a failure and gave no reason.'],
  ])('reports the failure %j', async (result, error) => {
    expect(await resultOf(result)).toEqual({ kind: 'failed', error });
  });

  it.each([
    [{}, 'trusted', 'trusted'],
    [{}, 'untrusted', 'untrusted'],
    [{ isError: true }, 'trusted', 'trusted'],
    [{ isError: true }, 'untrusted', 'untrusted'],
    [{}, undefined, undefined],
  ])('passes on the mark of %j, which is %s', async (result, given, mark) => {
    const outcome = await resultOf({ ...result, content: [text('Hi')], _meta: { 'turnpike/results': given } });
    expect(outcome.mark).toBe(mark);
  });

  const deep = `${'['.repeat(100_000)}${']'.repeat(100_000)}`;
  it.each([
    ['structured content', `{"structuredContent":${deep}}`],
    ['blocks', `{"content":${deep}}`],
    ['text', JSON.stringify({ content: [text(deep)] })],
  ])('survives deep nesting in %s', async (_, result) => {
    const outcome = await resultOf(result);
    expect([outcome.kind, nestsDeeperThan(outcome.value)]).toEqual(['ok', false]);
  });

  it.each([
    ['text', (said) => `"result":${JSON.stringify({ content: [text(said)] })}`],
    [
      'JSON from PHP',
      (said) => `"result":${JSON.stringify({ content: [text(`Got "${said.replaceAll('/', '\\/')}"`)] })}`,
    ],
    ['a key', (said) => `"result":${JSON.stringify({ structuredContent: { [said]: 1 } })}`],
    ['a failure', (said) => `"result":${JSON.stringify({ isError: true, content: [text(said)] })}`],
    ['an error', (said) => `"error":${JSON.stringify({ code: -32603, message: said })}`],
  ])("hides the server's URL and the token when they are echoed in %s", async (_, answer) => {
    const token = '12|secret/token';
    const outcome = await outcomeOf((url) => answer(`POST ${url}, Bearer ${token}`), { token });
    expect(JSON.stringify(outcome)).toContain('POST [hidden], Bearer [hidden]');
  });

  it('keeps a link that merely starts like the URL', async () => {
    const outcome = await outcomeOf((url) => `"result":{"content":"${url}-guide"}`);
    expect(outcome.value).toMatch(/\/mcp-guide$/);
  });
});

describe('numbers', () => {
  it('leaves alone whatever JSON can carry', () => {
    const unchanged = (json) => {
      expect(quoteInexactNumbers(json)).toBe(json);
    };
    fc.assert(fc.property(fc.json(), unchanged), { seed: 1 });
  });

  it('keeps every digit of any integer', () => {
    const keepsDigits = (id) => {
      const [label, parsed] = JSON.parse(quoteInexactNumbers(`["\\"${id}",${id}]`));
      expect([label, String(parsed)]).toEqual([`"${id}`, String(id)]);
    };
    fc.assert(fc.property(fc.bigInt(-(2n ** 64n), 2n ** 64n), keepsDigits), { seed: 1 });
  });
});
