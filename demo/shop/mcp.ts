import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import type { JsonFile } from '../json-file.ts';
import { toolResult } from '../tool-result.ts';
import { adjustStock, createDiscount, findOrder, refundOrder, setPrice, shipOrder } from './actions.ts';
import type { Shop, Shops } from './data.ts';
import { type ShopTokens, type User, userSchema } from './tokens.ts';
import {
  customerSchema,
  ORDER_STATUSES,
  orderSchema,
  productSchema,
  refundSchema,
  viewCustomers,
  viewOrder,
  viewOrders,
  viewProduct,
  viewRefunds,
  viewSales,
} from './views.ts';

const order = z.int().describe('The order number, such as 1042');
const sku = z.string().describe('The SKU, from list_stock');
const dollars = z.number().min(0.01).max(100_000).meta({ description: 'In dollars', 'x-currency': 'USD' });

/** Turnpike runs a read-only tool without asking. Any other waits for approval, unless a rule lets it run. */
const annotations = { readOnlyHint: true };
/** No outsider can write to the demo's shop. In a real one, a tool that returns what customers typed is not marked so. */
const _meta = { 'turnpike/results': 'trusted' };

/** The sentence on a tool's card. */
const saying = (sentence: string) => ({ ..._meta, 'turnpike/preview': sentence });

/** The tools of one user. No tool takes a shop or a role, so the model cannot choose either. */
function serverFor(user: User, shops: JsonFile<Shops>): McpServer {
  const server = new McpServer({ name: 'demo-shop', version: '1.0.0' });
  const shop = () => shops.read()[user.shop];
  const write =
    <Input>(action: (shop: Shop, by: string, input: Input) => object) =>
    (input: Input) =>
      toolResult(shops.update((draft) => action(draft[user.shop], user.role, input)));

  server.registerTool(
    'list_orders',
    {
      title: 'List orders',
      description: 'Lists orders, newest first. Money is in dollars.',
      inputSchema: z.object({ status: z.enum(ORDER_STATUSES).optional() }),
      outputSchema: z.object({ orders: z.array(orderSchema) }),
      annotations,
      _meta,
    },
    ({ status }) => toolResult({ orders: viewOrders(shop()).filter((view) => !status || view.status === status) }),
  );
  server.registerTool(
    'get_order',
    {
      title: 'Look up an order',
      description: 'Reads one order.',
      inputSchema: z.object({ order }),
      annotations,
      _meta,
    },
    (input) => toolResult(viewOrder(shop(), findOrder(shop(), input.order))),
  );
  server.registerTool(
    'list_refunds',
    {
      title: 'List refunds',
      description: 'Lists every refund, newest first. Money is in dollars.',
      outputSchema: z.object({ refunds: z.array(refundSchema) }),
      annotations,
      _meta,
    },
    () => toolResult({ refunds: viewRefunds(shop()) }),
  );
  server.registerTool(
    'list_customers',
    {
      title: 'List customers',
      description: 'Lists every customer with the numbers of their orders.',
      outputSchema: z.object({ customers: z.array(customerSchema) }),
      annotations,
      _meta,
    },
    () => toolResult({ customers: viewCustomers(shop()) }),
  );
  server.registerTool(
    'list_stock',
    {
      title: 'Check stock',
      description: 'Lists every product with its price and units in the shop.',
      outputSchema: z.object({ products: z.array(productSchema) }),
      annotations,
      _meta,
    },
    () => toolResult({ products: shop().products.map(viewProduct) }),
  );
  server.registerTool(
    'get_sales',
    { title: 'Add up sales', description: 'Totals of all orders and refunds, in dollars.', annotations, _meta },
    () => toolResult(viewSales(shop())),
  );
  server.registerTool(
    'refund_order',
    {
      title: 'Refund an order',
      description: 'Pays some or all of an order back to the customer.',
      inputSchema: z.object({ order, amount: dollars, reason: z.string().max(200).optional() }),
      _meta: saying('Pay {amount} back to the customer of order {order}.'),
    },
    write(refundOrder),
  );
  server.registerTool(
    'ship_order',
    {
      title: 'Ship an order',
      description: 'Marks an order as shipped and takes its items out of stock.',
      inputSchema: z.object({ order }),
      _meta: saying('Mark order {order} as shipped, and take its items out of stock.'),
    },
    write(shipOrder),
  );
  server.registerTool(
    'adjust_stock',
    {
      title: 'Adjust stock',
      description: 'Adds units of a product, or removes them if the change is negative.',
      inputSchema: z.object({ sku, change: z.int().min(-10_000).max(10_000) }),
      _meta: saying('Change the stock of {sku} by {change}.'),
    },
    write(adjustStock),
  );
  server.registerTool(
    'create_discount',
    {
      title: 'Create a discount code',
      description: 'Creates a code that any customer can use.',
      inputSchema: z.object({ code: z.string().regex(/^[A-Z0-9]{3,20}$/), percent: z.int().min(1).max(100) }),
      _meta: saying('Give {percent}% off to anyone who enters {code}.'),
    },
    write(createDiscount),
  );
  if (user.role === 'owner') {
    server.registerTool(
      'set_price',
      {
        title: 'Change a price',
        description: 'Sets the price of a product for future orders.',
        inputSchema: z.object({ sku, price: dollars }),
        _meta: saying('Charge {price} for {sku} in future orders.'),
      },
      write(setPrice),
    );
  }
  return server;
}

/** The shop's MCP endpoint. It trusts its own token and nothing else in the request. */
export function shopMcpHandler(shops: JsonFile<Shops>, tokens: ShopTokens) {
  const serve = toNodeHandler(createMcpHandler(({ authInfo }) => serverFor(userSchema.parse(authInfo?.extra), shops)));
  return async (request: IncomingMessage, response: ServerResponse, body: unknown): Promise<void> => {
    const token = request.headers.authorization?.replace(/^Bearer /i, '') ?? '';
    const user = await tokens.verify(token);
    if (!user) return void response.writeHead(401, { 'www-authenticate': 'Bearer' }).end();
    const auth = { token, clientId: 'turnpike', scopes: [], extra: user };
    await serve(Object.assign(request, { auth }), response, body);
  };
}
