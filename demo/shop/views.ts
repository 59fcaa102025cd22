import { z } from 'zod';
import type { Order, Product, Shop } from './data.ts';

export const ORDER_STATUSES = ['to_ship', 'shipped', 'refunded'] as const;

export const orderSchema = z.object({
  order: z.int(),
  customer: z.string(),
  placed_at: z.string().describe('ISO 8601'),
  status: z.enum(ORDER_STATUSES),
  items: z.array(z.object({ name: z.string(), units: z.int(), price: z.number() })),
  total: z.number(),
  refunded: z.number(),
});
export const productSchema = z.object({
  sku: z.string(),
  name: z.string(),
  price: z.number(),
  units: z.int(),
  low_at: z.int(),
  low: z.boolean(),
});
export const refundSchema = z.object({ order: z.int(), at: z.string().describe('ISO 8601'), amount: z.number() });
export const customerSchema = z.object({ name: z.string(), orders: z.array(z.int()) });

export type OrderView = z.output<typeof orderSchema>;
export type ProductView = z.output<typeof productSchema>;
export type CustomerView = z.output<typeof customerSchema>;
export type SalesView = ReturnType<typeof viewSales>;

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export const totalCents = (order: Order): number => sum(order.items.map((item) => item.units * item.priceCents));

export const refundedCents = (shop: Shop, order: Order): number =>
  shop.ledger.reduce((cents, { refund }) => cents + (refund?.order === order.number ? refund.cents : 0), 0);

function statusOf(shop: Shop, order: Order): (typeof ORDER_STATUSES)[number] {
  if (refundedCents(shop, order) === totalCents(order)) return 'refunded';
  return order.shipped ? 'shipped' : 'to_ship';
}

/** The assistant and the dashboard read the same views, with money in dollars. */
export function viewOrder(shop: Shop, order: Order): OrderView {
  return {
    order: order.number,
    customer: order.customer,
    placed_at: order.placedAt,
    status: statusOf(shop, order),
    items: order.items.map(({ name, units, priceCents }) => ({ name, units, price: priceCents / 100 })),
    total: totalCents(order) / 100,
    refunded: refundedCents(shop, order) / 100,
  };
}

/** Newest first. */
export const viewOrders = (shop: Shop): OrderView[] => shop.orders.map((order) => viewOrder(shop, order)).reverse();

/** Newest first. */
export const viewRefunds = (shop: Shop): z.output<typeof refundSchema>[] =>
  shop.ledger
    .flatMap(({ at, refund }) => (refund ? { order: refund.order, at, amount: refund.cents / 100 } : []))
    .reverse();

export const viewCustomers = ({ orders }: Shop): CustomerView[] =>
  [...new Set(orders.map(({ customer }) => customer))].map((name) => ({
    name,
    orders: orders.filter(({ customer }) => customer === name).map(({ number }) => number),
  }));

export function viewProduct({ sku, name, priceCents, units, lowAt }: Product): ProductView {
  return { sku, name, price: priceCents / 100, units, low_at: lowAt, low: units <= lowAt };
}

export function viewSales(shop: Shop) {
  const sold = sum(shop.orders.map(totalCents));
  const refunded = sum(shop.orders.map((order) => refundedCents(shop, order)));
  return { orders: shop.orders.length, sold: sold / 100, refunded: refunded / 100, net: (sold - refunded) / 100 };
}

const RECENT_ENTRIES = 5;

export function viewShop(shop: Shop) {
  return {
    name: shop.name,
    sales: viewSales(shop),
    orders: viewOrders(shop),
    products: shop.products.map(viewProduct),
    discounts: shop.discounts,
    activity: shop.ledger.slice(-RECENT_ENTRIES).reverse(),
  };
}
