import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { Server as ServerV1 } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import {
  CallToolRequestSchema,
  ListToolsRequestSchema,
  ReadResourceRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { createMcpHandler, Server } from '@modelcontextprotocol/server';
import { onTestFinished } from 'vitest';
import { type JsonObject, parseJson } from '../../src/util/json.ts';

interface Caller {
  /** The bearer token. */
  token: string | undefined;
  headers: IncomingHttpHeaders;
}

interface TestTool {
  name: string;
  title?: string;
  description?: string;
  inputSchema?: object;
  annotations?: object;
  _meta?: object;
  /** The resource item that holds the tool's view. */
  page?: { uri: string };
  /** Returns a string, a JSON object or a whole `{ content }` result. A throw becomes an `isError` result. */
  run?(
    input: JsonObject,
    context: Caller & { signal: AbortSignal; progress(progress: number, total?: number, message?: string): unknown },
  ): unknown;
}

type Tools = TestTool[] | ((caller: Caller) => TestTool[]);

interface Message {
  id?: string | number;
  method?: string;
  params?: JsonObject;
}

interface Exchange {
  /** The JSON-RPC message; empty for a GET or a DELETE. */
  message: Message;
  req: IncomingMessage;
  res: ServerResponse;
}

export interface TestServer {
  url: string;
  /** Every `tools/call` that arrived, whether or not it ran. */
  calls: (Caller & { name: string; input: JsonObject })[];
  /** Every request. `method` is the JSON-RPC method, or the HTTP method where there is none. */
  requests: (Caller & { method: string })[];
  /** Drops every connection, as a restart does. */
  disconnect(): void;
}

const callerOf = (headers: IncomingHttpHeaders): Caller => ({
  token: headers.authorization?.replace(/^Bearer /, ''),
  headers,
});

/** Serves on loopback until the test ends, and records what arrives. */
export async function serve(handle: (exchange: Exchange) => unknown): Promise<TestServer> {
  const calls: TestServer['calls'] = [];
  const requests: TestServer['requests'] = [];
  const server = createServer(async (req, res) => {
    const message = (parseJson(await text(req).catch(() => '')) ?? {}) as Message;
    const caller = callerOf(req.headers);
    requests.push({ method: message.method ?? String(req.method), ...caller });
    if (message.method === 'tools/call') {
      calls.push({ name: String(message.params?.name), input: message.params?.arguments as JsonObject, ...caller });
    }
    await handle({ message, req, res });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const disconnect = () => server.closeAllConnections();
  onTestFinished(() => {
    server.close();
    disconnect();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`, calls, requests, disconnect };
}

const toolsFor = (tools: Tools, caller: Caller) => (typeof tools === 'function' ? tools(caller) : tools);

function listTools(tools: Tools, caller: Caller) {
  return {
    tools: toolsFor(tools, caller).map(({ run, page, ...tool }) => ({ inputSchema: { type: 'object' }, ...tool })),
  };
}

function readPage(tools: Tools, caller: Caller, params) {
  const page = toolsFor(tools, caller).find((tool) => tool.page?.uri === params.uri)?.page;
  if (!page) throw new Error('There is no such resource.');
  return { contents: [page] };
}

async function callTool(tools: Tools, caller: Caller, params, signal: AbortSignal, notify) {
  const progressToken = params._meta?.progressToken;
  const progress = (progress, total, message) =>
    notify({ method: 'notifications/progress', params: { progressToken, progress, total, message } });
  try {
    const tool = toolsFor(tools, caller).find(({ name }) => name === params.name);
    if (!tool) throw new Error(`Unknown tool: ${params.name}`);
    const value = (await tool.run?.(params.arguments ?? {}, { ...caller, signal, progress })) ?? 'done';
    if (Array.isArray(value.content)) return value;
    return { content: [{ type: 'text', text: typeof value === 'string' ? value : JSON.stringify(value) }] };
  } catch (error) {
    return { isError: true, content: [{ type: 'text', text: error.message }] };
  }
}

const SERVER_INFO = { name: 'test-server', version: '1.0.0' };
const capabilities = { tools: {}, resources: {} };

function onSdkV2(tools: Tools, instructions?: string) {
  const handler = toNodeHandler(
    createMcpHandler(({ requestInfo }) => {
      const caller = callerOf(Object.fromEntries(requestInfo.headers));
      const server = new Server(SERVER_INFO, { capabilities, instructions });
      server.setRequestHandler('resources/read', ({ params }) => readPage(tools, caller, params));
      server.setRequestHandler('tools/list', () => listTools(tools, caller));
      server.setRequestHandler('tools/call', ({ params }, { mcpReq }) =>
        callTool(tools, caller, params, mcpReq.signal, mcpReq.notify),
      );
      return server;
    }),
  );
  return ({ message, req, res }: Exchange) => handler(req, res, message);
}

/** Left to itself, the SDK builds one for each request's server, which takes longer than the request. */
const jsonSchemaValidator = new AjvJsonSchemaValidator();

function serverV1(tools: Tools, instructions?: string) {
  const server = new ServerV1(SERVER_INFO, { capabilities, instructions, jsonSchemaValidator });
  server.setRequestHandler(ReadResourceRequestSchema, ({ params }, extra) =>
    readPage(tools, callerOf(extra.requestInfo.headers), params),
  );
  server.setRequestHandler(ListToolsRequestSchema, (_, extra) => listTools(tools, callerOf(extra.requestInfo.headers)));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) =>
    callTool(tools, callerOf(extra.requestInfo.headers), params, extra.signal, extra.sendNotification),
  );
  return server;
}

/** Mounts servers of the v1 SDK: one for each request, or one for each session. */
function onSdkV1(create: () => Pick<ServerV1, 'connect' | 'close'>, sessions?: Map<string, unknown>) {
  return async ({ message, req, res }: Exchange) => {
    const id = sessions && req.headers['mcp-session-id'];
    let transport = id && sessions.get(id);
    if (id && !transport) return res.writeHead(404).end();
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: sessions && randomUUID,
        onsessioninitialized: (created) => void sessions?.set(created, transport),
        onsessionclosed: (closed) => void sessions?.delete(closed),
      });
      const server = create();
      if (!sessions) res.on('close', () => server.close());
      await server.connect(transport);
    }
    await transport.handleRequest(req, res, message);
  };
}

/** A server on the official SDK: `v2` speaks both eras, `v1` is stateless, `v1-sessions` keeps `sessions`. */
export async function startMcpServer(options: {
  tools: Tools;
  sdk?: 'v2' | 'v1' | 'v1-sessions';
  instructions?: string;
}): Promise<TestServer & { sessions: Map<string, unknown> }> {
  const { tools, sdk = 'v2', instructions } = options;
  const sessions = new Map<string, unknown>();
  const handle =
    sdk === 'v2'
      ? onSdkV2(tools, instructions)
      : onSdkV1(() => serverV1(tools, instructions), sdk === 'v1-sessions' ? sessions : undefined);
  return { ...(await serve(handle)), sessions };
}

export interface RawExchange extends Exchange {
  /** Answers the message with a JSON-RPC result. */
  reply(result: unknown): void;
  /** Answers the message with a JSON-RPC error. */
  fail(error: { code: number; message: string; data?: unknown }, status?: number): void;
  /** Answers as a stateless handshake-era server with `tools` would, in plain JSON. */
  normal(): Promise<void>;
}

/** A hand-written server, for peers that misbehave. By default it has one read-only tool, `lookup`, and one write, `refund`. */
export function startRawServer(
  handler: (exchange: RawExchange) => unknown,
  tools: Tools = [{ name: 'lookup', annotations: { readOnlyHint: true } }, { name: 'refund' }],
): Promise<TestServer> {
  return serve(({ message, req, res }) => {
    const send = (status: number, body: object) =>
      void res
        .writeHead(status, { 'content-type': 'application/json' })
        .end(JSON.stringify({ jsonrpc: '2.0', id: message.id, ...body }));
    const reply = (result: unknown) => send(200, { result });
    const fail = (error: object, status = 200) => send(status, { error });
    async function normal() {
      const caller = callerOf(req.headers);
      if (req.method !== 'POST') return void res.writeHead(405).end();
      if (message.id === undefined || !message.method) return void res.writeHead(202).end();
      switch (message.method) {
        case 'initialize':
          return reply({
            protocolVersion: message.params?.protocolVersion,
            capabilities: { tools: {} },
            serverInfo: SERVER_INFO,
          });
        case 'tools/list':
          return reply(listTools(tools, caller));
        case 'tools/call':
          return reply(await callTool(tools, caller, message.params, new AbortController().signal, () => {}));
        default:
          return fail({ code: -32601, message: 'Method not found' });
      }
    }
    return handler({ message, req, res, reply, fail, normal });
  });
}
