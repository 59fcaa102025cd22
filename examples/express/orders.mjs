import { ToolError } from 'turnpike';

const shops = new Map([['shop-1', [{ id: 1042, total: 56, status: 'paid' }]]]);

export function ordersOf(shopId) {
  const orders = shops.get(shopId) ?? [];
  return {
    list: () => orders,
    refund(id) {
      const order = orders.find((order) => order.id === id);
      if (order?.status !== 'paid') throw new ToolError(`There is no paid order ${id}.`);
      return Object.assign(order, { status: 'refunded' });
    },
  };
}
