export const SHOP_IDS = ['ember', 'fernhill'] as const;
type ShopId = (typeof SHOP_IDS)[number];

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

interface Sample {
  name: string;
  products: [sku: string, name: string, priceCents: number, units: number, lowAt: number][];
  /** Oldest first, each with its units by SKU. */
  orders: [customer: string, items: Record<string, number>][];
}

const SAMPLES: Record<ShopId, Sample> = {
  ember: {
    name: 'Ember Coffee',
    products: [
      ['ESP-1KG', 'Espresso beans', 2800, 48, 15],
      ['DEC-500', 'Decaf blend', 1650, 6, 10],
      ['MUG-STN', 'Stoneware mug', 1400, 32, 12],
      ['FLT-100', 'Paper filters', 650, 4, 20],
      ['GRD-HND', 'Hand grinder', 6400, 11, 5],
    ],
    orders: [
      ['Harbour Books', { 'ESP-1KG': 4, 'FLT-100': 2 }],
      ['Corner Bakery', { 'MUG-STN': 2, 'ESP-1KG': 1 }],
      ['Northside Studio', { 'GRD-HND': 1, 'DEC-500': 2 }],
      ['Hotel Meridian', { 'ESP-1KG': 8, 'MUG-STN': 6 }],
      ['Velo Workshop', { 'DEC-500': 3 }],
      ['Juniper Diner', { 'ESP-1KG': 3, 'FLT-100': 3 }],
    ],
  },
  fernhill: {
    name: 'Fernhill Plants',
    products: [
      ['MON-LRG', 'Monstera', 4500, 44, 8],
      ['FRN-BOS', 'Boston fern', 2200, 3, 6],
      ['POT-TER', 'Terracotta pot', 1200, 60, 20],
      ['CAN-BRS', 'Watering can', 3400, 5, 5],
      ['SOI-10L', 'Peat-free compost', 900, 27, 10],
    ],
    orders: [
      ['Atlas Dental', { 'MON-LRG': 2, 'POT-TER': 2 }],
      ['Lantern Yoga', { 'FRN-BOS': 3, 'CAN-BRS': 1 }],
      ['Riverside School', { 'SOI-10L': 6, 'POT-TER': 12 }],
      ['Oakline Offices', { 'MON-LRG': 6 }],
      ['Saffron Kitchen', { 'FRN-BOS': 2, 'SOI-10L': 1 }],
      ['Gallery Azur', { 'MON-LRG': 1, 'CAN-BRS': 1 }],
    ],
  },
};

const FIRST_ORDER = 1041;
const SHIPPED_ORDERS = 3;
const ORDER_GAP_MS = 14 * 3_600_000;

function sampleShop(sample: Sample): Shop {
  const products = sample.products.map(([sku, name, priceCents, units, lowAt]) => ({
    sku,
    name,
    priceCents,
    units,
    lowAt,
  }));
  const orders = sample.orders.map(([customer, unitsBySku], index) => ({
    number: FIRST_ORDER + index,
    customer,
    placedAt: new Date(Date.now() - (sample.orders.length - index) * ORDER_GAP_MS).toISOString(),
    shipped: index < SHIPPED_ORDERS,
    items: products.flatMap(({ sku, name, priceCents }) => {
      const units = unitsBySku[sku];
      return units ? { sku, name, units, priceCents } : [];
    }),
  }));
  return { name: sample.name, products, orders, discounts: [{ code: 'WELCOME10', percent: 10 }], ledger: [] };
}

export type Shops = Record<ShopId, Shop>;

export const sampleShops = (): Shops => ({ ember: sampleShop(SAMPLES.ember), fernhill: sampleShop(SAMPLES.fernhill) });
