import { money, toCents } from '../money.ts';
import type { LedgerEntry, Order, Product, Shop } from './data.ts';
import { refundedCents, totalCents, viewOrder, viewProduct } from './views.ts';

export function findOrder(shop: Shop, number: number): Order {
  const order = shop.orders.find((candidate) => candidate.number === number);
  if (!order) throw new Error(`${shop.name} has no order #${number}.`);
  return order;
}

function findProduct(shop: Shop, sku: string): Product {
  const product = shop.products.find((candidate) => candidate.sku === sku);
  if (!product) throw new Error(`${shop.name} has no product with the SKU ${sku}.`);
  return product;
}

function record(shop: Shop, by: string, text: string, refund?: LedgerEntry['refund']): void {
  shop.ledger.push({ at: new Date().toISOString(), by, text, refund });
}

function changeUnits(product: Product, change: number): void {
  if (product.units + change < 0) throw new Error(`${product.name} has only ${product.units} in stock.`);
  product.units += change;
}

export const refundEntry = (order: number, cents: number, reason?: string) => ({
  text: `Refunded ${money(cents / 100)} on order #${order}${reason ? `: ${reason}` : ''}`,
  refund: { order, cents },
});

/** The shop ignores `Idempotency-Key` on purpose: a refund that Turnpike sent twice would be in the ledger twice. */
export function refundOrder(shop: Shop, by: string, input: { order: number; amount: number; reason?: string }) {
  const order = findOrder(shop, input.order);
  const cents = toCents(input.amount);
  const leftCents = totalCents(order) - refundedCents(shop, order);
  if (cents > leftCents) throw new Error(`Order #${order.number} has only ${money(leftCents / 100)} left to refund.`);
  const { text, refund } = refundEntry(order.number, cents, input.reason);
  record(shop, by, text, refund);
  return { refunded_now: cents / 100, ...viewOrder(shop, order) };
}

export function shipOrder(shop: Shop, by: string, input: { order: number }) {
  const order = findOrder(shop, input.order);
  const { status } = viewOrder(shop, order);
  if (status !== 'to_ship') throw new Error(`Order #${order.number} is already ${status}.`);
  for (const { sku, units } of order.items) changeUnits(findProduct(shop, sku), -units);
  order.shipped = true;
  record(shop, by, `Shipped order #${order.number}`);
  return viewOrder(shop, order);
}

export function adjustStock(shop: Shop, by: string, { sku, change }: { sku: string; change: number }) {
  const product = findProduct(shop, sku);
  changeUnits(product, change);
  record(shop, by, `${change < 0 ? 'Removed' : 'Added'} ${Math.abs(change)} × ${product.name}`);
  return viewProduct(product);
}

export function setPrice(shop: Shop, by: string, { sku, price }: { sku: string; price: number }) {
  const product = findProduct(shop, sku);
  product.priceCents = toCents(price);
  record(shop, by, `Priced ${product.name} at ${money(product.priceCents / 100)}`);
  return viewProduct(product);
}

export function createDiscount(shop: Shop, by: string, discount: Shop['discounts'][number]) {
  if (shop.discounts.some(({ code }) => code === discount.code)) throw new Error(`${discount.code} already exists.`);
  shop.discounts.push(discount);
  record(shop, by, `Created the code ${discount.code} for ${discount.percent}% off`);
  return discount;
}
