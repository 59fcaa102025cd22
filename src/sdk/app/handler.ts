import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import {
  createMcpHandler,
  legacyStatelessFallback,
  McpServer,
  readRequestBody,
  Server,
} from '@modelcontextprotocol/server';
import { LRUCache } from 'lru-cache';
import { parseJson } from '../../util/json.ts';
import { RequestRefused } from './refusal.ts';
import { createVerifier, type Identity, type VerifierOptions } from './verifier.ts';

const DEFAULT_MAX_BODY_BYTES = 4 * 1024 * 1024;
const REPEAT_LOG_MS = 60_000;

/** An `McpServer` or `Server` from `@modelcontextprotocol/server` (v2) or `@modelcontextprotocol/sdk` (v1). */
export interface SdkServer {
  connect(transport: never): Promise<void>;
  close(): Promise<void>;
}

export interface AppHandlerOptions extends VerifierOptions {
  /** Makes a new MCP server for one request. It is called only once that request has been verified. */
  server(identity: Identity, request: Request): SdkServer | Promise<SdkServer>;
  /** Default: 4 MB. */
  maxBodyBytes?: number;
  /** Told of every refusal and failure. By default failures are logged, and the same refusal once a minute. */
  onError?(error: unknown): void;
}

export interface AppHandler {
  /** For `node:http` and Express, with or without a body parser ahead of it. Never rejects. */
  (request: IncomingMessage & { body?: unknown }, response: ServerResponse): Promise<void>;
  /** For Hono, Next.js and other frameworks built on the Fetch API. */
  fetch(request: Request): Promise<Response>;
}

/** Serves an app's tools, statelessly, to verified requests alone. */
export function createAppHandler(options: AppHandlerOptions): AppHandler {
  const { maxBodyBytes = DEFAULT_MAX_BODY_BYTES, onError = throttledLog() } = options;
  if (typeof options.server !== 'function') {
    throw new TypeError('turnpike/app: "server" must be a function that makes a new McpServer for each request.');
  }
  const verify = createVerifier(options);
  const used = new WeakSet<SdkServer>();

  async function serve(request: Request): Promise<Response> {
    const read = await readRequestBody(request, maxBodyBytes);
    if (read.tooLarge) throw new RequestRefused('body_too_large', `The body is over ${maxBodyBytes} bytes.`);
    // The SDK gets the parsed value that was verified, and never parses the body itself.
    const parsedBody = parseJson(read.text) ?? null;
    const identity = await verify(request, parsedBody);
    if (request.method !== 'POST') return new Response(null, { status: 405, headers: { allow: 'POST' } });

    const server = await options.server(identity, request);
    if (typeof server?.connect !== 'function' || used.has(server)) {
      throw new TypeError('"server" must return a new McpServer each time: a shared one would mix up shops.');
    }
    used.add(server);
    return sdkHandler(server)(request, { parsedBody });
  }

  async function fetch(request: Request): Promise<Response> {
    try {
      return await serve(request);
    } catch (error) {
      onError(error);
      return errorResponse(error);
    }
  }

  const serveNode = toNodeHandler({ fetch }, { maxRequestBodySize: maxBodyBytes, onerror: onError });
  const handler = (request: IncomingMessage & { body?: unknown }, response: ServerResponse) =>
    serveNode(request, response, request.readableEnded ? preParsedBody(request.body) : undefined);
  return Object.assign(handler, { fetch });
}

/** A v2 server speaks every revision of MCP. Any other is served in the revisions with a handshake. */
function sdkHandler(server: SdkServer) {
  if (server instanceof McpServer || server instanceof Server) return createMcpHandler(() => server).fetch;
  return legacyStatelessFallback(() => server as McpServer);
}

/** Reads what an earlier body parser left in `request.body`: JSON, text or bytes. */
function preParsedBody(body: unknown): unknown {
  return typeof body === 'string' || Buffer.isBuffer(body) ? parseJson(body.toString()) : body;
}

function errorResponse(error: unknown): Response {
  const { status, code, message } =
    error instanceof RequestRefused ? error : { status: 500, code: 'internal_error', message: 'The app failed.' };
  return Response.json(
    { jsonrpc: '2.0', id: null, error: { code: -32000, message, data: { code } } },
    { status, headers: status === 401 ? { 'www-authenticate': 'Bearer' } : {} },
  );
}

/** Logs each refusal message once a minute, since anyone can cause one. Only a signed token can vary the message. */
function throttledLog(): (error: unknown) => void {
  const loggedAt = new LRUCache<string, number>({ max: 100 });
  return (error) => {
    if (!(error instanceof RequestRefused)) return console.error('turnpike/app:', error);
    if (Date.now() - (loggedAt.get(error.message) ?? 0) < REPEAT_LOG_MS) return;
    loggedAt.set(error.message, Date.now());
    const cause = error.status === 503 && error.cause instanceof Error ? ` (${error.cause.message})` : '';
    console.warn(`turnpike/app: refused a request with ${error.status}. ${error.message}${cause}`);
  };
}
