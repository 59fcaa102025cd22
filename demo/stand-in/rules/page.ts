import { count } from '../markdown.ts';
import { call, type Rule } from '../rule.ts';
import { orderIn, statusIn, WHICH_ORDER } from './orders.ts';

const ifMissing = 'That tool runs in the dashboard, so ask me there.';

export const highlightOrder: Rule = {
  example: 'Highlight order 1044 on the page',
  when: [
    /\b(?:highlight|select|point (?:to|at|out)|scroll to|jump to)\b|(?:\border\b|\d{4}).*\bon (?:the |this )?(?:page|screen|dashboard)/,
  ],
  *answer(request) {
    const order = (yield* orderIn(request))?.order;
    if (!order) return WHICH_ORDER;
    yield* call({ tool: 'select_order', input: { order }, to: `highlight order #${order}`, ifMissing });
    return `Order **#${order}** is selected on the page, so you can now call it “this order”.`;
  },
};

export const filterOrders: Rule = {
  example: 'Filter the page to unshipped orders',
  when: [
    /\bfilter\b(?! papers?)|\bshow (?:me )?only\b|\bonly show\b|\borders\b.*\bon (?:the |this )?(?:page|screen|dashboard)/,
    /order|page|table|ship|refund|clear|reset/,
  ],
  *answer({ text }) {
    const status = (!/\b(?:clear|reset|remove)\b/.test(text) && statusIn(text)) || 'all';
    const { shown } = yield* call<{ shown: number }>({
      tool: 'filter_orders',
      input: { status },
      to: 'filter the orders',
      ifMissing,
    });
    return `The page now shows **${count(shown, 'order')}**.`;
  },
};
