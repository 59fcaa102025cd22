import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { sampleShops } from '../../demo/shop/samples.ts';
import { temporaryFolder } from '../support/turnpike.ts';
import { openDemo, spawnDemo, waitingIn } from './support.ts';

const SHIP_ALL = 'Ship every order that is waiting';

const decideAll = (visitor, cards, decisionOf = (_card) => 'approve') =>
  visitor.turn({ toolDecisions: cards.map((card) => ({ toolCallId: card.toolCallId, decision: decisionOf(card) })) });

async function chartFor(visitor, prompt) {
  const turn = await visitor.say(prompt);
  const { body } = await visitor.request('GET', `/sveda/artifacts/${turn.all('artifact')[0].id}`);
  return { ...body, text: turn.text };
}

describe("the demo's year of orders", () => {
  it.each(['2027-03-01T00:00:00Z', '2028-12-31T23:59:59Z'])('is the same, with refunds in each month, on %s', (now) => {
    const undated = (shops) => JSON.stringify(shops, (key, value) => (key === 'at' || key === 'placedAt' ? '' : value));
    const shops = sampleShops(Date.parse(now));
    expect(undated(shops)).toBe(undated(sampleShops()));
    for (const { ledger } of Object.values(shops)) {
      const months = [...new Set(ledger.map(({ at }) => at.slice(0, 7)))];
      expect(months.length).toBeGreaterThanOrEqual(12);
      expect(months.at(-1)).toBe(now.slice(0, 7));
    }
  });

  it('does not replace the shops of an earlier version', async () => {
    const item = { sku: 'MUG-STN', name: 'Stoneware mug', priceCents: 1400, units: 2 };
    const at = new Date().toISOString();
    const shop = {
      name: 'Ember Coffee',
      products: [{ ...item, units: 3, lowAt: 12 }],
      orders: [1041, 1042].map((number) => ({ number, customer: 'Velo', placedAt: at, shipped: false, items: [item] })),
      discounts: [],
      ledger: [{ at, by: 'owner', text: 'Refunded $5.00 on order #1042', refund: { order: 1042, cents: 500 } }],
    };
    const cwd = temporaryFolder();
    mkdirSync(join(cwd, '.turnpike-demo'));
    writeFileSync(join(cwd, '.turnpike-demo/shops.json'), JSON.stringify({ ember: shop, fernhill: shop }));
    const demo = await spawnDemo({ cwd });
    expect((await demo.dashboard()).sales).toEqual({ orders: 2, sold: 56, refunded: 5, net: 51 });

    const owner = await demo.signIn();
    expect((await chartFor(owner, 'Chart refunds by month')).rows.at(-1)[1]).toBe(5);
    const { text } = await decideAll(owner, (await owner.say(SHIP_ALL)).cards);
    expect(text).toContain('I shipped **1 order**. The shop refused to ship #1041.');
  });
});

describe("the demo's scripts", { timeout: 60_000 }, () => {
  it('ship a batch on one message and one decision, with the server killed in between, each order once', async () => {
    const first = await spawnDemo();
    const waiting = await waitingIn(first);
    const owner = await first.signIn();
    const { cards } = await owner.say(SHIP_ALL);
    expect(cards.map(({ input }) => input.order)).toEqual(waiting);
    expect(cards).toHaveLength(36);

    const demo = await first.restart();
    expect(demo.ledger()).toEqual([]);
    const turns = await Promise.all([decideAll(owner, cards), decideAll(owner, cards)]);
    expect(turns.map(({ text }) => text).join()).toContain('I shipped **36 orders**.');
    expect(turns.map(({ raw }) => raw).join()).not.toContain('already shipped');
    expect((await owner.say(SHIP_ALL, { chatId: 'another' })).text).toContain('No order is waiting');

    await demo.restart();
    demo.forgetShipments();
    await decideAll(owner, cards);
    expect(demo.ledger()).toEqual(waiting.map((order) => `Shipped order #${order}`));
  });

  it('take near wordings, and leave the orders that were rejected', async () => {
    const demo = await openDemo();
    const staff = await demo.signIn({ shop: 'fernhill', role: 'staff' });
    for (const text of [
      'ship all pending orders',
      'Please send out everything that’s waiting',
      'mark all as shipped',
    ]) {
      expect((await staff.say(text, { chatId: text })).cards, text).toHaveLength(36);
    }
    const { cards } = await staff.say('can you ship the unshipped orders?');
    const { text } = await decideAll(staff, cards, ({ input }) => (input.order === 1045 ? 'deny' : 'approve'));
    expect(text).toContain('I shipped **35 orders**. I left 1 order waiting.');
    expect(await waitingIn(demo, 'fernhill')).toEqual([1045]);
  });

  it("chart the shop's refunds in the month that they were paid", async () => {
    const demo = await openDemo();
    const owner = await demo.signIn();
    const before = await chartFor(owner, 'Chart refunds by month');
    expect(before).toMatchObject({ kind: 'chart', type: 'bar', title: 'Refunds by month' });
    expect(before.rows.map(([, dollars]) => dollars > 0)).toEqual(Array(12).fill(true));

    await owner.decide((await owner.say('Refund $5 on order 421')).cards[0]);
    const after = await chartFor(owner, 'line chart of refunds');
    const [month, dollars] = before.rows.at(-1);
    expect(after).toMatchObject({ type: 'line', rows: [...before.rows.slice(0, -1), [month, dollars + 5]] });
  });
});
