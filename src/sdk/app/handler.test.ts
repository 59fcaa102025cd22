import { buffer } from 'node:stream/consumers';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createMcpExpressApp } from '@modelcontextprotocol/sdk/server/express.js';
import { McpServer as McpServerV1 } from '@modelcontextprotocol/sdk/server/mcp.js';
import { McpServer } from '@modelcontextprotocol/server';
import Fastify from 'fastify';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { z } from 'zod';
import { CLIENT_ID, serve, startIssuer } from '../../../test/support/issuer.ts';
import { jsonDigest } from '../../util/json.ts';
import { createAppHandler } from './index.ts';

const MOUNTS = {
  'node:http': async (handler) => overHttp(await serve(handler)),
  'Express with a JSON parser': async (handler) => overHttp(await serve(createMcpExpressApp().all('/mcp', handler))),
  Fastify: async (handler) => {
    const app = Fastify().all('/mcp', ({ raw, body }, reply) =>
      handler(Object.assign(raw, { body }), reply.hijack().raw),
    );
    await app.ready();
    return overHttp(await serve(app.routing));
  },
  'a parser that leaves bytes': async (handler) =>
    overHttp(await serve(async (req, res) => handler(Object.assign(req, { body: await buffer(req) }), res))),
  'a parser that skips the body': async (handler) =>
    overHttp(await serve((req, res) => handler(Object.assign(req, { body: {} }), res))),
  fetch: async (handler) => (init) => handler.fetch(new Request('http://app.invalid/mcp', init)),
};
const overHttp = (origin) => (init) => fetch(`${origin}/mcp`, init);

const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'stock', arguments: { sku: 'mug' } } };
const bound = { tool: 'stock', args_sha256: jsonDigest({ sku: 'mug' }) };

function warehouse({ shop }, Server = McpServer) {
  const server = new Server({ name: 'warehouse', version: '1' });
  server.registerTool('stock', { inputSchema: { sku: z.string() } }, ({ sku }) => ({
    content: [{ type: 'text', text: `${sku} of ${shop}` }],
  }));
  return server;
}

async function start({ mount = 'node:http', server = warehouse, ...options } = {}) {
  const issuer = await startIssuer();
  const served = [];
  const errors = [];
  const send = await MOUNTS[mount](
    createAppHandler({
      issuer: issuer.url,
      clientId: CLIENT_ID,
      onError: (error) => errors.push(error),
      ...options,
      server: (identity) => served.push(identity) && server(identity),
    }),
  );
  const post = (token, body) =>
    send({
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
        ...(token && { authorization: `Bearer ${token}` }),
      },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
  return { issuer, served, errors, send, post };
}

describe.each(Object.keys(MOUNTS))('behind %s', (mount) => {
  it.each([
    ['v2', McpServer, 'modern'],
    ['v1', McpServerV1, 'legacy'],
  ])('serves a %s server to the official client', async (_name, Server, era) => {
    const { issuer, send } = await start({ mount, server: (identity) => warehouse(identity, Server) });
    async function signed(_url, init) {
      const headers = new Headers(init.headers);
      headers.set('authorization', `Bearer ${await issuer.sign(init.body?.includes('tools/call') ? bound : {})}`);
      return send({ ...init, headers });
    }
    const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: 'auto' } });
    await client.connect(new StreamableHTTPClientTransport(new URL('http://app.invalid/mcp'), { fetch: signed }));
    onTestFinished(() => client.close());
    expect(client.getProtocolEra()).toBe(era);
    expect((await client.listTools()).tools.map((tool) => tool.name)).toEqual(['stock']);
    expect((await client.callTool(call.params)).content).toEqual([{ type: 'text', text: 'mug of acme' }]);
  });

  it('makes no server for a request that is not verified, or too large', async () => {
    const { issuer, served, post } = await start({ mount, maxBodyBytes: 1000 });
    const anonymous = await post(undefined, call);
    expect([anonymous.status, anonymous.headers.get('www-authenticate')]).toEqual([401, 'Bearer']);
    expect((await anonymous.json()).error.data).toEqual({ code: 'missing_token' });
    expect((await post(await issuer.sign(), call)).status).toBe(401);
    expect((await post(await issuer.sign(), [call])).status).toBe(401);
    expect((await post(await issuer.sign(bound), '{')).status).toBe(400);
    expect((await post(await issuer.sign(bound), { ...call, id: 'x'.repeat(1000) })).status).toBe(413);
    expect(served).toEqual([]);
  });
});

it('keeps shops apart when their calls overlap', async () => {
  const { issuer, post } = await start();
  const shops = ['acme', 'globex', 'initech'];
  const replies = shops.map(async (shop) =>
    (await post(await issuer.sign({ ...bound, shop, dest: shop }), call)).text(),
  );
  expect(await Promise.all(replies)).toEqual(shops.map((shop) => expect.stringContaining(`mug of ${shop}`)));
});

it("refuses to serve one shop with another shop's server", async () => {
  let kept;
  const { issuer, post, errors } = await start({ server: (identity) => (kept ??= warehouse(identity)) });
  await (await post(await issuer.sign(bound), call)).text();
  expect((await post(await issuer.sign({ ...bound, shop: 'globex', dest: 'globex' }), call)).status).toBe(500);
  expect(errors[0].message).toContain('a new McpServer each time');
});

it('answers 503 while the keys cannot be fetched, and keeps a failing hook to itself', async () => {
  const { issuer, post, served, errors } = await start({ isInstalled: () => Promise.reject(new Error('db password')) });
  issuer.status = 502;
  expect((await post(await issuer.sign(bound), call)).status).toBe(503);
  issuer.status = 200;
  const failed = await post(await issuer.sign(bound), call);
  expect([failed.status, (await failed.json()).error.message]).toEqual([500, 'The app failed.']);
  expect(errors.at(-1).message).toBe('db password');
  expect(served).toEqual([]);
});

it('does not start with a server in place of a function that makes one', () => {
  const options = { issuer: 'https://turnpike.example', clientId: CLIENT_ID, server: warehouse({ shop: 'acme' }) };
  expect(() => createAppHandler(options)).toThrow('"server" must be a function');
});

it('logs why it refused, and the same reason again only after a minute', async () => {
  const warned = vi.spyOn(console, 'warn').mockImplementation(() => {});
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers().restoreAllMocks());
  const { issuer, post } = await start({ onError: undefined });
  for (const waitMs of [0, 59_999, 1]) {
    vi.setSystemTime(Date.now() + waitMs);
    await post(await issuer.sign({ env: 'development' }), call);
  }
  expect(warned.mock.calls).toEqual(Array(2).fill([expect.stringContaining('set the "env" option to "development"')]));
  for (const aud of ['app_one', 'app_two']) await post(await issuer.sign({ aud }), call);
  expect(warned).toHaveBeenLastCalledWith(expect.stringContaining('app_two'));
});
