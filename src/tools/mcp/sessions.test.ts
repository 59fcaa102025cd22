import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, expect, it } from 'vitest';
import { startMcpServer, startRawServer } from '../../../test/support/mcp.ts';
import { methodsOf, startMcpClient } from '../../../test/support/mcp-client.ts';
import { APP_TRAITS } from '../../platform/apps/traits.ts';

const DONE = { kind: 'ok', value: 'done' };
const HANDSHAKE = ['initialize', 'notifications/initialized'];
const tools = [{ name: 'add', run: ({ a, b }) => ({ sum: a + b }) }];
const noHeaders = () => ({});

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

describe.each([
  ['v2', ['server/discover'], '2026-07-28'],
  ['v1', ['server/discover', ...HANDSHAKE], '2025-11-25'],
  ['v1-sessions', ['server/discover', ...HANDSHAKE], '2025-11-25'],
])('a server on the %s SDK', (sdk, opening, version) => {
  it('is listed once, and then costs one request a call', async () => {
    const server = await startMcpServer({ sdk, tools, instructions: 'Be exact.' });
    const { sourceFor } = startMcpClient();
    expect((await sourceFor(server).list()).instructions).toBe('Be exact.');
    expect(await sourceFor(server).call('add', { a: 1, b: 2 })).toEqual({ kind: 'ok', value: { sum: 3 } });
    expect(await sourceFor(server).call('add', { a: 2, b: 2 })).toEqual({ kind: 'ok', value: { sum: 4 } });
    const listening = sdk === 'v1-sessions' ? ['GET'] : [];
    expect(methodsOf(server)).toEqual([...opening, 'tools/list', ...listening, 'tools/call', 'tools/call']);
    expect(server.calls[0].headers['mcp-protocol-version']).toBe(version);
  });

  it('reports progress, and is told when the turn stops', async () => {
    let cancelled = false;
    const run = (_, { progress, signal }) => {
      progress(1, 2, 'Half\nway');
      return new Promise(() => signal.addEventListener('abort', () => (cancelled = true)));
    };
    const server = await startMcpServer({ sdk, tools: [{ name: 'slow', run }] });
    const stop = new AbortController();
    const reports = [];
    const onProgress = (report) => reports.push(report) && stop.abort();
    const outcome = await startMcpClient().sourceFor(server).call('slow', {}, { signal: stop.signal, onProgress });
    expect(outcome).toMatchObject({ kind: 'lost', error: 'The shop had not answered when the turn was stopped.' });
    expect(reports).toEqual([{ progress: 1, total: 2, message: 'Half way' }]);
    await expect.poll(() => cancelled).toBe(true);
    await expect.poll(() => methodsOf(server).includes('notifications/cancelled')).toBe(sdk !== 'v2');
  });

  it('keeps nothing of a finished turn in memory', async () => {
    const server = await startMcpServer({ sdk, tools });
    const { sourceFor } = startMcpClient();
    async function runTurn() {
      const notices = [];
      await sourceFor(server, { headers: noHeaders, onNotice: notices.push.bind(notices) }).call('add', { a: 1, b: 2 });
      return new WeakRef(notices);
    }
    const turn = await runTurn();
    await expect.poll(() => collectGarbage() ?? Boolean(turn.deref()), { interval: 100 }).toBe(false);
  });

  it('leaves what a call could reach to the next minor collection', async () => {
    const shop = startMcpClient().sourceFor(await startMcpServer({ sdk, tools }));
    async function call() {
      const turn = Array(2 ** 17).fill(0);
      await shop.call('add', { a: 1, b: 2 }, { onProgress: () => turn });
    }
    await call();
    collectGarbage();
    const before = getHeapStatistics().used_heap_size;
    for (let count = 0; count < 20; count++) {
      await call();
      collectGarbage({ type: 'minor' });
    }
    // Each call's turn takes a megabyte.
    expect(getHeapStatistics().used_heap_size - before).toBeLessThan(10 * 2 ** 20);
  });

  it('gives each of many calls at once its own answer', async () => {
    const shop = startMcpClient().sourceFor(await startMcpServer({ sdk, tools }));
    const outcomes = await Promise.all([0, 1, 2, 3, 4].map((a) => shop.call('add', { a, b: 10 })));
    expect(outcomes.map(({ value }) => value.sum)).toEqual([10, 11, 12, 13, 14]);
  });
});

describe('finding the protocol version', () => {
  it('works down to an old server that answers anything newer with a bare 400, and remembers', async () => {
    const server = await startRawServer(({ message, req, res, normal }) => {
      const version = req.headers['mcp-protocol-version'] ?? message.params.protocolVersion;
      return version === '2025-06-18' ? normal() : res.writeHead(400).end();
    });
    const { sourceFor } = startMcpClient();
    expect(await sourceFor(server).call('refund')).toEqual(DONE);
    server.requests.length = 0;
    await sourceFor(server, { scope: 'bob' }).list();
    expect(methodsOf(server)).toEqual([...HANDSHAKE, 'tools/list']);
  });

  it.each([
    ['an empty 202', ({ res }) => res.writeHead(202, { 'content-type': 'application/json' }).end()],
    ['a page of HTML', ({ res }) => res.writeHead(404).end('<h1>Not found</h1>')],
    ['a handshake result', ({ reply }) => reply({ protocolVersion: '2025-11-25' })],
    ['a crash', ({ res }) => res.writeHead(500).end()],
    ['a hang-up', ({ res }) => res.destroy()],
  ])('shakes hands with a server that meets the probe with %s', async (_, answer) => {
    const server = await startRawServer((x) => (x.message.method === 'server/discover' ? answer(x) : x.normal()));
    expect(await startMcpClient().sourceFor(server).call('refund')).toEqual(DONE);
  });

  it('forgives a bare handshake result and a refused notification', async () => {
    const server = await startRawServer(({ message, reply, fail, normal }) => {
      if (message.method === 'initialize') return reply({ capabilities: [], instructions: null });
      return message.id ? normal() : fail({ code: -32601, message: 'Unknown method' }, 400);
    });
    expect(await startMcpClient().sourceFor(server).call('refund')).toEqual(DONE);
  });

  it('names no mode of elicitation to a server from before there were any', async () => {
    const server = await startRawServer(({ message, res, normal }) =>
      message.params?.capabilities?.elicitation.form ? res.writeHead(400).end('Unrecognized field "form"') : normal(),
    );
    expect(await startMcpClient().sourceFor(server).call('refund')).toEqual(DONE);
  });

  it.each([
    ['handshake', 'initialize', ({ reply }) => reply({ protocolVersion: '2099-01-01' })],
    ['refusal', 'server/discover', ({ fail }) => fail({ code: -32022, data: { supported: ['2099-01-01'] } }, 400)],
  ])('goes no further with a server whose %s names only unknown versions', async (_, method, answer) => {
    const server = await startRawServer((x) => (x.message.method === method ? answer(x) : x.normal()));
    await expect(startMcpClient().sourceFor(server).list()).rejects.toThrow(
      'speaks no version of MCP that Turnpike does',
    );
    expect(methodsOf(server)).not.toContain('tools/list');
  });

  it.each([-32020, -32021])('tries no handshake after the modern error %i, and logs that', async (code) => {
    const server = await startRawServer(({ fail }) => fail({ code, message: 'No' }, 400));
    const { sourceFor, logs } = startMcpClient();
    await expect(sourceFor(server).list()).rejects.toThrow('HTTP 400');
    expect([methodsOf(server), logs]).toMatchObject([['server/discover'], [{ rpcCode: code }]]);
  });

  it('keeps no session whose handshake was cut off by a rate limit', async () => {
    const server = await startRawServer((x) => (x.message.id ? x.normal() : x.res.writeHead(429).end()));
    await expect(startMcpClient().sourceFor(server).list()).rejects.toThrow('HTTP 429');
  });

  it.each([401, 403, 429, 500, 503])('does not let HTTP %i decide the era', async (status) => {
    let broken = true;
    const server = await startRawServer((x) => {
      if (x.message.method !== 'server/discover') return x.normal();
      return broken ? x.res.writeHead(status).end() : x.reply({ supportedVersions: ['2026-07-28'] });
    });
    const { sourceFor } = startMcpClient();
    await Promise.allSettled([sourceFor(server).list()]);
    broken = false;
    await sourceFor(server, { scope: 'bob' }).list();
    expect(server.requests.at(-1).headers['mcp-protocol-version']).toBe('2026-07-28');
  });

  it.each([true, false])(
    'follows a server that changes era, running each write once (kept: %s)',
    async (keepSession) => {
      let modern = false;
      let ran = 0;
      const server = await startRawServer(({ message, req, res, reply, fail, normal }) => {
        if ((req.headers['mcp-protocol-version'] === '2026-07-28') !== modern) {
          const unsupported = { code: -32022, message: 'No', data: { supported: ['2026-07-28'] } };
          return modern ? fail(unsupported, 400) : res.writeHead(400).end();
        }
        if (message.method === 'tools/call') ran++;
        return message.method === 'server/discover' ? reply({ supportedVersions: ['2026-07-28'] }) : normal();
      });
      const shop = startMcpClient().sourceFor(server, { keepSession });
      for (modern of [false, true, false]) expect(await shop.call('refund')).toEqual(DONE);
      expect(ran).toBe(3);
    },
  );
});

describe('sessions', () => {
  it('keeps one for each scope, and ends them on close', async () => {
    const server = await startMcpServer({ sdk: 'v1-sessions', tools });
    const { client, sourceFor } = startMcpClient();
    await sourceFor(server).call('add');
    await sourceFor(server, { scope: 'bob' }).call('add');
    expect(new Set(server.calls.map(({ headers }) => headers['mcp-session-id'])).size).toBe(2);
    await client.close();
    expect(server.sessions.size).toBe(0);
  });

  it('opens and ends one for each call where none is kept, with new credentials for each request', async () => {
    const server = await startMcpServer({ sdk: 'v1-sessions', tools });
    let made = 0;
    const headers = (call) => ({ authorization: `Bearer ${++made}`, 'x-call': JSON.stringify(call ?? null) });
    const app = startMcpClient().sourceFor(server, { traits: APP_TRAITS, prefix: 'sums', keepSession: false, headers });
    await app.list();
    await expect.poll(() => server.sessions.size).toBe(0);
    server.requests.length = 0;
    await app.call('add', { a: 1, b: 1 });
    await expect.poll(() => methodsOf(server)).toEqual([...HANDSHAKE, 'GET', 'tools/call', 'DELETE']);
    expect(new Set(server.requests.map(({ token }) => token)).size).toBe(5);
    const bound = server.requests.map(({ headers }) => JSON.parse(headers['x-call']));
    expect(bound).toEqual([null, null, null, { name: 'add', input: { a: 1, b: 1 } }, null]);
  });

  async function serverThatRefuses(times, refuse) {
    let sessions = 0;
    return startRawServer((x) => {
      if (x.message.method === 'initialize') x.res.setHeader('mcp-session-id', `s${++sessions}`);
      return x.message.method === 'tools/call' && sessions <= times ? refuse(x) : x.normal();
    });
  }

  describe.each([
    ['a bare 404', ({ res }) => res.writeHead(404).end()],
    ['a JSON-RPC error', ({ fail }) => fail({ code: -32000, message: 'Bad Request: unknown session' }, 400)],
    ['an error that names it', ({ fail }) => fail({ code: -32001, message: 'Session s1 not found' }, 404)],
    ['plain text', ({ res }) => res.writeHead(400).end('Bad Request: No valid session ID provided')],
  ])('when one is refused with %s', (_, refuse) => {
    it('repeats the write on a new one', async () => {
      const server = await serverThatRefuses(1, refuse);
      expect(await startMcpClient().sourceFor(server).call('refund')).toEqual(DONE);
      expect(server.calls.map(({ headers }) => headers['mcp-session-id'])).toEqual(['s1', 's2']);
      expect(server.requests.at(-4).headers).not.toHaveProperty('mcp-session-id');
    });

    it('reports a second refusal', async () => {
      const server = await serverThatRefuses(9, refuse);
      expect((await startMcpClient().sourceFor(server).call('refund')).kind).toBe('failed');
      expect(server.calls).toHaveLength(2);
    });
  });

  it.each([
    ['Checkout session expired', 400],
    ['Order not found', 404],
    ['Session not found', 200],
  ])("does not repeat a write on the tool's own error %j with HTTP %i", async (message, status) => {
    const server = await serverThatRefuses(1, ({ fail }) => fail({ code: -32602, message }, status));
    expect(await startMcpClient().sourceFor(server).call('refund')).toMatchObject({ kind: 'failed', error: message });
    expect(server.calls).toHaveLength(1);
  });

  it('replaces one after any 404, without repeating a write that may have run', async () => {
    const server = await serverThatRefuses(1, ({ fail }) => fail({ code: -32001, message: 'Gone' }, 404));
    const shop = startMcpClient().sourceFor(server);
    expect([await shop.call('refund'), await shop.call('refund')]).toMatchObject([
      { kind: 'failed', error: 'Gone' },
      DONE,
    ]);
  });

  it("hides one's id in an error, and cancels a list that times out in it", async () => {
    let hangs = false;
    const server = await startRawServer(({ message, res, fail, normal }) => {
      res.setHeader('mcp-session-id', 'id-of-the-session');
      if (message.method === 'tools/call') return fail({ code: -32603, message: 'Crashed in id-of-the-session' });
      return hangs && message.method === 'tools/list' ? undefined : normal();
    });
    const { sourceFor } = startMcpClient();
    expect((await sourceFor(server).call('refund')).error).toBe('Crashed in [hidden]');
    hangs = true;
    await expect(sourceFor(server, { limits: { listTimeoutMs: 50 } }).list({ fresh: true })).rejects.toThrow('within');
    await expect.poll(() => methodsOf(server)).toContain('notifications/cancelled');
  });
});

it('keeps few sessions for turns without a screen, and ends no session of a chat for them', async () => {
  const server = await startMcpServer({ tools: [{ name: 'lookup' }], sdk: 'v1-sessions' });
  const client = startMcpClient();
  await client.sourceFor(server, { scope: 'chat' }).list();
  const [ofChat] = server.sessions.keys();
  for (let run = 0; run < 260; run++) await client.sourceFor(server, { scope: `${run}`, unattended: true }).list();
  await expect.poll(() => server.sessions.size).toBe(257);
  expect(server.sessions.has(ofChat)).toBe(true);
});
