import express from 'express';
import { createTurnpike, defineTool } from 'turnpike';
import { z } from 'zod';
import { ordersOf } from './orders.mjs';

const listOrders = defineTool({
  name: 'list_orders',
  title: 'List orders',
  description: "Lists the shop's orders.",
  readOnly: true,
  results: 'trusted',
  run: (_input, { visitor }) => ordersOf(visitor.tenantId).list(),
});

const refundOrder = defineTool({
  name: 'refund_order',
  title: 'Refund an order',
  description: 'Refunds an order in full.',
  inputSchema: z.object({ id: z.int() }),
  results: 'trusted',
  run: ({ id }, { visitor }) => ordersOf(visitor.tenantId).refund(id),
});

const turnpike = await createTurnpike({ tools: [listOrders, refundOrder], logLevel: 'warn' });

export const assistant = express
  .Router()
  .post('/session', async ({ user }, response) => {
    if (!user) return response.sendStatus(401);
    response.json(await turnpike.mint({ tenant_id: user.shopId, visitor_id: user.id }));
  })
  .use(turnpike.handler);
