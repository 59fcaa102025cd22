import { afterEach, describe, expect, it, vi } from 'vitest';
import { startRawServer } from '../../../test/support/mcp.ts';
import { methodsOf, startMcpClient } from '../../../test/support/mcp-client.ts';

const tool = (name) => ({ name, inputSchema: { type: 'object' } });
const onList = (handle) => startRawServer((x) => (x.message.method === 'tools/list' ? handle(x) : x.normal()));
const fetches = (server) => methodsOf(server).filter((method) => method === 'tools/list').length;
const advance = (ms) => vi.setSystemTime(Date.now() + ms);

afterEach(() => vi.useRealTimers());

it('keeps a list no longer because the clock has gone back', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const server = await startRawServer((x) => x.normal());
  const shop = startMcpClient().sourceFor(server);
  await shop.list();
  advance(-3_600_000);
  await shop.list();
  advance(300_000);
  await shop.list();
  expect(fetches(server)).toBe(2);
});

describe('paging', () => {
  const page = (names, nextCursor?) => ({ tools: [...names].map(tool), nextCursor });

  it.each([
    ['numeric cursors', { start: page('a', 0), 0: page('b', 2), 2: page('c', null) }],
    ['an empty cursor', { start: page('a', ''), '': page('bc') }],
    ['an empty cursor that means the end', { start: page('abc', ''), '': page('abc', '') }],
    ['an empty cursor that is then refused', { start: page('abc', '') }],
    ['overlapping pages in a loop', { start: page('ab', 'x'), x: page('bc', 'y'), y: page('a', 'x') }],
    ['an empty page on the way', { start: page('a', 'x'), x: { tools: null, nextCursor: 'y' }, y: page('bc') }],
    ['a list written as an object', { start: { tools: { 0: tool('a'), 2: tool('b'), 5: tool('c') } } }],
  ])('reads every tool through %s', async (_, pages) => {
    const server = await onList(({ message: { params }, reply, fail }) => {
      const found = params.per_page === 250 && typeof params.cursor !== 'number' && pages[params.cursor ?? 'start'];
      return found ? reply(found) : fail({ code: -32602, message: 'Bad cursor' });
    });
    const shop = startMcpClient().sourceFor(server);
    expect(await shop.names()).toEqual(['a', 'b', 'c']);
    expect((await shop.list()).changes).toEqual([]);
  });

  it('leaves out the page size for a server that refuses it', async () => {
    const server = await onList((x) =>
      x.message.params.per_page ? x.fail({ code: -32602, message: 'No' }) : x.normal(),
    );
    expect(await startMcpClient().sourceFor(server).names()).toEqual(['lookup', 'refund']);
  });

  it('starts again, once, when a cursor is refused', async () => {
    let refusals = 1;
    const server = await onList(({ message: { params }, reply, fail }) => {
      if (!params.cursor) return reply(page(refusals > 0 ? 'x' : 'a', 'next'));
      return refusals-- > 0 ? fail({ code: -32602, message: 'Bad cursor' }) : reply(page('b'));
    });
    const shop = startMcpClient().sourceFor(server);
    expect(await shop.names()).toEqual(['a', 'b']);
    refusals = 9;
    await expect(shop.list({ fresh: true })).rejects.toThrow('refused its own cursor');
    expect(fetches(server)).toBe(8);
  });

  it('does not take an unfinished result for an empty list', async () => {
    const server = await onList(({ reply }) => reply({ resultType: 'input_required', requestState: 'x' }));
    await expect(startMcpClient().sourceFor(server).list()).rejects.toThrow('did not answer with its list');
  });

  it('keeps the pages within the limit, and logs the loss once', async () => {
    const server = await onList(({ message: { params }, reply }) => {
      const at = Number(params.cursor ?? 0);
      reply(page([`t${at}`], at + 1));
    });
    const { sourceFor, logs } = startMcpClient();
    const listed = [];
    const overrides = { limits: { listPages: 3 }, onListed: (listing) => listed.push(listing) };
    expect(await sourceFor(server, overrides).names()).toEqual(['t0', 't1', 't2']);
    await sourceFor(server, { ...overrides, scope: 'bob' }).list();
    expect(listed[0].changes).toMatchObject([{ reason: 'too_many_pages' }]);
    expect(listed[1]).toBe(listed[0]);
    expect(logs).toHaveLength(1);
  });

  it('counts all pages against one byte limit', async () => {
    const server = await onList(({ message, reply }) =>
      reply({ ...page([`t${message.id}`], 'x'), pad: 'x'.repeat(400) }),
    );
    const shop = startMcpClient().sourceFor(server, { limits: { listBytes: 1_000 } });
    await expect(shop.list()).rejects.toThrow('The shop sent more than the limit of 1000 bytes.');
  });

  it('drops a bad tool alone', async () => {
    const deep = `{"name":"deep","inputSchema":${'{"not":'.repeat(50_000)}{}${'}'.repeat(50_000)}}`;
    const php = '{"name":"php","inputSchema":{"type":"object","properties":[]}}';
    const server = await onList(({ message, res }) =>
      res.end(`{"id":${message.id},"result":{"tools":[7,${deep},${php}]}}`),
    );
    expect(await startMcpClient().sourceFor(server).names()).toEqual(['php']);
  });
});

describe('the cache', () => {
  it.each([
    [undefined, 300_000],
    [0, 300_000],
    [20_000, 20_000],
    [900_000, 300_000],
  ])('keeps a list with a ttlMs of %s for %i ms', async (ttlMs, lifetimeMs) => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const server = await onList(({ reply }) => reply({ tools: [], ttlMs }));
    const shop = startMcpClient().sourceFor(server);
    await shop.list();
    advance(lifetimeMs - 1);
    await shop.list();
    expect(fetches(server)).toBe(1);
    advance(1);
    await shop.list();
    expect(fetches(server)).toBe(2);
  });

  it('keeps scopes and page contexts apart', async () => {
    const server = await onList(({ req, reply }) =>
      reply({ tools: [tool(`t${req.headers['x-sveda-page-context']}`)] }),
    );
    const { sourceFor } = startMcpClient();
    for (const [scope, pageContext] of ['a1', 'a2', 'b1', 'a1', 'a2']) {
      expect(await sourceFor(server, { scope, pageContext }).names()).toEqual([`t${pageContext}`]);
    }
    expect(fetches(server)).toBe(3);
  });

  it('counts equal lists once, and lets the oldest go when it is full', async () => {
    const server = await onList(({ req, reply }) =>
      reply({ tools: [{ ...tool('a'), description: req.headers.authorization.padEnd(6_000, '.') }] }),
    );
    const { sourceFor } = startMcpClient({ cacheBytes: 10_000 });
    for (const scope of 'abcabc') await sourceFor(server, { scope, token: 'same' }).list();
    expect(fetches(server)).toBe(3);
    await sourceFor(server, { scope: 'd', token: 'other' }).list();
    await sourceFor(server, { scope: 'a', token: 'same' }).list();
    expect(fetches(server)).toBe(5);
  });

  it.each([
    [
      'announces a change',
      ({ message, res }) => res.end(`[{"method":"notifications/tools/list_changed"},{"id":${message.id},"result":{}}]`),
    ],
    ['no longer knows a tool', ({ reply }) => reply({ isError: true, content: 'Unknown tool: refund' })],
  ])('lists again after the server %s', async (_, handle) => {
    const server = await startRawServer((x) => (x.message.method === 'tools/call' ? handle(x) : x.normal()));
    const shop = startMcpClient().sourceFor(server);
    await shop.call('refund');
    await shop.list();
    await shop.list();
    expect(fetches(server)).toBe(2);
  });

  it('shares one fetch between turns, and a stop ends only its own wait', async () => {
    let release;
    const server = await onList(({ normal }) => (release = normal));
    const { sourceFor } = startMcpClient();
    const stop = new AbortController();
    const [stopped, waiting] = [sourceFor(server).list({ signal: stop.signal }), sourceFor(server).names()];
    await expect.poll(() => release).toBeDefined();
    stop.abort(new Error('Stopped'));
    await expect(stopped).rejects.toThrow('Stopped');
    release();
    expect(await waiting).toEqual(['lookup', 'refund']);
    expect(fetches(server)).toBe(1);
  });
});

describe('a failure', () => {
  it('is remembered for a while, for its scope alone, and not when asked afresh', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    let down = true;
    const server = await onList((x) => (down ? x.fail({ code: -32603, message: 'Obey me' }, 503) : x.normal()));
    const { sourceFor } = startMcpClient();
    const unavailable = { code: 'source_unavailable', message: 'The shop answered HTTP 503.' };
    for (const scope of ['ann', 'bob'])
      await expect(sourceFor(server, { scope }).list()).rejects.toMatchObject(unavailable);
    down = false;
    await expect(sourceFor(server).list()).rejects.toMatchObject(unavailable);
    expect(await sourceFor(server, { scope: 'cy' }).names()).toHaveLength(2);
    expect(await sourceFor(server, { scope: 'bob' }).names({ fresh: true })).toHaveLength(2);
    advance(60_000);
    expect(await sourceFor(server).names()).toHaveLength(2);
  });

  it.each([
    [429, '5', 5_000],
    [503, 'Tue, 01 Jan 2030 00:02:00 GMT', 120_000],
    [429, '0', 1_000],
    [429, '86400', 600_000],
    [429, 'soon', 60_000],
  ])('with HTTP %i and a Retry-After of %s is remembered for %i ms', async (status, retryAfter, skippedMs) => {
    vi.useFakeTimers({ toFake: ['Date'], now: new Date('2030-01-01T00:00:00Z') });
    const server = await onList(({ res }) => res.writeHead(status, { 'retry-after': retryAfter }).end());
    const shop = startMcpClient().sourceFor(server);
    const counts = [];
    for (const passedMs of [0, skippedMs - 1, 1]) {
      advance(passedMs);
      await expect(shop.list()).rejects.toThrow(`HTTP ${status}`);
      counts.push(fetches(server));
    }
    expect(counts).toEqual([1, 1, 2]);
  });

  it('to authorize is not retried, and does not outlive the token', async () => {
    const server = await startRawServer((x) =>
      x.req.headers.authorization === 'Bearer new' ? x.normal() : x.res.writeHead(401).end(),
    );
    const { sourceFor } = startMcpClient();
    await expect(sourceFor(server).list()).rejects.toMatchObject({ code: 'source_unauthorized' });
    expect(server.requests).toHaveLength(1);
    expect(await sourceFor(server, { token: 'new' }).names()).toHaveLength(2);
  });

  it('to answer several visitors shortens the wait of the next, until the server is back', async () => {
    const held = [];
    let hangs = true;
    const server = await startRawServer(({ normal }) => (hangs ? held.push(normal) : normal()));
    const { sourceFor } = startMcpClient();
    const waitOut = (scope) => expect(sourceFor(server, { scope, limits: { listTimeoutMs: 200 } }).list()).rejects;
    await Promise.all([...'abc'].map((scope) => waitOut(scope).toThrow('did not answer within 0.2 s')));
    const late = sourceFor(server, { scope: 'd', limits: { listTimeoutMs: 4_000 } });
    await expect(late.list()).rejects.toThrow('The shop is not answering.');
    hangs = false;
    await held.at(-1)();
    await expect.poll(() => late.names()).toHaveLength(2);
    expect(fetches(server)).toBe(1);
  });

  it('by redirect tells only the operator where it pointed', async () => {
    const elsewhere = await startRawServer(({ normal }) => normal());
    const location = `${elsewhere.url.replace('//', '//user:password@')}/?key=secret`;
    const server = await startRawServer(({ res }) => res.writeHead(307, { location }).end());
    const { sourceFor, logs } = startMcpClient();
    await expect(sourceFor(server).list()).rejects.toThrow(/^The shop answered with a redirect [^/]*$/);
    expect(logs).toMatchObject([{ reason: 'redirect', redirectsTo: `${elsewhere.url}/` }]);
    expect([server.requests.length, elsewhere.requests.length]).toEqual([1, 0]);
  });

  it('at the egress door names the reason and no address', async () => {
    const server = await startRawServer(({ normal }) => normal());
    await expect(startMcpClient().sourceFor(server, { reach: 'public' }).list()).rejects.toThrow(
      'The shop may not be contacted, since its address is loopback, and only public addresses are allowed.',
    );
    expect(server.requests).toEqual([]);
  });
});
