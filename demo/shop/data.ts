export const SHOP_IDS = ['ember', 'fernhill'] as const;
export type ShopId = (typeof SHOP_IDS)[number];

export interface Product {
  sku: string;
  name: string;
  priceCents: number;
  units: number;
  /** Stock is low at this many units or fewer. */
  lowAt: number;
}

export interface Order {
  number: number;
  customer: string;
  placedAt: string;
  shipped: boolean;
  items: { sku: string; name: string; units: number; priceCents: number }[];
}

/** One change. The ledger only grows, and what an order has had refunded is the sum of its entries. */
export interface LedgerEntry {
  at: string;
  by: string;
  text: string;
  refund?: { order: number; cents: number };
}

export interface Shop {
  name: string;
  products: Product[];
  orders: Order[];
  discounts: { code: string; percent: number }[];
  ledger: LedgerEntry[];
}

export type Shops = Record<ShopId, Shop>;
