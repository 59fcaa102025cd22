export interface Delivery {
  item: string;
  boxes: number;
  days: number;
}

export const ACCOUNTS = {
  shop: {
    name: 'the shop',
    deliveries: [
      { item: 'Shipping cartons', boxes: 12, days: 2 },
      { item: 'Packing paper', boxes: 4, days: 5 },
    ],
  },
  market: {
    name: 'the market stall',
    deliveries: [{ item: 'Paper bags', boxes: 3, days: 1 }],
  },
} satisfies Record<string, { name: string; deliveries: Delivery[] }>;

export type Account = keyof typeof ACCOUNTS;
