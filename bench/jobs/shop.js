// The records and tools of the shop in which the jobs are done.
import { toolsFor } from '../mocks/tools.js';

/** The same numbers in every run, with no pattern that a tokenizer could squeeze. */
const scatter = (n, below) => Number((BigInt(n + 1) ** 3n * 2_654_435_761n) % 1_000_003n) % below;
const pick = (n, values) => values[scatter(n, values.length)];
const dayOf = (offset) => new Date(Date.UTC(2026, 0, 1 + offset)).toISOString().slice(0, 10);
const rows = (length, rowAt) => Array.from({ length }, (_, n) => rowAt(n));

export const REFUNDS = rows(5000, (n) => ({
  id: `re_${70_000 + n}`,
  order: String(10_000 + scatter(n, 9000)),
  date: dayOf(Math.floor((n * 365) / 5000)),
  cents: 100 + scatter(n + 7, 20_000),
  reason: pick(n, ['damaged', 'late', 'wrong size', 'changed mind']),
}));

export const TICKETS = rows(300, (n) => ({
  id: `T-${4100 + n}`,
  subject: `${pick(n, ['Where is', 'Change of address for', 'Invoice for', 'Damaged item in'])} order ${10_000 + scatter(n, 9000)}`,
  status: 'open',
  waiting_on: n % 5 === 0 ? 'customer' : 'us',
  idle_days: n % 15 === 0 ? scatter(n, 14) : 14 + scatter(n, 40),
  assignee: pick(n + 3, ['billing', 'support', 'warehouse']),
}));

export const ORDERS = rows(50, (n) => ({
  id: String(18_000 + n),
  placed: dayOf(340 + scatter(n, 10)),
  promised: dayOf(355 + scatter(n + 1, 5)),
  customer: `C-${scatter(n, 9000)}`,
  cents: 1000 + scatter(n + 2, 30_000),
}));

export const shipmentOf = (order) => ({
  order,
  carrier: pick(Number(order), ['Express', 'Standard', 'Freight']),
  tracking: `JD${scatter(Number(order), 999_999)}${order}`,
  expected: dayOf(352 + scatter(Number(order), 6)),
  events: ['Label made', 'Picked up', 'At the depot'].map((text, day) => ({ date: dayOf(350 + day), text })),
});

export const SALES = rows(20_000, (n) => ({
  order: 30_000 + n,
  date: dayOf(Math.floor((n * 365) / 20_000)),
  region: pick(n, ['North', 'South', 'East', 'West']),
  cents: 500 + scatter(n + 5, 40_000),
}));

export const recordOf = (id) => ({
  id,
  status: pick(Number(id), ['draft', 'open', 'closed', 'archived']),
  total: scatter(Number(id), 900),
  items: rows(3, (line) => ({ sku: `SKU-${id}-${line}`, title: 'Linen shirt', quantity: line + 1, price: 49 })),
});

const id = { type: 'string', description: 'As its list gives it.' };

/** Each description names the fields of its result, so that no product has to make a call to learn them. */
const tool = (name, description, properties, run, readOnlyHint = true) => ({
  name,
  description,
  inputSchema: { type: 'object', properties, required: Object.keys(properties), additionalProperties: false },
  annotations: { readOnlyHint },
  run,
});

const withRecords = (tools) => tools.map((one) => ({ ...one, run: (input) => recordOf(input.id) }));

/** Thirty tools. `closed` gathers the tickets that are closed. */
export const shopTools = (closed) => [
  ...withRecords(toolsFor(['order', 'product', 'customer', 'invoice', 'discount'])),
  tool(
    'list_refunds',
    'Lists refunds, 500 a page from page 1. Gives {refunds: [{id, order, date, cents, reason}], pages}.',
    { page: { type: 'integer', minimum: 1 } },
    ({ page }) => ({ refunds: REFUNDS.slice((page - 1) * 500, page * 500), pages: 10 }),
  ),
  tool(
    'list_tickets',
    'Lists the open support tickets. Gives {tickets: [{id, subject, status, waiting_on: "customer" or "us", idle_days, assignee}]}.',
    {},
    () => ({ tickets: TICKETS }),
  ),
  tool('get_ticket', 'Reads one support ticket.', { id }, (input) => TICKETS.find((one) => one.id === input.id)),
  tool(
    'close_ticket',
    'Closes one support ticket.',
    { id },
    (input) => closed.push(input.id) && { id: input.id, status: 'closed' },
    false,
  ),
  tool(
    'list_undelivered',
    'Lists the orders that are on their way. Gives {orders: [{id, placed, promised, customer, cents}]}.',
    {},
    () => ({ orders: ORDERS }),
  ),
];

export const CARRIER_TOOLS = [
  tool(
    'get_shipment',
    "Reads an order's shipment. Gives {order, carrier, tracking, expected, events}. Dates are YYYY-MM-DD.",
    { order: id },
    ({ order }) => shipmentOf(order),
  ),
];

const AREAS = 'retail wholesale export rental repair gift trade outlet partner staff'.split(' ');
const THINGS =
  'order quote invoice payment coupon supplier pallet vehicle contract warranty booking review campaign survey lesson license permit locker route shift';

export const MANY_NOUNS = AREAS.flatMap((area) => THINGS.split(' ').map((thing) => `${area}_${thing}`));
export const MANY_TOOLS = withRecords(toolsFor(MANY_NOUNS));
