import { startMcpServer } from './mcp.ts';
import { startModel } from './model.ts';
import { startTurnpike } from './turnpike.ts';

const orderSchema = {
  type: 'object',
  properties: { order: { type: 'integer' }, amount: { type: 'number' } },
  required: ['order'],
};

export const getOrder = {
  name: 'get_order',
  description: 'Reads an order.',
  inputSchema: orderSchema,
  annotations: { readOnlyHint: true },
  run: ({ order }) => ({ order, status: 'shipped' }),
};

export const refundOrder = {
  name: 'refund_order',
  title: 'Refund an order',
  description: 'Refunds an order.',
  inputSchema: orderSchema,
  run: ({ order }) => ({ refunded: order }),
};

/**
 * A model that does as the user's message says: each line of the form `tool {json}` is a call in one step.
 * It answers "Done." once it has results, and "Hello." to anything else.
 */
export function obey({ lastUserText, results }) {
  if (results.length > 0) return 'Done.';
  const lines = [...lastUserText.split('<setting>')[0].matchAll(/^(\w+) (\{.*\})$/gm)];
  return lines.length > 0 ? { calls: lines.map(([, name, input]) => ({ name, input: JSON.parse(input) })) } : 'Hello.';
}

/** Turnpike with a model, a host's MCP server and one visitor. Other options are Turnpike's. */
export async function startShop({ respond = obey, hostTools = [getOrder, refundOrder], mint = {}, ...options } = {}) {
  const [model, server] = await Promise.all([startModel(respond), startMcpServer({ tools: hostTools })]);
  const turnpike = await startTurnpike({ models: [model.setting], ...options });
  return { model, server, turnpike, visitor: await turnpike.visitor({ server, ...mint }) };
}

/** A promise that the test settles when it chooses. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
