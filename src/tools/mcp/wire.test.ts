import { setImmediate as tick } from 'node:timers/promises';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { startMcpServer, startRawServer } from '../../../test/support/mcp.ts';
import { methodsOf, startMcpClient } from '../../../test/support/mcp-client.ts';

const SSE = { 'content-type': 'text/event-stream; charset=utf-8' };
const DONE = { kind: 'ok', value: 'done' };
const answer = ({ id }, text = 'done') =>
  JSON.stringify({ jsonrpc: '2.0', id, result: { content: [{ type: 'text', text }] } });
const onCall = (handle) => startRawServer((x) => (x.message.method === 'tools/call' ? handle(x) : x.normal()));

async function refund(handle, overrides = {}) {
  const server = await onCall(handle);
  const { sourceFor, logs } = startMcpClient();
  return { server, logs, outcome: await sourceFor(server, overrides).call('refund') };
}

describe('replies', () => {
  it.each(['\n', '\r\n', '\r'])(
    'reads events that end lines with %j, come byte by byte and never close',
    async (eol) => {
      const { outcome } = await refund(async ({ message, res }) => {
        const [head, tail] = answer(message, '倉庫 📦').split(/(?<="2.0",)/);
        const noise = [': hello', '', 'data:', '', 'data: not json', '', `data: ${answer({ id: 'other' })}`, ''];
        res.writeHead(200, SSE);
        for (const byte of Buffer.from([...noise, `data: ${head}`, `data: ${tail}`, '', ''].join(eol))) {
          res.write(Buffer.of(byte));
          await tick();
        }
      });
      expect(outcome).toEqual({ kind: 'ok', value: '倉庫 📦' });
    },
  );

  it.each([
    ['JSON labelled as HTML, after a byte order mark', { 'content-type': 'text/html' }, (m) => `\ufeff\n${answer(m)}`],
    ['JSON labelled as events', SSE, answer],
    ['an event with no blank line after it', SSE, (m) => `data: ${answer(m)}`],
    ['a batch', {}, (m) => `[{"method":"notifications/message"},${answer(m)}]`],
    ['an id as a string', {}, ({ id }) => answer({ id: String(id) })],
    ['a null error and no version', {}, ({ id }) => JSON.stringify({ id, error: null, result: { content: 'done' } })],
    ['gzip', { 'content-encoding': 'gzip' }, (m) => gzipSync(answer(m))],
    ['Brotli events', { ...SSE, 'content-encoding': 'br' }, (m) => brotliCompressSync(`data: ${answer(m)}\n\n`)],
  ])('reads %s', async (_, headers, body) => {
    expect((await refund(({ message, res }) => res.writeHead(200, headers).end(body(message)))).outcome).toEqual(DONE);
  });

  it.each(['identity', 'gzip'])('holds the byte limit exactly, with %s encoding', async (encoding) => {
    const sized =
      (bytes) =>
      ({ message, res }) => {
        const body = answer(message).padEnd(bytes);
        res.writeHead(200, { 'content-encoding': encoding }).end(encoding === 'gzip' ? gzipSync(body) : body);
      };
    const limits = { callBytes: 100_000 };
    expect((await refund(sized(100_000), { limits })).outcome).toEqual(DONE);
    expect((await refund(sized(100_001), { limits })).outcome).toEqual({
      kind: 'lost',
      cause: expect.any(String),
      error: 'The shop sent more than the limit of 100000 bytes.',
    });
  });

  it('hangs up on a reply that passes the limit, and cancels the call', async () => {
    let closed = false;
    const flood = ({ res }) => res.on('close', () => (closed = true)).write(`:${'x'.repeat(5_000)}`);
    const { server, outcome } = await refund(flood, { limits: { callBytes: 1_000 } });
    expect(outcome.kind).toBe('lost');
    await expect.poll(() => closed).toBe(true);
    await expect.poll(() => methodsOf(server)).toContain('notifications/cancelled');
  });

  it.each([
    [/limit of \d+ bytes of headers/, ({ res }) => res.writeHead(200, { 'set-cookie': 'x'.repeat(20_000) }).end()],
    [/not valid HTTP/, ({ res }) => res.socket.end('Warning: undefined index\r\n\r\n')],
    [/HTTP 429, and asks for a pause of 7 s/, ({ res }) => res.writeHead(429, { 'retry-after': '7' }).end()],
  ])('names the cause %s', async (cause, handle) => {
    expect((await refund(handle)).outcome.error).toMatch(cause);
  });

  it('answers a ping and refuses other requests', async () => {
    const answers = [];
    let finish;
    const server = await startRawServer(({ message, res, normal }) => {
      if (message.method !== 'tools/call') {
        if (!message.method && answers.push(message) === 2) finish();
        return normal();
      }
      finish = () => res.end(`data: ${answer(message)}\n\n`);
      res.write('data: {"id":"a","method":"ping"}\n\ndata: {"id":"b","method":"sampling/createMessage"}\n\n');
    });
    expect(await startMcpClient().sourceFor(server).call('refund')).toEqual(DONE);
    expect(answers).toContainEqual({ jsonrpc: '2.0', id: 'a', result: {} });
    expect(answers.find(({ id }) => id === 'b').error.code).toBe(-32601);
  });

  it('ignores a request from a server of the modern era, which has no responses', async () => {
    const server = await startRawServer(({ message, res, reply, normal }) => {
      if (message.method === 'server/discover') return reply({ supportedVersions: ['2026-07-28'] });
      if (message.method !== 'tools/call') return normal();
      res.end(`data: {"id":"a","method":"ping"}\n\ndata: ${answer(message)}\n\n`);
    });
    const { client, sourceFor } = startMcpClient();
    expect(await sourceFor(server).call('refund')).toEqual(DONE);
    await client.close();
    expect(methodsOf(server)).toEqual(['server/discover', 'tools/list', 'tools/call']);
  });

  it('thins out a flood of progress', async () => {
    const event = 'data: {"method":"notifications/progress","params":{"progress":1}}\n\n';
    const server = await onCall(({ message, res }) => res.end(`${event.repeat(2_000)}data: ${answer(message)}\n\n`));
    let reports = 0;
    expect(
      await startMcpClient()
        .sourceFor(server)
        .call('refund', {}, { onProgress: () => reports++ }),
    ).toEqual(DONE);
    expect(reports).toBeGreaterThan(0);
    expect(reports).toBeLessThan(200);
  });

  it.each([
    [200, DONE],
    [405, { kind: 'lost', error: expect.any(String), cause: expect.stringContaining('no answer in it') }],
    [404, { kind: 'lost', error: expect.any(String), cause: expect.stringContaining('no answer in it') }],
  ])('asks for the rest of a stream with event ids, which gets HTTP %i', async (status, outcome) => {
    let call;
    const server = await startRawServer(({ message, req, res, normal }) => {
      res.setHeader('mcp-session-id', 's1');
      if (req.headers['last-event-id'])
        return res.writeHead(status, SSE).end(status === 200 ? `data: ${answer(call)}\n\n` : '');
      if (message.method !== 'tools/call') return normal();
      call = message;
      res.writeHead(200, SSE).end('id: e1\nretry: 5\ndata: \n\n');
    });
    expect(await startMcpClient().sourceFor(server).call('refund')).toEqual(outcome);
    expect(methodsOf(server).slice(-4)).toEqual(['tools/list', 'GET', 'tools/call', 'GET']);
    expect(server.requests.at(-1)).toMatchObject({ token: 'token-of-ann', headers: { 'last-event-id': 'e1' } });
  });
});

describe('a write is sent at most once', () => {
  const internalError = (id) => JSON.stringify({ id, error: { code: -32603, message: 'Internal error' } });
  const rpcError =
    (code, status = 200, message = 'No') =>
    ({ fail }) =>
      fail({ code, message }, status);
  const failure =
    (text, _meta) =>
    ({ reply }) =>
      reply({ isError: true, content: [{ type: 'text', text }], _meta });

  it.each([
    ['a hang-up', 'lost', ({ res }) => res.destroy()],
    ['a hang-up in the stream', 'lost', ({ res }) => res.writeHead(200, SSE).write(': wait\n\n', () => res.destroy())],
    ['a stream that ends early', 'lost', ({ res }) => res.writeHead(200, SSE).end(': bye\n\n')],
    ['half of the JSON', 'lost', ({ message, res }) => res.end(answer(message).slice(0, 30))],
    ['an empty 202', 'lost', ({ res }) => res.writeHead(202).end()],
    ["another request's error", 'lost', ({ res }) => res.end(internalError('other'))],
    ['broken gzip', 'lost', ({ res }) => res.writeHead(200, { 'content-encoding': 'gzip' }).end('plain')],
    ["a gateway's 502", 'lost', ({ res }) => res.writeHead(502).end('Bad gateway')],
    ["a gateway's 408", 'lost', ({ res }) => res.writeHead(408).end()],
    ['a 500 that names no request', 'lost', ({ res }) => res.writeHead(500).end(internalError(null))],
    ['an error in the stream that names no request', 'lost', ({ res }) => res.end(`data: ${internalError(null)}\n\n`)],
    ['a result of an unknown type', 'lost', ({ reply }) => reply({ resultType: 'task' })],
    ['a 500 with an internal error', 'lost', ({ message, res }) => res.writeHead(500).end(internalError(message.id))],
    ['a 400 with an internal error', 'lost', ({ message, res }) => res.writeHead(400).end(internalError(message.id))],
    ['an internal error that names no request', 'lost', ({ res }) => res.end(internalError(null))],
    ...[-32001, -32603, -32000, -32002, 500, 0, undefined].map((code) => [`error ${code}`, 'lost', rpcError(code)]),
    ...[-32700, -32600, -32601, -32602].map((code) => [`error ${code}`, 'failed', rpcError(code)]),
    ['a 400 that reports a timeout', 'lost', rpcError(-32001, 400, 'Request timed out')],
    ['a 401 with the code of a timeout', 'failed', rpcError(-32001, 401)],
    ['a 429 with a code of its own', 'failed', rpcError(-32000, 429)],
    ['a 500 for bad arguments', 'failed', rpcError(-32602, 500)],
    ["an SDK's complaint about the result", 'lost', rpcError(-32602, 200, 'Invalid tools/call result: no content')],
    ['a failure', 'failed', failure('Order 7 is already refunded')],
    ['a failure marked as unknown', 'lost', failure('No word from the bank', { 'turnpike/outcome': 'unknown' })],
    ['a timeout that a gateway passes on', 'lost', failure('MCP error -32001: Request timed out')],
    ['bad arguments as a failure', 'failed', failure('MCP error -32602: Input validation error: no id')],
    ['a bad result as a failure', 'lost', failure('MCP error -32602: Output validation error: no id')],
    ...[301, 302, 303].map((status) => [`a ${status}`, 'lost', ({ res }) => res.writeHead(status).end()]),
    ['a bare 400', 'failed', ({ res }) => res.writeHead(400).end()],
    ['a 401', 'failed', ({ res }) => res.writeHead(401).end()],
    ['a 429', 'failed', ({ res }) => res.writeHead(429).end()],
    ['a redirect', 'failed', ({ res }) => res.writeHead(307, { location: '/mcp/' }).end()],
    ['a request for input', 'failed', ({ reply }) => reply({ resultType: 'input_required', requestState: 'x' })],
  ])('after %s it is %s', async (_, kind, handle) => {
    const { server, outcome } = await refund(handle, { limits: { callTimeoutMs: 600_000 } });
    expect(outcome.kind).toBe(kind);
    expect(server.calls).toHaveLength(1);
  });

  it('while a read that is answered with an error has failed', async () => {
    const server = await onCall(rpcError(-32603));
    expect(await startMcpClient().sourceFor(server).call('lookup')).toEqual({
      kind: 'failed',
      error: 'No',
      cause: 'answered with an error (code -32603)',
    });
  });

  it('is lost at the deadline, and cancelled', async () => {
    const { server, outcome } = await refund(() => {}, { limits: { callTimeoutMs: 500 } });
    expect(outcome).toEqual({
      kind: 'lost',
      error: 'The shop did not answer within 0.5 s.',
      cause: 'did not answer within 0.5 s',
    });
    await expect.poll(() => methodsOf(server).slice(-2)).toEqual(['tools/call', 'notifications/cancelled']);
  });

  it.each([
    ['are withdrawn', () => Promise.reject(new Error('Uninstalled'))],
    ['never come', () => new Promise(() => {})],
    ['would start a new header', () => ({ authorization: 'Bearer a\r\nx-admin: 1' })],
  ])('fails unsent when its credentials %s', async (_, credentials) => {
    const overrides = { headers: (call) => (call ? credentials() : {}), limits: { callTimeoutMs: 100 } };
    const { server, outcome } = await refund(({ normal }) => normal(), overrides);
    expect(outcome).toMatchObject({ kind: 'failed', unserved: true });
    expect(server.calls).toEqual([]);
  });

  it('is not lost on a connection that the server has closed as idle', async () => {
    const server = await onCall(({ normal }) => normal());
    const shop = startMcpClient().sourceFor(server);
    await shop.list();
    server.disconnect();
    expect(await shop.call('refund')).toEqual(DONE);
  });

  it('while a read is tried once more on a dead connection', async () => {
    let drops = 1;
    const server = await onCall(({ res, normal }) => (drops-- > 0 ? res.destroy() : normal()));
    const shop = startMcpClient().sourceFor(server);
    expect(await shop.call('lookup')).toEqual(DONE);
    drops = 9;
    expect((await shop.call('lookup')).kind).toBe('lost');
    expect(server.calls).toHaveLength(4);
  });
});

describe('headers', () => {
  it('carries the chat, the page and the call in ASCII', async () => {
    const chatId = '倉庫 Łódź 📦\r\nX-Admin: 1';
    const { server } = await refund(({ normal }) => normal(), { chatId, pageContext: '{"page":"\\u5009"}' });
    const { headers } = server.calls[0];
    expect(headers).toMatchObject({
      'x-sveda-chat-id': `=?base64?${Buffer.from(chatId).toString('base64')}?=`,
      'x-sveda-page-context': '{"page":"\\u5009"}',
      'idempotency-key': 'call_1',
    });
    const requestIds = server.requests.map((request) => request.headers['x-sveda-request-id']);
    expect(new Set(requestIds).size).toBe(server.requests.length);
  });

  it('mirrors marked arguments, and drops a tool that marks them wrongly', async () => {
    const marked = (type, name) => ({ type, 'x-mcp-header': name });
    const tool = (name, properties) => ({ name, inputSchema: { type: 'object', properties } });
    const to = { type: 'object', properties: { zip: marked('integer', 'Zip') } };
    const server = await startMcpServer({
      tools: [
        tool('ship', { city: marked('string', 'City'), fast: marked('boolean', 'Fast'), to }),
        tool('on_number', { a: marked('number', 'A') }),
        tool('in_array', { a: { type: 'array', items: marked('string', 'A') } }),
        tool('twice', { a: marked('string', 'A'), b: marked('string', 'a') }),
        tool('spaced', { a: marked('string', 'A B') }),
      ],
    });
    const shop = startMcpClient().sourceFor(server);
    expect(await shop.names()).toEqual(['ship']);
    expect(await shop.call('ship', { city: 'Łódź', to: { zip: 90 } })).toEqual(DONE);
    expect(Object.entries(server.calls[0].headers).filter(([name]) => name.startsWith('mcp-param'))).toEqual([
      ['mcp-param-city', '=?base64?xYHDs2TFug==?='],
      ['mcp-param-zip', '90'],
    ]);
  });

  it.each([
    ["Node's own 431", 20_000, undefined],
    ["nginx's 400", 2_000, '<h1>400 Bad Request</h1>Request Header Or Cookie Too Large'],
    ['a bare 400', 9_000, ''],
  ])('goes on without the page context after %s', async (_, chars, body) => {
    const server = await startRawServer(({ req, res, normal }) =>
      req.headers['x-sveda-page-context'] ? res.writeHead(400).end(body) : normal(),
    );
    const notices = [];
    const overrides = { pageContext: JSON.stringify('x'.repeat(chars)), onNotice: (code) => notices.push(code) };
    expect(await startMcpClient().sourceFor(server, overrides).call('refund')).toEqual(DONE);
    expect(notices).toEqual(['page_context_dropped']);
    expect(server.calls).toHaveLength(1);
  });
});
