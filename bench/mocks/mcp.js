import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { bearerOf, listen } from '../lib/http.js';

/** What a server holds for one caller and one record. */
export const trackingCode = (owner, id) => hash('sha1', `${owner} ${id}`).slice(0, 12);

function record(owner, id, lines) {
  const items = Array.from({ length: lines }, (_, line) => ({
    sku: `SKU-${id}-${line}`,
    title: 'Linen shirt',
    quantity: line + 1,
    price: 49,
  }));
  return { id, status: 'shipped', tracking: trackingCode(owner, id), total: 294, currency: 'EUR', items };
}

/**
 * A stateless MCP server of the handshake era, lean enough never to be what a target waits for.
 * `delayMs` holds back every reply, `requests` counts them, and `lists` counts those for its tools.
 * Unless a tool has a `run` of its own, its result has `lines` lines of about 70 bytes.
 */
export async function startMcpServer(tools, ownerOf = (token) => token) {
  const runs = new Map(tools.map(({ name, run }) => [name, run]));
  const results = {
    initialize: () => ({
      protocolVersion: '2025-11-25',
      capabilities: { tools: {} },
      serverInfo: { name: 'shop', version: '1.0.0' },
    }),
    'tools/list'() {
      mock.lists++;
      return { tools };
    },
    'tools/call'({ name, arguments: input }, token) {
      const value = runs.get(name)?.(input) ?? record(ownerOf(token), input.id, mock.lines);
      return { content: [{ type: 'text', text: JSON.stringify(value) }] };
    },
  };
  const server = await listen(async (request, message, response) => {
    mock.requests++;
    if (mock.delayMs) await sleep(mock.delayMs);
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method, params } = message;
    if (id === undefined) return response.writeHead(202).end();
    const result = results[method]?.(params, bearerOf(request));
    const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
  });
  const mock = { ...server, url: `${server.url}/mcp`, delayMs: 0, lines: 3, requests: 0, lists: 0 };
  return mock;
}
