import { EVENT_STREAM, frame, listen } from '../../bench/lib/http.js';

const schema = { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] };
const TOOLS = [
  { name: 'refund', description: 'Refunds an order.', inputSchema: schema },
  { name: 'restock', description: 'Reorders what is low.', inputSchema: { type: 'object' } },
  { name: 'quote', description: 'Prices a refund.', inputSchema: schema, annotations: { readOnlyHint: true } },
  { name: 'dump', description: 'Reads 4 MB.', inputSchema: schema, annotations: { readOnlyHint: true } },
];
export const DUMPS_PER_TURN = 32;
/** One character outside Latin-1 makes a string take two bytes for each. */
const DUMP = Buffer.from(JSON.stringify({ content: [{ type: 'text', text: `€${'word '.repeat(800_000)}` }] }));

/** Whoever pushes a function to `traps` deals with the next request in the mock's place, and may `proceed` with it. */
function serve(traps, proceed, context) {
  const trap = traps.shift();
  return trap ? trap({ ...context, proceed }) : proceed();
}

/** The host's MCP server. Its `ledger` has every write that it ran: it ignores idempotency keys, and only notes them. */
export async function startShop() {
  const ledger = [];
  const traps = [];
  const readTraps = [];
  let quotes = 0;
  const results = {
    initialize: { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'a', version: '1' } },
    'tools/list': { tools: TOOLS },
    'tools/call': { content: [{ type: 'text', text: 'It is done.' }] },
  };
  const server = await listen(({ method: verb, headers }, message, response) => {
    if (verb !== 'POST') return response.writeHead(405).end();
    const { id, method, params } = message;
    if (id === undefined) return response.writeHead(202).end();
    const result =
      params?.name === 'quote' ? { content: [], structuredContent: { cents: 100 * ++quotes } } : results[method];
    const outcome = result ? { result } : { error: { code: -32601, message: 'Not found' } };
    const reply = () =>
      response.setHeader('content-type', 'application/json').end(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
    if (method !== 'tools/call') return reply();
    if (params.name === 'dump') {
      response.write(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":`);
      response.write(DUMP);
      return response.end('}');
    }
    const chatId = headers['x-sveda-chat-id'];
    if (params.name === 'quote') return serve(readTraps, reply, { chatId });
    const write = () =>
      ledger.push({ tool: params.name, input: params.arguments, chatId, callId: headers['idempotency-key'] });
    serve(traps, () => write() && reply(), { chatId, write, response });
  });
  return { ...server, url: `${server.url}/mcp`, ledger, traps, reads: { traps: readTraps } };
}

const chunk = (delta, finish_reason = null) => frame({ choices: [{ index: 0, delta, finish_reason }] });
const ANSWER = 'That is done, and the customer will be told by mail.'.split(/(?= )/);

/** Each amount depends on a read and on chance, so a replay that went another way would send another. */
const scriptFor = (orders) => `const orders = ${JSON.stringify(orders)};
const half = Math.ceil(orders.length / 2);
for (const batch of [orders.slice(0, half), orders.slice(half)]) {
  await Promise.allSettled(batch.map(async (id) => {
    const { cents } = await tools.quote({ id });
    await tools.refund({ id, cents: cents + Math.floor(Math.random() * 100) });
  }));
}`;

function callsFor(text) {
  const [, code] = /Run (.*?);;/.exec(text) ?? [];
  if (code) return [['run_script', { code }]];
  if (text.includes('Dump')) return Array.from({ length: DUMPS_PER_TURN }, (_, id) => ['dump', { id: String(id) }]);
  if (text.includes('Restock')) return [['restock', {}]];
  const orders = text.match(/order-[\d.]+\d/g) ?? [];
  if (text.includes('by script')) return [['run_script', { code: scriptFor(orders) }]];
  return orders.map((id) => ['refund', { id }]);
}

/** A model that refunds each order that the user names, or restocks, dumps or runs a script, and then says so. */
export async function startModel() {
  const traps = [];
  const server = await listen((_request, { messages }, response) => {
    const last = messages.at(-1);
    const text = last.role === 'user' ? JSON.stringify(last.content).split('Now:').at(-1) : '';
    const tool_calls = callsFor(text).map(([name, input], index) => ({
      index,
      id: `call_${messages.length}_${index}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    }));
    const deltas = tool_calls.length > 0 ? [{ tool_calls }] : ANSWER.map((content) => ({ content }));
    const begin = () => response.writeHead(200, EVENT_STREAM).write(chunk(deltas[0]));
    function proceed() {
      if (!response.headersSent) begin();
      for (const delta of deltas.slice(1)) response.write(chunk(delta));
      response.end(`${chunk({}, tool_calls.length > 0 ? 'tool_calls' : 'stop')}data: [DONE]\n\n`);
    }
    serve(traps, proceed, { begin, response, text });
  });
  return { ...server, url: `${server.url}/v1`, traps };
}
