import type { Order, Product, Shop } from './data.ts';

export const ORDER_STATUSES = ['to_ship', 'shipped', 'refunded'] as const;

export type OrderView = ReturnType<typeof viewOrder>;
export type ProductView = ReturnType<typeof viewProduct>;
export type SalesView = ReturnType<typeof viewSales>;

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export const totalCents = (order: Order): number => sum(order.items.map((item) => item.units * item.priceCents));

export const refundedCents = (shop: Shop, order: Order): number =>
  sum(shop.ledger.map(({ refund }) => (refund?.order === order.number ? refund.cents : 0)));

function statusOf(shop: Shop, order: Order): (typeof ORDER_STATUSES)[number] {
  if (refundedCents(shop, order) === totalCents(order)) return 'refunded';
  return order.shipped ? 'shipped' : 'to_ship';
}

/** The assistant and the dashboard read the same views, with money in dollars. */
export function viewOrder(shop: Shop, order: Order) {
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

export function viewProduct({ sku, name, priceCents, units, lowAt }: Product) {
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
