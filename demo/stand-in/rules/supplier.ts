import type { Delivery } from '../../supplier/accounts.ts';
import { escapeMarkdown, table } from '../markdown.ts';
import { call, type Rule } from '../rule.ts';

export const showDeliveries: Rule = {
  example: 'What is my supplier sending?',
  when: [/\b(?:suppliers?|trade supply|deliveries)\b/],
  *answer() {
    const { name, deliveries } = yield* call<{ name: string; deliveries: Delivery[] }>({
      tool: 'list_deliveries',
      input: {},
      to: 'ask the supplier',
      connector: 'trade_supply',
      ifMissing: 'Connect Trade Supply first, under Connections.',
    });
    const rows = deliveries.map(({ item, boxes, days }) => ({ Item: item, Boxes: boxes, 'Days to go': days }));
    return `Trade Supply is sending this to ${escapeMarkdown(name)}.\n\n${table(rows)}`;
  },
};
