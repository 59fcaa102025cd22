import { refundEntry } from './actions.ts';
import type { LedgerEntry, Order, Product, Shop, ShopId, Shops } from './data.ts';
import { totalCents } from './views.ts';

interface Sample {
  name: string;
  seed: number;
  products: [sku: string, name: string, priceCents: number, units: number, lowAt: number][];
  /** The latest orders, which the manual's examples name. Oldest first, each with its units by SKU. */
  orders: [customer: string, items: Record<string, number>][];
}

const SAMPLES: Record<ShopId, Sample> = {
  ember: {
    name: 'Ember Coffee',
    seed: 20_240_611,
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
    seed: 19_870_923,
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

/** Who placed the earlier orders. No two customers share a word, so that any word of a name finds one. */
const REGULARS = [
  ...['Alder Florists', 'Bluebird Nursery', 'Canal Barbers', 'Driftwood Inn', 'Elm Surgery', 'Foxglove Tearoom'],
  ...['Granite Gym', 'Heron Architects', 'Ivy Bistro', 'Kestrel Cycles', 'Linden Library', 'Maple Deli'],
  ...['Orchard Cinema', 'Pebble Hostel', 'Quarry Theatre', 'Rowan Tailors', 'Tidewater Marina', 'Willow Clinic'],
];

const FIRST_NAMED_ORDER = 1041;
const SHIPPED_NAMED_ORDERS = 3;
const ORDER_GAP_MS = 14 * 3_600_000;
/** At that gap, these and the named orders fill a year. The last `BACKLOG` of them have not been shipped. */
const EARLIER_ORDERS = 620;
const BACKLOG = 33;
const ORDERS_PER_REFUND = 7;

/** Gives a whole number below its argument. */
type Random = (below: number) => number;

/** The Park-Miller generator, so that every start makes the same shop. */
function seededRandom(seed: number): Random {
  let state = seed;
  return (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
}

const itemOf = ({ sku, name, priceCents }: Product, units: number) => ({ sku, name, units, priceCents });

function earlierOrder(products: Product[], shipped: boolean, random: Random) {
  // The backlog holds nothing that is low on stock, so that shipping it all leaves enough for the named orders.
  const choices = products.filter(({ units, lowAt }) => shipped || units > lowAt);
  const chosen = [random(choices.length), random(choices.length)];
  const items = choices.flatMap((product, index) => (chosen.includes(index) ? itemOf(product, 1 + random(3)) : []));
  return { customer: REGULARS[random(REGULARS.length)] as string, shipped, items };
}

/** Refunds come a few days apart and the last is dated `now`, so that every month has one, this month too. */
function refundsOf(shipped: Order[], now: number, random: Random): LedgerEntry[] {
  return shipped.flatMap((order, index) => {
    const laterOrders = shipped.length - 1 - index;
    if (laterOrders % ORDERS_PER_REFUND !== 0) return [];
    const cents = random(3) === 0 ? totalCents(order) : Math.min(...order.items.map((item) => item.priceCents));
    const at = new Date(now - laterOrders * ORDER_GAP_MS).toISOString();
    return { at, by: 'staff', ...refundEntry(order.number, cents) };
  });
}

function sampleShop(sample: Sample, now: number): Shop {
  const random = seededRandom(sample.seed);
  const products = sample.products.map(([sku, name, priceCents, units, lowAt]) => ({
    sku,
    name,
    priceCents,
    units,
    lowAt,
  }));
  const earlier = Array.from({ length: EARLIER_ORDERS }, (_, index) =>
    earlierOrder(products, index < EARLIER_ORDERS - BACKLOG, random),
  );
  const named = sample.orders.map(([customer, unitsBySku], index) => ({
    customer,
    shipped: index < SHIPPED_NAMED_ORDERS,
    items: products.flatMap((product) => {
      const units = unitsBySku[product.sku];
      return units ? itemOf(product, units) : [];
    }),
  }));
  const orders = [...earlier, ...named].map((order, index, all) => ({
    number: FIRST_NAMED_ORDER - EARLIER_ORDERS + index,
    placedAt: new Date(now - (all.length - index) * ORDER_GAP_MS).toISOString(),
    ...order,
  }));
  // The backlog's items are in stock on top of the sample's own.
  for (const item of earlier.slice(-BACKLOG).flatMap(({ items }) => items)) {
    for (const product of products) if (product.sku === item.sku) product.units += item.units;
  }
  const ledger = refundsOf(orders.slice(0, EARLIER_ORDERS - BACKLOG), now, random);
  return { name: sample.name, products, orders, discounts: [{ code: 'WELCOME10', percent: 10 }], ledger };
}

/** Two shops, each with a year of orders that ends at `now`. */
export const sampleShops = (now = Date.now()): Shops => ({
  ember: sampleShop(SAMPLES.ember, now),
  fernhill: sampleShop(SAMPLES.fernhill, now),
});
