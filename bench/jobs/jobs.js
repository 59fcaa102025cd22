// Each turn of a job is what the user says, the model's shortest path to it, and the answer worked out apart.
// A path learns nothing but through `model`, which reads the requests that the product really sent.
import { deepStrictEqual } from 'node:assert';
import {
  CARRIER_TOOLS,
  MANY_NOUNS,
  MANY_TOOLS,
  ORDERS,
  REFUNDS,
  recordOf,
  SALES,
  shipmentOf,
  shopTools,
  TICKETS,
} from './shop.js';

function centsBy(rows, keyOf) {
  const totals = {};
  for (const row of rows) totals[keyOf(row)] = (totals[keyOf(row)] ?? 0) + Number(row.cents);
  return totals;
}
const monthOf = ({ date }) => date.slice(0, 7);
const regionOf = ({ region }) => region;
const isStale = (ticket) => ticket.waiting_on === 'customer' && ticket.idle_days >= 14;
const STALE = "t => t.waiting_on === 'customer' && t.idle_days >= 14";
const idsOf = (rows) => rows.map(({ id }) => id);

const lookUp = (noun, id) => ({
  prompt: `What is the status of ${noun.replace('_', ' ')} ${id}?`,
  expected: recordOf(id).status,
  *path(model) {
    yield* model.find(`get ${noun.replace('_', ' ')}`, `get_${noun}`);
    const [{ status }] = yield* model.call([`get_${noun}`, { id }]);
    return status;
  },
});

const totalRefunds = {
  prompt: 'Total our refunds by month.',
  expected: centsBy(REFUNDS, monthOf),
  *path(model) {
    yield* model.find('list refunds', 'list_refunds');
    if (model.canScript('list_refunds')) {
      return yield* model.script(`const totals = {};
for (let page = 1, pages = 1; page <= pages; page++) {
  const reply = await ${model.ref('list_refunds')}({page});
  pages = reply.pages;
  for (const r of reply.refunds) totals[r.date.slice(0, 7)] = (totals[r.date.slice(0, 7)] ?? 0) + r.cents;
}
return totals;`);
    }
    const [first] = yield* model.call(['list_refunds', { page: 1 }]);
    const rest = yield* model.call(
      ...Array.from({ length: first.pages - 1 }, (_, n) => ['list_refunds', { page: n + 2 }]),
    );
    return centsBy(
      [first, ...rest].flatMap(({ refunds }) => refunds),
      monthOf,
    );
  },
};

const closeTickets = {
  prompt: 'Close the tickets that have waited on the customer for 14 days or more.',
  expected: 40,
  *path(model) {
    yield* model.find('list and close support tickets', 'list_tickets', 'close_ticket');
    const finding = () =>
      `const ids = (await ${model.ref('list_tickets')}({})).tickets.filter(${STALE}).map(t => t.id);`;
    if (model.canScript('list_tickets', 'close_ticket')) {
      return yield* model.script(`${finding()}
const done = await Promise.allSettled(ids.map(id => ${model.ref('close_ticket')}({id})));
return done.filter(d => d.status === 'fulfilled').length;`);
    }
    const ids = model.canScript('list_tickets')
      ? yield* model.script(`${finding()}\nreturn ids;`)
      : idsOf((yield* model.call(['list_tickets', {}]))[0].tickets.filter(isStale));
    const results = yield* model.call(...ids.map((id) => ['close_ticket', { id }]));
    return results.filter(({ status }) => status === 'closed').length;
  },
};

const lateOrders = {
  prompt: 'Which of the orders on their way will arrive later than we promised?',
  expected: idsOf(ORDERS.filter(({ id, promised }) => shipmentOf(id).expected > promised)),
  *path(model) {
    yield* model.find('undelivered orders shipment', 'list_undelivered', 'get_shipment');
    if (model.canScript('list_undelivered', 'get_shipment')) {
      return yield* model.script(`const {orders} = await ${model.ref('list_undelivered')}({});
const shipments = await Promise.all(orders.map(o => ${model.ref('get_shipment')}({order: o.id})));
return orders.filter((o, i) => shipments[i].expected > o.promised).map(o => o.id);`);
    }
    const [{ orders }] = yield* model.call(['list_undelivered', {}]);
    const shipments = yield* model.call(...orders.map(({ id }) => ['get_shipment', { order: id }]));
    return idsOf(orders.filter(({ promised }, index) => shipments[index].expected > promised));
  },
};

const totalSales = {
  prompt: 'Total the sales in this workbook by region.',
  file: { name: 'sales.xlsx', rows: SALES },
  expected: centsBy(SALES, regionOf),
  *path(model) {
    const rows = model.fileRows('sales.xlsx');
    if (rows) {
      return yield* model.script(`const totals = {};
for (const r of await ${rows}) totals[r.region] = (totals[r.region] ?? 0) + r.cents;
return totals;`);
    }
    const pasted = model.promptText().matchAll(/^\d+,[\d-]+,(?<region>\w+),(?<cents>\d+)$/gm);
    return centsBy(
      Array.from(pasted, ({ groups }) => groups),
      regionOf,
    );
  },
};

/** New jobs, with tools that have not been called yet. `verify` checks what was written. */
export function makeJobs() {
  const closed = [];
  const tools = shopTools(closed);
  const verify = () => deepStrictEqual(closed.splice(0).sort(), idsOf(TICKETS.filter(isStale)));
  const longChat = Array.from({ length: 20 }, (_, turn) =>
    lookUp(MANY_NOUNS[Math.floor(turn / 4) * 43 + 1], String(5000 + turn)),
  );
  return [
    { id: 'C1', title: 'Look up one order', tools, turns: [lookUp('order', '10422')] },
    { id: 'C2', title: 'Total 5,000 refunds', tools, turns: [totalRefunds] },
    { id: 'C3', title: 'Close 40 of 300 tickets', tools, turns: [closeTickets], verify, reset: () => closed.splice(0) },
    { id: 'C4', title: 'Find late orders, on two servers', tools, carrierTools: CARRIER_TOOLS, turns: [lateOrders] },
    { id: 'C5', title: '20 turns over 1,000 tools', tools: MANY_TOOLS, turns: longChat },
    { id: 'C6', title: 'A workbook of 20,000 rows', tools, turns: [totalSales] },
  ];
}
