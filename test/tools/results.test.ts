import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { changesTo } from '../../src/platform/apps/changes.ts';
import { appClaims } from '../../src/platform/apps/token.ts';
import { APP_TRAITS } from '../../src/platform/apps/traits.ts';
import { sha256 } from '../../src/util/json.ts';
import { serve, startMcpServer, startRawServer } from '../support/mcp.ts';
import { startMcpClient } from '../support/mcp-client.ts';
import { startModel } from '../support/model.ts';
import { startTurnpike } from '../support/turnpike.ts';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const image = { type: 'image', mimeType: 'image/jpeg', data: PNG };
const base64 = (text) => Buffer.from(text).toString('base64');
const file = (uri, mimeType, blob) => ({ type: 'resource', resource: { uri, mimeType, blob } });
const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest });

/** `result` is an object, or JSON text. */
async function answered(result, { outputSchema, ...overrides } = {}) {
  const json = typeof result === 'string' ? result : JSON.stringify(result);
  const server = await startRawServer(
    ({ message, res, normal }) =>
      message.method === 'tools/call' ? res.end(`{"id":${message.id},"result":${json}}`) : normal(),
    [{ name: 'report', outputSchema }],
  );
  const { sourceFor, logs } = startMcpClient();
  const source = sourceFor(server, overrides);
  return { source, logs, outcome: await source.call('report') };
}

describe('a 64-bit id', () => {
  const ID = '1234567890123456789';
  const refund = {
    name: 'refund',
    inputSchema: object({ id: { type: 'integer' }, note: { type: 'string' }, count: { type: 'integer' } }),
  };

  /** A server behind a relay that keeps each request's body as it came. */
  async function startShop() {
    const shop = await startRawServer(({ normal }) => normal(), [refund]);
    const bodies = [];
    const relay = createServer(async (req, res) => {
      const body = await readText(req);
      bodies.push(body);
      const reply = await fetch(shop.url, { method: 'POST', body });
      res.writeHead(reply.status).end(await reply.text());
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void relay.close().closeAllConnections());
    return { url: `http://127.0.0.1:${relay.address().port}/mcp`, bodies };
  }

  it.each([ID, `"${ID}"`])('written as %s keeps its digits on the card and on the wire', async (id) => {
    const server = await startShop();
    const input = `{"id":${id},"note":"${ID}","count":"5"}`;
    const model = await startModel(({ tools, results }) =>
      tools.length > 0 && results.length === 0 ? { calls: [{ name: 'refund', input }] } : 'Done.',
    );
    const visitor = await (await startTurnpike({ models: [model.setting] })).visitor({ server });
    const [card] = (await visitor.say('Refund it')).cards;
    expect(card.input).toEqual({ id: ID, note: ID, count: 5 });
    await visitor.decide(card, 'approve');
    expect(server.bodies.at(-1)).toContain(`"arguments":{"id":${ID},"note":"${ID}","count":5}`);
  });

  it('is not sent if it may have been rounded on its way', async () => {
    const server = await startShop();
    const model = await startModel(({ tools, results }) =>
      tools.length > 0 && results.length === 0 ? { calls: [{ name: 'refund', input: { id: Number(ID) } }] } : 'Done.',
    );
    const visitor = await (await startTurnpike({ models: [model.setting] })).visitor({ server });
    const { cards, results } = await visitor.say('Refund it');
    expect([cards, results[0].output.error]).toEqual([[], expect.stringContaining('write it in quotes')]);
  });

  it("keeps its digits in the digest of an app's token", async () => {
    const digests = [];
    const headers = (call) => {
      if (call) digests.push(appClaims({ visitor: {} }, call).args_sha256);
      return {};
    };
    await startMcpClient()
      .sourceFor(await startShop(), { headers })
      .call('refund', { note: ID, id: ID });
    expect(digests).toEqual([sha256(`{"id":${ID},"note":"${ID}"}`)]);
  });
});

describe('media in a result', () => {
  it('gives an image under its true type, whether it is a block or a file', async () => {
    const { outcome } = await answered({ content: [image, file('shop://chart', undefined, PNG)] });
    expect(outcome).toEqual({
      kind: 'ok',
      value: '[Image 1: image/png]\n\n[Image 2: image/png]',
      images: Array(2).fill({ mediaType: 'image/png', data: PNG }),
    });
  });

  it('gives a note for a damaged image, and for those past the limit', async () => {
    const { outcome } = await answered({ content: [{ ...image, data: PNG.slice(0, 48) }, ...Array(5).fill(image)] });
    expect([outcome.images.length, outcome.value.match(/Image left out/g).length]).toEqual([4, 2]);
  });

  it('reads a file of text, and hands on a document', async () => {
    const pdf = base64('%PDF-1.7');
    const csv = file('shop://a.csv', 'text/csv', base64('José,token-of-ann'));
    const { outcome } = await answered({ content: [csv, file('shop://bills/7.pdf?key=1', 'application/pdf', pdf)] });
    expect(outcome).toEqual({
      kind: 'ok',
      value: 'José,[hidden]\n\n[File: 7.pdf]',
      files: [{ name: '7.pdf', mediaType: 'application/pdf', data: pdf }],
    });
  });

  it("leaves an app's as notes", async () => {
    const { outcome } = await answered({ content: [image] }, { traits: APP_TRAITS });
    expect(outcome).toEqual({ kind: 'ok', value: '[Image left out: image/jpeg, 1 KB]', omitted: ['image'] });
  });
});

describe('an output schema', () => {
  const outputSchema = object({ id: { type: 'integer' }, totals: { additionalProperties: { type: 'number' } } });

  it.each([
    ['{"structuredContent":{"id":7}}', outputSchema, undefined],
    ['{"structuredContent":{"id":1234567890123456789}}', outputSchema, undefined],
    ['{"structuredContent":[1]}', { type: 'array' }, undefined],
    ['{"structuredContent":{"id":"7"}}', outputSchema, '"id" must be integer (found string)'],
    ['{"structuredContent":{"totals":{"ann@shop.example":"9"}}}', outputSchema, '"totals.*" must be number'],
    ['{"content":"Seven"}', outputSchema, 'had no structuredContent'],
    ['{"structuredContent":{}}', { $ref: '#/missing' }, 'cannot be used (schema_ref_dangling)'],
    [
      `{"structuredContent":${'['.repeat(60)}${']'.repeat(60)}}`,
      { allOf: Array(2).fill({ items: { $ref: '#' } }) },
      'too much work',
    ],
  ])('never costs a result (%#)', async (result, schema, mismatch) => {
    const { outcome } = await answered(result, { outputSchema: schema });
    expect(outcome.value).toEqual((await answered(result)).outcome.value);
    expect(outcome.mismatch).toEqual(mismatch && expect.stringContaining(mismatch));
  });

  it('is logged once, and is a finding for an app', async () => {
    const { source, logs, outcome } = await answered({ structuredContent: { id: 'x' } }, { outputSchema });
    await source.call('report');
    expect(logs).toMatchObject([{ tool: 'report', detail: outcome.mismatch }]);
    const [tool] = (await source.list()).tools;
    expect(tool.outputSchema).toEqual(outputSchema);
    expect(changesTo(outcome, tool, { resultChars: 100 })).toMatchObject([{ reason: 'output_mismatch' }]);
  });
});

it.each([{}, { traits: APP_TRAITS }])(
  "offers no tool that is only for a server's own interface (%#)",
  async (overrides) => {
    const tool = (name, visibility) => ({ name, _meta: { ui: { visibility } } });
    const server = await startMcpServer({
      tools: [tool('app', ['app']), tool('none', []), tool('both', ['app', 'model']), tool('any')],
    });
    expect(await startMcpClient().sourceFor(server, overrides).names()).toEqual(['any', 'both']);
  },
);

it.each([
  [405, true, /old HTTP\+SSE transport.*Streamable HTTP/],
  [404, true, /old HTTP\+SSE transport.*Streamable HTTP/],
  [404, false, /answered HTTP 404\./],
])('explains a %i to every POST, where an event stream on GET is %s', async (status, streams, message) => {
  const server = await serve(({ req, res }) =>
    req.method === 'GET' && streams
      ? res.writeHead(200, { 'content-type': 'text/event-stream' }).write('event: endpoint\ndata: /messages\n\n')
      : res.writeHead(status).end(),
  );
  await expect(startMcpClient().sourceFor(server).list()).rejects.toThrow(message);
});
