import { money } from '../../money.ts';
import type { OrderView, SalesView } from '../../shop/views.ts';
import { mentionedIn } from '../language.ts';
import { count, escapeMarkdown, table } from '../markdown.ts';
import { call, type Request, type Rule, type Script } from '../rule.ts';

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

const fetchOrders = (status?: OrderView['status']) =>
  call<{ orders: OrderView[] }>({ tool: 'list_orders', input: status ? { status } : {}, to: 'list the orders' });

const fetchOrder = (order: number) =>
  call<OrderView>({ tool: 'get_order', input: { order }, to: `look up order #${order}` });

/** The one order that is meant: by number, by customer, by age, or as "this" or "it". */
export function* orderIn({ text, earlier, page }: Request): Script<OrderView | undefined> {
  const numbers = [...new Set(text.match(ORDER_NUMBER))].map(Number);
  if (numbers.length > 1 || /\b(?:all|every|each|both) (?:\w+ )?orders?\b/.test(text)) return undefined;
  if (numbers[0] !== undefined) return yield* fetchOrder(numbers[0]);

  const { orders } = yield* fetchOrders();
  const byCustomer = mentionedIn(text, orders, ({ customer }) => customer);
  if (byCustomer.length > 0) return byCustomer.length === 1 ? byCustomer[0] : undefined;
  if (/\b(?:last|latest|newest|most recent)\b/.test(text)) return orders[0];
  if (/\b(?:first|oldest)\b/.test(text)) return orders.at(-1);
  const discussed = earlier.find((input) => 'order' in input)?.order;
  const meant = /\b(?:this|selected)\b/.test(text)
    ? (page.selected_order ?? discussed)
    : (discussed ?? page.selected_order);
  return orders.find(({ order }) => order === meant);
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
    // An order that was refunded in part keeps its status.
    const { orders: all } = yield* fetchOrders(status === 'refunded' ? undefined : status);
    const matching = all.filter(({ refunded }) => status !== 'refunded' || refunded > 0);
    const byCustomer = mentionedIn(text, matching, ({ customer }) => customer);
    const orders = byCustomer.length > 0 ? byCustomer : matching;
    const found = `I found **${count(orders.length, 'order')}**${status ? ` ${STATUS_WORDS[status]}` : ''}.`;
    const rows = orders.map((order) => ({
      Order: `#${order.order}`,
      Customer: order.customer,
      ...(!status && { Status: STATUS_WORDS[order.status] }),
      Total: money(order.total),
      ...(status === 'refunded' && { Refunded: money(order.refunded) }),
    }));
    return rows.length > 0 ? `${found}\n\n${table(rows)}` : found;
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
