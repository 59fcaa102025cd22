import { money, toCents } from '../../money.ts';
import type { OrderView } from '../../shop/views.ts';
import { mentionedIn, numbersIn } from '../language.ts';
import { escapeMarkdown } from '../markdown.ts';
import { call, type Rule } from '../rule.ts';
import { describe, ORDER_NUMBER, orderIn, WHICH_ORDER } from './orders.ts';

/** In dollars: a sum, a share of the total, the price of some of one item, or else all that is left. */
function amountIn(text: string, { total, refunded, items }: OrderView): number | undefined {
  const rest = text.replace(ORDER_NUMBER, '');
  const [figure, ...more] = numbersIn(rest);
  const [item, ...otherItems] = mentionedIn(text, items, ({ name }) => name);
  const dollars = /\$(\d*\.?\d+)|(\d*\.?\d+) ?(?:dollars?|usd|bucks)/.exec(text);
  if (/(?:^| )(?:-\$?|\$-)\d|[€£]|\b(?:euros?|pounds?|hundred|thousand)\b/.test(text)) return undefined;
  if (dollars) return Number(dollars[1] ?? dollars[2]);
  if (/\b(?:not|except|without|minus)\b/.test(text)) return undefined;
  if (more.length > 0 || otherItems.length > 0) return undefined;
  if (item && /%|\b(?:per ?cent|half|cents?)\b/.test(text)) return undefined;
  // "A mug" is one, and "the mugs" are all of them.
  if (item) return item.price * (figure ?? (/\ban? (?!refund)/.test(text) ? 1 : item.units));
  if (figure === undefined) {
    if (/\b(?:part\w*|some|quarter|third|shipping|postage)\b/.test(text)) return undefined;
    return /\bhalf\b/.test(text) ? total / 2 : total - refunded;
  }
  if (/%|per ?cent/.test(text)) return (total * figure) / 100;
  if (/\bcents?\b/.test(text)) return figure / 100;
  // In "3 days late", the figure counts something else.
  return /\d ?(?!(?:on|for|to|from|of|off|back|order|please)\b)[a-z]/.test(rest) ? undefined : figure;
}

export const refund: Rule = {
  example: 'Refund $14 on order 1042 because a mug arrived broken',
  when: [/\b(?:refund|reimburse)\b|\bmoney back\b|\b(?:pay|give)\b.*\bback\b/],
  writes: true,
  *answer(request) {
    const [text = '', reason] = request.text.split(/,? \b(?:because|since|reason:?) (?!of\b)/);
    const order = yield* orderIn({ ...request, text: text.match(ORDER_NUMBER) ? text : request.text });
    if (!order) return WHICH_ORDER;
    if (order.status === 'refunded') return `Order **#${order.order}** has already been refunded in full.`;
    const amount = toCents(amountIn(text, order) ?? 0) / 100;
    if (amount === 0) return `How much, in dollars? For example: “Refund $14 on order ${order.order}”.`;
    const done = yield* call<OrderView & { refunded_now: number }>({
      tool: 'refund_order',
      input: { order: order.order, amount, ...(reason && { reason }) },
      to: `refund ${money(amount)} on order #${order.order}`,
    });
    return `I refunded **${money(done.refunded_now)}** to ${escapeMarkdown(done.customer)}. ${describe(done)}`;
  },
};
