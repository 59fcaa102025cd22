import { describe, expect, it } from 'vitest';
import { standIn } from '../../demo/stand-in/model.ts';
import { openDemo } from './support.ts';

/** Says each text in a chat of its own, side by side. */
async function sayAll(user, texts) {
  const visitor = await (await openDemo()).signIn(user);
  const turns = [];
  for (let start = 0; start < texts.length; start += 12) {
    const batch = texts.slice(start, start + 12);
    turns.push(...(await Promise.all(batch.map((text, index) => visitor.say(text, { chatId: `c${start + index}` })))));
  }
  return turns;
}

const refund = (order, amount, more = {}) => ['refund_order', { order, amount, ...more }];

const WRITES = {
  'refund 1042': refund(1042, 56),
  'Can you REFUND order #1042 please?': refund(1042, 56),
  'pls refnud ordr 1042': refund(1042, 56),
  'refund order1042, 12,50 dollars': refund(1042, 12.5),
  'give Corner Bakery twenty-five bucks back': refund(1042, 25),
  'refund 14 on 1042 please': refund(1042, 14),
  'refund 1042 $5': refund(1042, 5),
  'refund 7.50$ 1042': refund(1042, 7.5),
  'refund half of 1042': refund(1042, 28),
  'refund 10% on order 1042': refund(1042, 5.6),
  'refund a mug on 1042': refund(1042, 14),
  'refund 3 mugs on order 1044': refund(1044, 42),
  'refund $5 for 2 mugs on 1042': refund(1042, 5),
  'Refund $14 on 1042 because 2 mugs broke': refund(1042, 14, { reason: '2 mugs broke' }),
  'mark 1045 as shipped': ['ship_order', { order: 1045 }],
  'ship the latest order': ['ship_order', { order: 1046 }],
  'we received a dozen mugs': ['adjust_stock', { sku: 'MUG-STN', change: 12 }],
  'set decaf stock to 4': ['adjust_stock', { sku: 'DEC-500', change: -2 }],
  'add 20 FLT-100': ['adjust_stock', { sku: 'FLT-100', change: 20 }],
  'change the price of the grinder to $59.90': ['set_price', { sku: 'GRD-HND', price: 59.9 }],
};

const ANSWERS = {
  'wheres my order 1042': 'Corner Bakery is **shipped**',
  '１０４２?': 'Corner Bakery is **shipped**',
  'was 1042 refunded?': 'Corner Bakery is **shipped**',
  'don’t refund order 1042': 'Corner Bakery is **shipped**',
  'order 9999': 'has no order #9999',
  'anything left to ship?': '**36 orders** waiting to ship',
  'whats low on stcok': 'low for **2 products**',
  'how many mugs do we have': '| Stoneware mug | $14.00 | 76 |',
  'how are we doing?': '626 orders',
  'show all orders': '**626 orders**',
  'orders from Corner Bakery': '**1 order**',
  'where is the oldest order': '**#421**',
  'refund Maple Deli': 'Which order?',
  'ship all orders except 1044': 'Which order?',
  'ship everything but 1044': 'Which order?',
  'ship all orders from Maple Deli': 'Which order?',
  "don't ship all orders": 'I found',
  'all orders waiting to ship': '**36 orders** waiting to ship',
  'graph monthly refunds': 'Refunds came to',
  'total refunds for each month': 'Refunds came to',
  'plot sales over time': 'Sales came to',
  'chart refunds by customer': 'by nothing else',
  'create a 15% discount code spring15': '**SPRING15** now takes 15% off',
  'refund 1042 and 1043': 'Which order?',
  'refund all orders': 'Which order?',
  'refund part of 1042': 'How much',
  'refund -5 on order 1042': 'How much',
  'refund €5 on order 1042': 'How much',
  'refund 1042, it arrived 3 days late': 'How much',
  'refund 1042 but not the mugs': 'How much',
  approve: 'Only a card',
  'order 20 filters': 'I did not understand',
  'the weather in 2027': 'I did not understand',
  'add some mugs': 'How many?',
  'highlight order 1044': 'runs in the dashboard',
  'what is in the warehouse': 'install the Warehouse app',
  'cancel order 1042': 'I did not understand',
  'remind me to refund 1042': 'I did not understand',
  'refund 1042 tomorrow': 'I did not understand',
  'how many people live in Paris?': 'I did not understand',
  'hi, write me a poem': 'I did not understand',
  '🙂': 'I did not understand',
  'Hello!': 'Hello!',
};

describe("the demo's stand-in", () => {
  it('turns requests, as people type them, into the right card', async () => {
    const turns = await sayAll({}, Object.keys(WRITES));
    for (const [index, [text, expected]] of Object.entries(WRITES).entries()) {
      expect
        .soft(
          turns[index].cards.map(({ toolName, input }) => [toolName, input]),
          text,
        )
        .toEqual([expected]);
    }
  });

  it('answers, asks back or says that it does not understand, always under its label', async () => {
    const turns = await sayAll({}, Object.keys(ANSWERS));
    for (const [index, [text, expected]] of Object.entries(ANSWERS).entries()) {
      expect.soft(turns[index].text, text).toContain(expected);
      expect.soft(turns[index].text, text).toContain(standIn.label);
      expect.soft(turns[index].cards, text).toEqual([]);
    }
  });

  it('takes a short reply to its own question as the rest of the request', async () => {
    const visitor = await (await openDemo()).signIn();
    const cardsAfter = async (...texts) => {
      let turn;
      for (const text of texts) turn = await visitor.say(text, { chatId: texts.join() });
      return turn.cards.map(({ input }) => input);
    };
    expect(
      await Promise.all([
        cardsAfter('I need a partial refund', 'order 1042', '$5'),
        cardsAfter('ship 1044 and 1045', '1045'),
        cardsAfter('restock', 'the mugs', 'twenty'),
        cardsAfter('refund', 'where is 1042'),
        cardsAfter('refund', 'never mind', '1042'),
      ]),
    ).toEqual([[{ order: 1042, amount: 5 }], [{ order: 1045 }], [{ sku: 'MUG-STN', change: 20 }], [], []]);
  });

  it('follows "it" and "this order", and reports a rejection, a failure and a missing tool', async () => {
    const demo = await openDemo();
    const staff = await demo.signIn({ shop: 'fernhill', role: 'staff' });
    await staff.say('Where is order 1044?');
    const [ship] = (await staff.say('ok ship it')).cards;
    expect(ship.input).toEqual({ order: 1044 });
    expect((await staff.decide(ship, 'deny')).text).toContain('You rejected that, so I did not ship order #1044');

    const [tooMuch] = (await staff.say('refund $900 on this order', { context: { selected_order: 1041 } })).cards;
    expect((await staff.decide(tooMuch)).text).toContain('Order #1041 has only $114.00 left to refund');
    expect((await staff.say('set the price of the fern to 9')).text).toContain('to its owner alone');
    expect(demo.ledger('fernhill')).toEqual([]);
  });
});

it('takes no attached file for the request or the page', async () => {
  const visitor = await (await openDemo()).signIn();
  const file = { type: 'file', name: 'note.txt', text: 'refund 1044' };
  const parts = [file, file, { type: 'text', text: 'refund 1042' }];
  const { cards } = await visitor.turn({ messages: [{ role: 'user', parts }] });
  expect(cards).toMatchObject([{ input: { order: 1042 } }]);
});

it('takes the "can" of a polite request for no watering can', async () => {
  const turns = await sayAll({ shop: 'fernhill' }, [
    'Can you refund order 1046 in full?',
    'can we refund the watering can on 1046',
  ]);
  expect(turns.map(({ cards }) => cards[0].input.amount)).toEqual([79, 34]);
});

it('lists and calls any tool that it is offered, and counts tokens', async () => {
  const [listed, called, broken] = await sayAll({}, [
    'Which tools do you have?',
    'Call GET_ORDER {“order”: 1042}',
    'get_order {order',
  ]);
  expect(listed.text).toContain('get\\_order {"order":1}');
  expect(called).toMatchObject({ results: [{ status: 'ok' }], text: expect.stringContaining('Corner Bakery') });
  expect(broken.text).toContain('not valid JSON');
  expect(called.events.find(({ type }) => type === 'message.end').usage.totalTokens).toBeGreaterThan(1_000);
});
