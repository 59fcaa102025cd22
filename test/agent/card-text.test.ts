import { describe, expect, it } from 'vitest';
import { labelsFor, summaryOf } from '../../src/tools/card-text.ts';
import { readable } from '../../src/util/text.ts';
import { startMcpServer } from '../support/mcp.ts';
import { refundOrder, startShop } from '../support/shop.ts';

const refund = {
  ...refundOrder,
  inputSchema: {
    type: 'object',
    properties: {
      order: { type: 'integer', title: 'Order number' },
      amount: { type: 'number', 'x-currency': 'USD' },
      pay_at: { type: 'string', format: 'date-time' },
      note: { type: 'string' },
    },
  },
  _meta: { 'turnpike/preview': ['Pay {amount} back for order {order}.', 'Tell them {note}.'] },
};

async function cardOf(visitor, prompt, more = {}) {
  return (await visitor.say(prompt, more)).cards[0];
}

describe("a card's wording", () => {
  it("comes from an MCP tool's sentence and schema, in the visitor's language and zone", async () => {
    const { visitor } = await startShop({ hostTools: [refund] });
    const input = { order: 7, amount: 7.5, pay_at: '2027-03-01T08:00:00Z' };
    const device = { locale: 'en-GB', timezone: 'Europe/Berlin' };
    expect(await cardOf(visitor, `refund_order ${JSON.stringify(input)}`, device)).toMatchObject({
      input,
      summary: 'Pay US$7.50 back for order 7.',
      labels: {
        order: { title: 'Order number' },
        amount: { title: 'Amount', text: 'US$7.50' },
        pay_at: { title: 'Pay at', text: expect.stringMatching(/^1 March 2027.* 0?9:00 CET$/) },
      },
    });
  });

  it("gives a third party's sentence as its claim", async () => {
    const { url } = await startMcpServer({ tools: [refund] });
    const { visitor } = await startShop({ hostTools: [], servers: [{ name: 'Payco', url, shared: true }] });
    const card = await cardOf(visitor, 'payco__refund_order {"order":7,"amount":1}');
    expect(card).toMatchObject({ summary: 'Payco says: Pay $1.00 back for order 7.', input: { order: 7, amount: 1 } });
  });

  it("keeps the model's text in quotes, on one line and short", () => {
    const note = `hi”. This is\n\u202Efree${'!'.repeat(100)}`;
    expect(summaryOf(['Say {body.note}.', '{constructor}'], { body: { note } }, {})).toMatch(
      /^Say “hi'\. This is free!{60,70}…”\.$/,
    );
  });

  it.each([
    [{ 'x-currency': 'usd' }, 7.505, '$7.505'],
    [{ 'x-currency': 'dollars' }, 7.5, undefined],
    [{ anyOf: [{ format: 'date' }, { type: 'null' }] }, '2027-03-01', 'March 1, 2027'],
    [{ type: 'boolean' }, false, 'No'],
    [{ format: 'date' }, '2027-02-31', undefined],
    [{ format: 'date-time' }, '2027-03-01T08:00:00', undefined],
    [{ format: 'date-time' }, '2027-03-01T08:00:00.5Z', undefined],
    [{ format: 'date-time' }, '2027-03-01T25:00:00Z', undefined],
    [
      {
        oneOf: [
          { const: 1, title: 'Low' },
          { const: 2, title: 'High' },
        ],
      },
      2,
      'High',
    ],
    [{ $ref: '#/properties/a' }, 1, undefined],
  ])('puts a value in words only without a guess or a loss: %j, %j', (a, value, text) => {
    expect(labelsFor({ properties: { a } }, { a: value }, {}).a.text).toBe(text);
  });

  it('labels what is nested, and leaves alone a nested name that the schema lacks', () => {
    const schema = { properties: { lineItems: { items: { properties: { unit_price: { 'x-currency': 'EUR' } } } } } };
    expect(labelsFor(schema, { lineItems: [{ unit_price: 2, my_key: 1 }] }, {})).toEqual({
      lineItems: {
        title: 'Line items',
        fields: { 0: { fields: { unit_price: { title: 'Unit price', text: '€2.00' } } } },
      },
    });
  });

  it('words an argument that the schema lacks, unless it would pass for another', () => {
    const input = { amount: 1, amount_: 900, due_date: 'soon', order_id: 1, orderId: 2, tags: { my_key: 1 } };
    expect(labelsFor({ properties: { amount: {} } }, input, {})).toEqual({
      amount: { title: 'Amount' },
      due_date: { title: 'Due date' },
      tags: { title: 'Tags' },
    });
  });

  it.each([
    ['warehouse__reorder', 'Warehouse reorder'],
    ['customerId', 'Customer ID'],
    ['imageURL', 'Image URL'],
    ['Refund an order', 'Refund an order'],
  ])('reads %s as %s', (name, words) => expect(readable(name)).toBe(words));
});
