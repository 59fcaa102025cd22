import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { limitsSchema } from '../../../src/infra/limits.ts';
import { checkStock, startPlatform, stopClock } from '../../support/apps.ts';
import { startRawServer } from '../../support/mcp.ts';
import { gate } from '../../support/shop.ts';

const KB = 1024;
const inputSchema = { type: 'object' };
const numbered = (count, more = {}) => Array.from({ length: count }, (_, at) => ({ name: `t${at + 10}`, ...more }));
const listsOf = ({ server }) => server.requests.filter(({ method }) => method === 'tools/list').length;

/** `make(padding)`, with as much padding as makes its JSON exactly `bytes` long. */
const padded = (bytes, make) => make('x'.repeat(bytes - JSON.stringify(make('')).length));
const schemaOf = (bytes) => padded(bytes, (description) => ({ type: 'object', description }));

/** One app, `w`, whose tools run unasked. `handler` may answer a request in place of a normal server. */
async function startApp({ tools = [checkStock], handler = ({ normal }) => normal(), apps = {} }) {
  const platform = await startPlatform({
    hostTools: [],
    rules: [{ source: 'app:*', action: 'run' }],
    limits: { apps },
  });
  const app = await platform.addApp('W', { server: await startRawServer(handler, tools) });
  async function offered() {
    await platform.visitor.say('Hi');
    return platform.model.requests.at(-1).tools;
  }
  const call = async (tool = 'check_stock') => (await platform.visitor.say(`w__${tool} {}`)).results[0];
  const reasons = async () => (await app.findings()).map(({ tool, reason }) => `${tool} ${reason}`.trim()).sort();
  return { ...platform, app, offered, call, reasons };
}

const on = (method, answer) => (exchange) =>
  exchange.message.method === method ? answer(exchange) : exchange.normal();

/** Answers with exactly `bytes()` of JSON, which gzip shrinks to almost nothing. */
const gzipped =
  (bytes, result) =>
  ({ message, res }) => {
    const reply = padded(bytes(), (padding) => ({ jsonrpc: '2.0', id: message.id, result: result(padding) }));
    res.writeHead(200, { 'content-type': 'application/json', 'content-encoding': 'gzip' });
    res.end(gzipSync(JSON.stringify(reply)));
  };

describe("an app's list", () => {
  it('has 8 s and a call 30 s, by default', () => {
    expect(limitsSchema.parse({}).apps).toMatchObject({ listTimeoutMs: 8_000, callTimeoutMs: 30_000 });
  });

  it.each([
    ['is taken if handshake and list fit one deadline', 10_000, ['w__check_stock'], []],
    ['is given up if each fits the deadline but their sum does not', 250, [], ['source_unavailable']],
  ])('%s', async (_name, listTimeoutMs, tools, found) => {
    const handler = ({ message, normal }) => setTimeout(normal, /^(initialize|tools)/.test(message.method) ? 150 : 0);
    const { offered, reasons } = await startApp({ handler, apps: { listTimeoutMs } });
    expect(await offered()).toEqual(tools);
    await expect.poll(reasons).toEqual(found);
  });

  it.each([
    [3, []],
    [4, ['too_many_pages']],
  ])('is read for three pages of %i', async (pages, found) => {
    const handler = on('tools/list', ({ message, reply }) => {
      const page = Number(message.params.cursor ?? 1);
      reply({ tools: [{ name: `p${page}`, inputSchema }], nextCursor: page < pages ? `${page + 1}` : undefined });
    });
    const { offered, reasons, app } = await startApp({ handler });
    expect([await offered(), listsOf(app)]).toEqual([['w__p1', 'w__p2', 'w__p3'], 3]);
    await expect.poll(reasons).toEqual(found);
  });

  it.each([
    [512 * KB, ['w__a'], []],
    [512 * KB + 1, [], ['source_unavailable']],
  ])('may have 512 KB once decompressed (%i)', async (bytes, tools, found) => {
    const list = (padding) => ({ tools: [{ name: 'a', inputSchema }], padding });
    const answer = gzipped(() => bytes, list);
    const { offered, reasons } = await startApp({ handler: on('tools/list', answer) });
    expect(await offered()).toEqual(tools);
    await expect.poll(reasons).toEqual(found);
  });

  it('is cut to 32 tools', async () => {
    const { offered, reasons } = await startApp({ tools: numbered(33) });
    expect(await offered()).toEqual(numbered(32).map(({ name }) => `w__${name}`));
    await expect.poll(reasons).toEqual(['t42 too_many_tools']);
  });

  it('has names, descriptions and schemas held to their limits, each tool alone', async () => {
    const [fits, long] = ['a'.repeat(30), 'b'.repeat(31)];
    const { offered, reasons, model, call, app } = await startApp({
      tools: [
        { name: fits, description: 'c'.repeat(500), inputSchema: schemaOf(8 * KB) },
        { name: long },
        { name: 'get-stock.é', description: 'd'.repeat(501) },
        { name: 'large', inputSchema: schemaOf(8 * KB + 1) },
        { name: 'list', inputSchema: { type: 'array' } },
      ],
    });
    expect(await offered()).toEqual([`w__${fits}`, `w__${long.slice(1)}`, 'w__get_stock__']);
    const [whole, , cut] = model.requests[0].body.tools.map((tool) => tool.function.description);
    expect(whole).toBe('c'.repeat(500));
    expect(cut).toMatch(/^d{499}.$/);
    await call('get_stock__');
    expect(app.server.calls).toMatchObject([{ name: 'get-stock.é' }]);
    await expect
      .poll(reasons)
      .toEqual([
        `${long} name_rewritten`,
        'get-stock.é description_cut',
        'get-stock.é name_rewritten',
        'large schema_too_large',
        'list schema_not_object',
      ]);
  });

  it('cannot stall the runtime with a small schema that is costly to check', async () => {
    const twice = (at) => [`d${at}`, { allOf: Array(2).fill({ $ref: `#/$defs/d${at + 1}` }) }];
    const $defs = { ...Object.fromEntries(Array.from({ length: 60 }, (_, at) => twice(at))), d60: {} };
    const taking = (a, more = {}) => ({ type: 'object', properties: { a }, ...more });
    const { visitor, app } = await startApp({
      tools: [
        { name: 'doubling', inputSchema: taking({ $ref: '#/$defs/d0' }, { $defs }) },
        { name: 'pattern', inputSchema: taking({ type: 'string', pattern: '^(a+)+$' }) },
      ],
    });
    const turn = await visitor.say(`w__doubling {"a":1}\nw__pattern {"a":"${'a'.repeat(200)}!"}`);
    expect(turn).toMatchObject({ results: [{ status: 'not_run' }, { status: 'not_run' }], text: 'Done.' });
    expect(app.server.calls).toEqual([]);
  });

  it('is kept for five minutes, for one visitor and role', async () => {
    const advance = stopClock();
    const { offered, app, turnpike } = await startApp({});
    const counts = [];
    for (const ms of [0, 299_999, 1]) {
      advance(ms);
      await offered();
      counts.push(listsOf(app));
    }
    for (const other of [{ role: 'staff' }, { role: 'owner', visitor_id: 'other' }]) {
      await (await turnpike.visitor(other)).say('Hi');
      counts.push(listsOf(app));
    }
    expect(counts).toEqual([1, 1, 2, 3, 4]);
  });

  it('is not asked for again within a minute of a failure', async () => {
    const advance = stopClock();
    let down = true;
    const { offered } = await startApp({ handler: ({ res, normal }) => (down ? res.writeHead(503).end() : normal()) });
    await offered();
    down = false;
    advance(59_999);
    expect(await offered()).toEqual([]);
    advance(1);
    expect(await offered()).toEqual(['w__check_stock']);
  });
});

describe("a tenant's apps", () => {
  it.each([
    [14, 32],
    [15, 31],
  ])('share 48 tools, and the largest gives way (32, 2 and %i)', async (count, kept) => {
    const { offered, addApp, reasons, call } = await startApp({ tools: numbered(32) });
    await addApp('Small', { tools: numbered(2) });
    await addApp('Medium', { tools: numbered(count) });
    const names = await offered();
    const counts = ['w', 'small', 'medium'].map((slug) => names.filter((name) => name.startsWith(slug)).length);
    expect(counts).toEqual([kept, 2, count]);
    await expect.poll(reasons).toEqual(kept < 32 ? ['t41 tenant_budget'] : []);
    expect((await call('t41')).status).toBe(kept < 32 ? 'not_run' : 'ok');
  });

  it.each([
    [0, 12],
    [1, 11],
  ])('share 96 KB of definitions (%i over)', async (over, kept) => {
    const around = JSON.stringify({ name: 'w__t10', description: 'd', inputSchema: 0 }).length - 1;
    const tools = numbered(12, { description: 'd', inputSchema: schemaOf(8 * KB - around) });
    tools[0].description += 'd'.repeat(over);
    expect(await (await startApp({ tools })).offered()).toHaveLength(kept);
  });
});

describe('a call to an app', () => {
  it('is given up at its deadline, and a write then has an unknown outcome', async () => {
    const { call, reasons } = await startApp({
      tools: [{ name: 'hang', run: () => gate().opened }],
      apps: { callTimeoutMs: 500 },
    });
    expect((await call('hang')).output).toMatchObject({ outcome: 'unknown', error: expect.stringContaining('0.5 s') });
    await expect.poll(reasons).toEqual(['hang call_lost']);
  });

  it('is not held against the app when it is the user who stops it', async () => {
    const tools = [
      { ...checkStock, run: () => gate().opened },
      { name: 'fail', run: () => Promise.reject(new Error('x'.repeat(16_001))) },
    ];
    const { visitor, app, call, reasons } = await startApp({ tools });
    const turn = await visitor.open({ prompt: 'w__check_stock {}' });
    await expect.poll(() => app.server.calls).toHaveLength(1);
    await visitor.stop();
    await turn.finished();
    await call('fail');
    await expect.poll(reasons).toEqual(['fail result_cut']);
  });

  it('may answer with 1 MB once decompressed', async () => {
    let bytes = 1024 * KB;
    const result = (padding) => ({ content: [{ type: 'text', text: 'fine' }], _meta: { padding } });
    const answer = gzipped(() => bytes, result);
    const { call, reasons } = await startApp({ handler: on('tools/call', answer) });
    expect((await call()).output).toBe('fine');
    bytes += 1;
    expect((await call()).output.error).toContain('1048576 bytes');
    await expect.poll(reasons).toEqual(['check_stock call_lost']);
  });

  it('gives the model 16,000 characters, marked as untrusted, and notes in place of images and audio', async () => {
    const content = [
      { type: 'image', mimeType: 'image/png', data: 'SU1BR0U=' },
      { type: 'audio', mimeType: 'audio/wav', data: 'QVVESU8=' },
      { type: 'resource', resource: { uri: 'stock://1', text: 'Three left.' } },
    ];
    const answers = { whole: 'x'.repeat(16_000), long: 'x'.repeat(16_001), media: { content } };
    const tools = Object.entries(answers).map(([name, answer]) => ({ name, run: () => answer }));
    const { visitor, model, reasons } = await startApp({ tools });
    await visitor.say('w__whole {}\nw__long {}\nw__media {}');
    const [whole, long, media] = model.requests[1].results;
    expect(whole).toMatch(/^<(untrusted-\w+)>\nx{16000}\n<\/\1>$/);
    expect(long).toMatch(/>\nx{15999}.\n<.*had 16001 characters/s);
    expect(media).toMatch(/Image.*Audio.*Three left\./s);
    expect(media).not.toMatch(/SU1BR0U|QVVESU8/);
    await expect.poll(reasons).toEqual(['long result_cut', 'media audio_omitted', 'media image_omitted']);
  });

  it('has a session of its own, which is then ended', async () => {
    const { visitor, addApp } = await startPlatform({ rules: [{ source: 'app:*', action: 'run' }] });
    const { server } = await addApp('W', { sdk: 'v1-sessions' });
    await visitor.say('w__check_stock {}\nw__check_stock {}');
    const sessions = server.requests.flatMap(({ method, headers }) =>
      method.startsWith('tools/') ? headers['mcp-session-id'] : [],
    );
    expect(new Set(sessions).size).toBe(3);
    await expect.poll(() => server.sessions.size).toBe(0);
  });
});

describe('a bad app', () => {
  it.each([
    ['hangs up', ({ res }) => res.destroy()],
    ['answers with a web page', ({ res }) => res.writeHead(200, { 'content-type': 'text/html' }).end('<html>')],
    ['refuses the token', ({ res }) => res.writeHead(401).end()],
    ['lists nonsense', on('tools/list', ({ reply }) => reply({ tools: 7 }))],
  ])("that %s costs a notice, and the turn uses the other apps' tools", async (_name, handler) => {
    const { visitor, addApp } = await startApp({ handler });
    await addApp('Good');
    expect(await visitor.say('good__check_stock {}')).toMatchObject({
      notices: [{ message: expect.stringMatching(/^W /) }],
      results: [{ status: 'ok' }],
      text: 'Done.',
    });
  });

  it.each(['tools/list', 'tools/call'])("that hangs in one tenant's %s holds up no other tenant", async (method) => {
    const held = gate();
    let arrivals = 0;
    const handler = on(method, ({ normal }) => (arrivals++ < 12 ? held.opened.then(normal) : normal()));
    const { turnpike, app } = await startApp({ handler });
    const sayAs = async (who) => (await turnpike.visitor(who)).say('w__check_stock {}');
    const stuck = Array.from({ length: 12 }, (_, at) => sayAs({ visitor_id: `v${at}` }));
    await expect.poll(() => arrivals).toBe(12);

    await app.install('other');
    expect((await sayAs({ tenant_id: 'other' })).results).toMatchObject([{ status: 'ok' }]);
    held.open();
    for (const turn of await Promise.all(stuck)) expect(turn.results).toMatchObject([{ status: 'ok' }]);
  });
});
