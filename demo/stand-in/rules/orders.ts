import { money } from '../../money.ts';
import type { CustomerView, OrderView, SalesView } from '../../shop/views.ts';
import { mentionedIn } from '../language.ts';
import { count, escapeMarkdown, table } from '../markdown.ts';
import { call, type Request, type Rule, runScript, type Script } from '../rule.ts';

/** Any number after "order" or "#", or four digits that are not money. */
export const ORDER_NUMBER =
  /(?<=#|\border (?:no\.? |number )?)\d+|(?<![$\d.-])\d{4}(?!\d|\.\d| ?(?:dollars|usd|bucks))/g;
const STATUS_WORDS = { to_ship: 'waiting to ship', shipped: 'shipped', refunded: 'refunded' };

export const WHICH_ORDER = 'Which order? Name one at a time, by its number, such as 1042.';

export function statusIn(text: string): OrderView['status'] | undefined {
  if (/unshipped|unfulfilled|(?:to|not|n't|yet|needs?)(?: \w+)? (?:ship|sen[dt])|waiting|pending|\bopen\b/.test(text)) {
    return 'to_ship';
  }
  if (/refund/.test(text)) return 'refunded';
  return /shipped|\bsent\b|fulfilled/.test(text) ? 'shipped' : undefined;
}

/** The customers that the text names, or else all of them. */
function* customersIn(text: string): Script<{ customers: CustomerView[]; named: boolean }> {
  const { customers } = yield* call<{ customers: CustomerView[] }>({
    tool: 'list_customers',
    input: {},
    to: 'look up the customers',
  });
  const named = mentionedIn(text, customers, ({ name }) => name);
  return { customers: named.length > 0 ? named : customers, named: named.length > 0 };
}

const fetchOrder = (order: number) =>
  call<OrderView>({ tool: 'get_order', input: { order }, to: `look up order #${order}` });

function* orderNumberIn({ text, earlier, page }: Request): Script<number | undefined> {
  const numbers = [...new Set(text.match(ORDER_NUMBER))].map(Number);
  if (
    numbers.length > 1 ||
    /\b(?:all|every|each|both) (?:\w+ )?orders?\b|\b(?:everything|all) (?:but|except)\b/.test(text)
  )
    return undefined;
  if (numbers.length === 1) return numbers[0];
  if (page.selected_order && /\b(?:this|selected) order\b/.test(text)) return page.selected_order;

  const { customers, named } = yield* customersIn(text);
  const theirs = customers.flatMap(({ orders }) => orders);
  if (/\b(?:last|latest|newest|most recent)\b/.test(text)) return Math.max(...theirs);
  if (/\b(?:first|oldest)\b/.test(text)) return Math.min(...theirs);
  if (named) return theirs.length === 1 ? theirs[0] : undefined;
  const discussed = earlier.find((input) => 'order' in input)?.order;
  const meant = /\b(?:this|selected)\b/.test(text)
    ? (page.selected_order ?? discussed)
    : (discussed ?? page.selected_order);
  return theirs.find((order) => order === meant);
}

/** The one order that is meant: by number, by customer, by age, or as "this" or "it". */
export function* orderIn(request: Request): Script<OrderView | undefined> {
  const order = yield* orderNumberIn(request);
  return order === undefined ? undefined : yield* fetchOrder(order);
}

export function describe({ order, customer, status, total, refunded, items }: OrderView): string {
  const partRefund = refunded > 0 && status !== 'refunded' ? `, of which ${money(refunded)} has been refunded` : '';
  const rows = items.map(({ name, units, price }) => ({ Item: name, Units: units, Amount: money(units * price) }));
  const summary = `Order **#${order}** from ${escapeMarkdown(customer)} is **${STATUS_WORDS[status]}**.`;
  return `${summary} It comes to ${money(total)}${partRefund}.\n\n${table(rows)}`;
}

export const showOrder: Rule = {
  example: 'Where is order 1042?',
  when: [
    /#\d|(?<!\b(?:in|year|since) )\b\d{4}\b|\border\b|\b(?:where|status|was|has|did|is)\b.*\b(?:it|this one|that one)\b/,
  ],
  *answer(request) {
    const order = yield* orderIn(request);
    return order ? describe(order) : WHICH_ORDER;
  },
};

export const listOrders: Rule = {
  example: 'Which orders still need shipping?',
  when: [
    /\borders\b|\brefunds\b|\brefunded\b|\bunshipped\b|\bship(?:ped|ping|ments?)?\b|\bcustomers\b|\b(?:bought|ordered)\b/,
  ],
  *answer({ text }) {
    const status = statusIn(text);
    const { customers, named } = yield* customersIn(text);
    const conditions = [
      // An order that was refunded in part keeps its status.
      status && (status === 'refunded' ? 'order.refunded > 0' : `order.status === '${status}'`),
      named && `${JSON.stringify(customers.map(({ name }) => name))}.includes(order.customer)`,
    ];
    const which = status ? ` ${STATUS_WORDS[status]}` : '';
    const more =
      status === 'refunded' ? ', Refunded: order.refunded' : status ? '' : `, Status: order.status.replace('_', ' ')`;
    // A year of orders is more than a model is given to read, so the table goes from the script to the screen.
    const { found } = yield* runScript<{ found: number }>(
      'list the orders',
      `
const { orders } = await tools.list_orders();
const rows = orders
  .filter((order) => ${conditions.filter(Boolean).join(' && ') || 'true'})
  .map((order) => ({ Order: order.order, Customer: order.customer, Total: order.total${more} }));
if (rows.length > 0) show.table(rows, { title: 'Orders${which}' });
return { found: rows.length };`,
    );
    return `I found **${count(found, 'order')}**${which}.`;
  },
};

export const sales: Rule = {
  example: 'How are sales?',
  when: [
    /\b(?:sales|revenue|takings|turnover|income|earn\w*|business)\b|how much.*\b(?:made|make|sold|sell)\b|how are we doing/,
  ],
  *answer() {
    const { orders, sold, refunded, net } = yield* call<SalesView>({
      tool: 'get_sales',
      input: {},
      to: 'add up sales',
    });
    return `In all, the shop has sold ${money(sold)} in ${count(orders, 'order')} and refunded ${money(refunded)}, which leaves **${money(net)}**.`;
  },
};

export const ship: Rule = {
  example: 'Ship order 1044',
  when: [
    /(?<!\b(?:anything|left|orders|waiting|ready|still) to )\b(?:ship|dispatch|fulfill?)\b|\bsend\b.*(?:\bout\b|\border\b|\d{4})|\b(?:mark|set)\b.*\b(?:shipped|sent)\b/,
  ],
  writes: true,
  *answer(request) {
    const order = (yield* orderIn(request))?.order;
    if (!order) return WHICH_ORDER;
    const done = yield* call<OrderView>({ tool: 'ship_order', input: { order }, to: `ship order #${order}` });
    return `Order **#${done.order}** is on its way to ${escapeMarkdown(done.customer)}, and its items have left the stock.`;
  },
};
