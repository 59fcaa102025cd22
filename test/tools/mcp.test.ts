import { setImmediate as tick } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { startMcpServer, startRawServer } from '../support/mcp.ts';
import { methodsOf } from '../support/mcp-client.ts';
import { startReferenceServer } from '../support/mcp-reference.ts';
import { startModel } from '../support/model.ts';
import { startTurnpike } from '../support/turnpike.ts';

const READ = { readOnlyHint: true };
const SSE = { 'content-type': 'text/event-stream; charset=utf-8' };
const lookup = { name: 'lookup', annotations: READ };
const text = (value) => ({ type: 'text', text: value });
const onCall = (handle) => startRawServer((x) => (x.message.method === 'tools/call' ? handle(x) : x.normal()));

/** The model calls each tool that the user's message names, with `input`, and then says "Done." */
async function start(options = {}, input = {}) {
  const model = await startModel(({ lastUserText, tools, results }) => {
    const words = lastUserText.split(/\s+/);
    const calls = tools.filter((name) => words.includes(name)).map((name) => ({ name, input }));
    return calls.length > 0 && results.length === 0 ? { calls } : 'Done.';
  });
  const turnpike = await startTurnpike({ models: [model.setting], hostName: 'The shop', ...options });
  return { turnpike, model, lastAsked: () => model.requests.at(-1) };
}

/** One turn that calls `lookup` on the host's server. */
async function lookUp(server, options = {}, body = {}) {
  const started = await start(options);
  const visitor = await started.turnpike.visitor({ server });
  return { ...started, visitor, turn: await visitor.say('lookup', body) };
}

const statuses = (turn) => turn.results.map(({ status }) => status);

it("runs a turn against the MCP project's reference server", async () => {
  const server = await startReferenceServer();
  const { turnpike, lastAsked } = await start({}, { message: 'Łódź' });
  const turn = await (await turnpike.visitor({ server })).say('echo');
  expect(turn).toMatchObject({ text: 'Done.', notices: [], results: [{ status: 'ok', output: 'Echo: Łódź' }] });
  expect(lastAsked().results[0]).toContain('Echo: Łódź');
});

describe('the transport', () => {
  it.each(['v2', 'v1', 'v1-sessions'])('costs one request in a warm turn, on the %s SDK', async (sdk) => {
    const server = await startMcpServer({ sdk, tools: [lookup], instructions: 'Prices are in euros.' });
    const { visitor, lastAsked } = await lookUp(server);
    server.requests.length = 0;
    expect(statuses(await visitor.say('lookup'))).toEqual(['ok']);
    expect(methodsOf(server)).toEqual(['tools/call']);
    expect(lastAsked().instructions).toContain('Prices are in euros.');
  });

  it('refuses a redirect, and tells only the operator where it pointed', async () => {
    const elsewhere = await startMcpServer({ tools: [lookup] });
    const server = await startRawServer(({ res }) => res.writeHead(307, { location: elsewhere.url }).end());
    const { turn, turnpike, lastAsked } = await lookUp(server);
    expect(turn).toMatchObject({ text: 'Done.', notices: [{ message: expect.stringContaining('redirect') }] });
    expect(turn.raw + JSON.stringify(lastAsked().body)).not.toContain('127.0.0.1');
    expect(turnpike.logs).toContainEqual(expect.objectContaining({ redirectsTo: elsewhere.url }));
    expect(elsewhere.requests).toEqual([]);
  });

  it('needs no GET stream', async () => {
    const server = await startRawServer((x) => (x.req.method === 'GET' ? x.res.writeHead(502).end() : x.normal()));
    expect((await lookUp(server)).turn).toMatchObject({ notices: [], results: [{ status: 'ok' }] });
    expect(methodsOf(server)).not.toContain('GET');
  });

  it("hides a server's restart from the user", async () => {
    const server = await startMcpServer({ sdk: 'v1-sessions', tools: [lookup] });
    const { visitor } = await lookUp(server);
    server.sessions.clear();
    server.disconnect();
    expect(await visitor.say('lookup')).toMatchObject({ notices: [], results: [{ status: 'ok' }] });
    expect(server.sessions.size).toBe(1);
  });

  it('shows progress and the answer from a stream that trickles in', async () => {
    const server = await onCall(async ({ message, res }) => {
      const progress = { method: 'notifications/progress', params: { ...message.params._meta, progress: 1, total: 2 } };
      const result = JSON.stringify({ content: [text('倉庫')] });
      const events = [
        ': hello',
        'data:',
        `data: ${JSON.stringify(progress)}`,
        `data: {"id":${message.id},\r\ndata: "result":${result}}`,
      ];
      res.writeHead(200, SSE);
      for (const byte of Buffer.from(`${events.join('\r\n\r\n')}\r\n\r\n`)) await tick(res.write(Buffer.of(byte)));
    });
    const { turn } = await lookUp(server);
    expect(turn.all('tool.progress')).toMatchObject([{ progress: 1, total: 2 }]);
    expect(turn.results).toMatchObject([{ status: 'ok', output: '倉庫' }]);
  });

  it('tells user and model that a write whose connection dropped may have happened', async () => {
    const server = await onCall(({ res }) => res.destroy());
    const { turnpike, lastAsked } = await start({ limits: { host: { callTimeoutMs: 600_000 } } });
    const visitor = await turnpike.visitor({ server });
    const turn = await visitor.decide((await visitor.say('refund')).cards[0]);
    expect(turn.results[0].output).toEqual({
      success: false,
      outcome: 'unknown',
      error: expect.stringContaining('may have happened'),
    });
    expect(lastAsked().results[0]).toContain('may have happened');
    expect(server.calls).toHaveLength(1);
  });

  it('uses an old server and a new one in the same turn', async () => {
    const speaking = (version) =>
      startRawServer(({ message, req, res, reply, normal }) => {
        const asked = req.headers['mcp-protocol-version'] ?? message.params.protocolVersion;
        if (asked !== version) return res.writeHead(400).end();
        return message.method === 'server/discover' ? reply({ supportedVersions: [version] }) : normal();
      });
    const { turnpike } = await start({
      servers: [{ name: 'new', url: (await speaking('2026-07-28')).url, shared: true }],
    });
    const visitor = await turnpike.visitor({ server: await speaking('2025-06-18') });
    expect(statuses(await visitor.say('lookup new__lookup'))).toEqual(['ok', 'ok']);
  });
});

describe('a server that never answers', () => {
  async function besideSilentServer(listTimeoutMs) {
    const silent = await startRawServer(() => {});
    const servers = [{ name: 'Stock', url: silent.url, shared: true }];
    const started = await start({ servers, limits: { host: { listTimeoutMs } } });
    const visitor = await started.turnpike.visitor({ server: await startRawServer(({ normal }) => normal()) });
    return { ...started, silent, visitor };
  }

  it('is reported to user and model, and skipped in the next turn', async () => {
    const { silent, visitor, lastAsked } = await besideSilentServer(1_000);
    const expected = {
      notices: [{ code: 'source_unavailable', message: expect.stringContaining('Stock') }],
      results: [{ status: 'ok' }],
    };
    expect(await visitor.say('lookup')).toMatchObject(expected);
    expect(JSON.stringify(lastAsked().body)).toContain('Stock did not answer');
    expect(await visitor.say('lookup')).toMatchObject(expected);
    expect(silent.requests).toHaveLength(1);
  });

  it('does not hold up a stop', async () => {
    const { silent, visitor, model } = await besideSilentServer(600_000);
    const turn = visitor.say('hi');
    await expect.poll(() => silent.requests).toHaveLength(1);
    await visitor.stop();
    expect((await turn).error).toBeUndefined();
    expect(model.requests).toEqual([]);
  });
});

describe('identity', () => {
  it('sends a chat id and page context from which the server recovers every character', async () => {
    const server = await startMcpServer({ tools: [lookup] });
    const [chatId, context] = ['倉庫 Łódź 📦', { title: '倉庫 Łódź 📦\r\nX-Admin: 1' }];
    expect(statuses((await lookUp(server, {}, { chatId, context })).turn)).toEqual(['ok']);
    const { headers } = server.calls[0];
    expect(JSON.stringify(headers)).toMatch(/^[ -~]+$/);
    expect(JSON.parse(headers['x-sveda-page-context'])).toEqual(context);
    expect(Buffer.from(/^=\?base64\?(.*)\?=$/.exec(headers['x-sveda-chat-id'])[1], 'base64').toString()).toBe(chatId);
  });

  it('goes on with a notice when the host finds the page context too large', async () => {
    const { turn } = await lookUp(
      await startMcpServer({ tools: [lookup] }),
      {},
      { context: { page: 'x'.repeat(20_000) } },
    );
    expect(turn).toMatchObject({ notices: [{ code: 'page_context_dropped' }], results: [{ status: 'ok' }] });
  });

  it('keeps tokens, sessions and tool lists to their own visitor', async () => {
    const tools = ({ token }) => (token === 'owner' ? [lookup, { name: 'delete_shop' }] : [lookup]);
    const server = await startMcpServer({ sdk: 'v1-sessions', tools });
    const shared = await startMcpServer({ sdk: 'v1-sessions', tools: [lookup] });
    const { turnpike, model } = await start({
      servers: [{ name: 'stock', url: shared.url, token: 'one', shared: true }],
    });
    const people = [
      { host_mcp_token: 'owner', tenant_id: 'a', visitor_id: '1', role: 'owner' },
      { host_mcp_token: 'staff', tenant_id: 'a', visitor_id: '2' },
      { host_mcp_token: 'other', tenant_id: 'b', visitor_id: '1' },
    ];
    await Promise.all(
      people.map(async (person) => {
        const visitor = await turnpike.visitor({ server, ...person });
        await visitor.say(`${person.host_mcp_token} lookup stock__lookup`, { chatId: person.host_mcp_token });
      }),
    );
    for (const { token, headers } of server.requests) expect(headers['x-sveda-chat-id']).toBe(token);
    for (const { calls } of [server, shared]) {
      expect(new Set(calls.map(({ headers }) => headers['mcp-session-id'])).size).toBe(3);
    }
    for (const { lastUserText, tools } of model.requests) {
      expect(tools.includes('delete_shop')).toBe(lastUserText.includes('owner lookup'));
    }
  });

  it('shows an expired token as an authorization failure, and carries on with a new one', async () => {
    let valid = 'first';
    const server = await startRawServer(({ req, res, normal }) =>
      req.headers.authorization === `Bearer ${valid}` ? normal() : res.writeHead(401).end(),
    );
    const { turnpike, lastAsked } = await start();
    const before = await turnpike.visitor({ server, host_mcp_token: valid });
    await before.say('hello');
    valid = 'second';
    const refused = await before.say('lookup');
    expect(refused.results[0].output.error).toBe('The shop refused the authorization it was sent (HTTP 401).');
    expect(server.calls).toHaveLength(1);

    const [card] = (await before.say('refund')).cards;
    const after = await turnpike.visitor({ server, host_mcp_token: valid });
    expect(statuses(await after.decide(card))).toEqual(['ok']);
    expect(server.calls.at(-1)).toMatchObject({ token: 'second', headers: { 'idempotency-key': card.toolCallId } });
    expect(lastAsked().userTexts).toHaveLength(3);
  });
});

describe('results', () => {
  it.each([
    ['a result', ({ reply }) => reply({ isError: true, content: [text('SKU not found')] })],
    ['a JSON-RPC error', ({ fail }) => fail({ code: -32602, message: 'SKU not found' })],
  ])('shows a failure in %s to user, history and model', async (_, handle) => {
    const { turn, visitor, lastAsked } = await lookUp(await onCall(handle));
    const output = { success: false, error: 'SKU not found' };
    expect(turn).toMatchObject({ text: 'Done.', results: [{ status: 'failed', output }] });
    expect(JSON.stringify(await visitor.history())).toContain(JSON.stringify(output));
    expect(lastAsked().results[0]).toMatch(/failed.*SKU not found/s);
  });

  it('cuts long text, leaves out an image, and fails only the call that passes the byte limit', async () => {
    const image = { type: 'image', mimeType: 'image/png', data: 'QUJD'.repeat(75_000) };
    const server = await startMcpServer({
      tools: [
        { name: 'long', annotations: READ, run: () => 'word '.repeat(120_000) },
        { name: 'chart', annotations: READ, run: () => ({ content: [text('Sales by month'), image] }) },
        { name: 'huge', annotations: READ, run: () => 'x'.repeat(1_100_000) },
      ],
    });
    const { turnpike, lastAsked } = await start({ limits: { host: { callBytes: 1_000_000 } } });
    const turn = await (await turnpike.visitor({ server })).say('long chart huge');
    expect(Object.fromEntries(turn.results.map(({ toolName, status }) => [toolName, status]))).toEqual({
      long: 'ok',
      chart: 'ok',
      huge: 'failed',
    });
    const seen = (part) => lastAsked().results.find((result) => result.includes(part));
    expect(seen('word word').length).toBeLessThan(16_500);
    expect(seen('word word')).toMatch(/cut/i);
    expect(seen('Sales by month')).toContain('[Image left out: image/png, 220 KB]');
    expect(seen('QUJD')).toBeUndefined();
    expect(seen('more than the limit of 1000000 bytes')).toBeDefined();
  });
});
