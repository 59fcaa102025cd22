import { brotliCompressSync, constants } from 'node:zlib';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { startMcpServer, startRawServer } from '../../../test/support/mcp.ts';
import { methodsOf, startMcpClient } from '../../../test/support/mcp-client.ts';

const SSE = { 'content-type': 'text/event-stream' };
const DONE = { kind: 'ok', value: 'done' };
const event = (message) => `data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`;
const answer = ({ id }) => event({ id, result: { content: [{ type: 'text', text: 'done' }] } });
const count = (server, method) => methodsOf(server).filter((sent) => sent === method).length;

afterEach(() => vi.useRealTimers());

describe("a call's stream that breaks", () => {
  /** The nth `GET` is handled by the nth of `gets`. Any later one gets the answer, if it asks from event e1. */
  async function resumed(start, gets = []) {
    let call;
    const server = await startRawServer((x) => {
      if (x.req.method === 'GET') {
        const finish = ({ req, res }) => res.end(req.headers['last-event-id'] === 'e1' ? answer(call) : '');
        return (gets.shift() ?? finish)(x);
      }
      if (x.message.method !== 'tools/call') return x.normal();
      call = x.message;
      start(x.res);
    });
    const outcome = await startMcpClient().sourceFor(server).call('refund');
    expect(server.calls).toHaveLength(1);
    return outcome;
  }
  const primed = (res) => res.end('id: e1\ndata: \n\n');
  const status = (code) => (x) => x.res.writeHead(code).end();

  it('is resumed from before an event that was cut short', async () => {
    const start = (res) => res.write('id: e1\ndata: \n\nid: e2\ndata: {"jsonrpc":"2.', () => res.destroy());
    expect(await resumed(start)).toEqual(DONE);
  });

  it('is resumed though it was compressed', async () => {
    const body = brotliCompressSync('id: e1\ndata: \n\n', { finishFlush: constants.BROTLI_OPERATION_FLUSH });
    const start = (res) => res.writeHead(200, { 'content-encoding': 'br' }).write(body, () => res.destroy());
    expect(await resumed(start)).toEqual(DONE);
  });

  it('is asked for again after a conflict, a hang-up and a bad gateway', async () => {
    expect(await resumed(primed, [status(409), ({ res }) => res.destroy(), status(502)])).toEqual(DONE);
  });

  it('is given up after a few tries, unless the server asks to be polled', async () => {
    const quiet = () => Array(4).fill(status(200));
    const polling = (res) => res.end('id: e1\nretry: 5\ndata: \n\n');
    const [given, polled] = await Promise.all([resumed(primed, quiet()), resumed(polling, quiet())]);
    expect([given.kind, polled]).toEqual(['lost', DONE]);
  });
});

describe("a session's stream", () => {
  function withSession(handle) {
    return startRawServer((x) => {
      x.res.setHeader('mcp-session-id', 's1');
      return x.req.method === 'GET' || x.message.method === 'tools/call' || x.message.result ? handle(x) : x.normal();
    });
  }

  it('brings the news that tools have changed, which the official SDK sends there', async () => {
    const tools = [{ name: 'lookup' }];
    const server = await startMcpServer({ sdk: 'v1-sessions', tools });
    const shop = startMcpClient().sourceFor(server);
    await shop.call('lookup');
    tools.push({ name: 'refund' });
    const [transport] = server.sessions.values();
    const announced = async () => {
      await transport.send({ jsonrpc: '2.0', method: 'notifications/tools/list_changed' });
      return shop.names();
    };
    await expect.poll(announced).toEqual(['lookup', 'refund']);
  });

  it('brings progress to the call whose token it has', async () => {
    const { promise: stream, resolve: opened } = withResolvers();
    const { promise: heard, resolve: hear } = withResolvers();
    const server = await withSession(async ({ message, req, res, normal }) => {
      if (req.method === 'GET') return opened(open(res));
      const report = (progressToken, progress) =>
        event({ method: 'notifications/progress', params: { progressToken, progress } });
      (await stream).write(report('other', 1) + report(message.params._meta.progressToken, 2));
      await heard;
      return normal();
    });
    await startMcpClient().sourceFor(server).call('refund', {}, { onProgress: hear });
    expect(await heard).toEqual({ progress: 2 });
  });

  it('is picked up again when the server hangs up during a call', async () => {
    const { promise: stream, resolve: opened } = withResolvers();
    let finish;
    const server = await withSession(async ({ message, req, res, normal }) => {
      if (req.headers['last-event-id'] === 'g1') {
        return res.write(event({ id: 'q', method: 'elicitation/create', params: { message: 'Sure?' } }));
      }
      if (req.method === 'GET') return opened(open(res));
      if (message.result) return Promise.all([finish(), normal()]);
      finish = normal;
      (await stream).end('id: g1\nretry: 5\ndata: \n\n');
    });
    const ask = vi.fn(async () => ({ action: 'accept', content: {} }));
    expect(await startMcpClient().sourceFor(server).call('refund', {}, { ask })).toEqual(DONE);
    expect(ask).toHaveBeenCalledOnce();
  });

  it.each([
    [405, 1],
    [502, 2],
  ])('that got HTTP %i has been asked for %i times a minute later', async (status, times) => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const server = await withSession(({ req, res, normal }) =>
      req.method === 'GET' ? res.writeHead(status).end() : normal(),
    );
    const shop = startMcpClient().sourceFor(server);
    for (const passedMs of [0, 0, 60_000]) {
      vi.setSystemTime(Date.now() + passedMs);
      await shop.call('lookup');
    }
    await expect.poll(() => count(server, 'GET')).toBe(times);
  });
});

function open(res) {
  res.writeHead(200, SSE).flushHeaders();
  return res;
}

function withResolvers() {
  let resolve;
  const promise = new Promise((settle) => (resolve = settle));
  return { promise, resolve };
}
