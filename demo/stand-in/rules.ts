import { isCommand } from './language.ts';
import type { Request, Rule, Script } from './rule.ts';
import { listOrders, refund, sales, ship, showOrder } from './rules/orders.ts';
import { filterOrders, highlightOrder } from './rules/page.ts';
import { adjustStock, setPrice, showStock } from './rules/stock.ts';

/** The first rule that applies answers, so the more particular ones come first. */
const RULES: Rule[] = [
  ...[highlightOrder, filterOrders],
  ...[refund, ship, setPrice, adjustStock],
  ...[showOrder, sales, listOrders, showStock],
];

const GREETING = /^\W*(?:hi|hello|hey|help|good \w+|thanks?|what can you|who are you|what are you)\b/;

export function* scriptFor(request: Request): Script {
  const { text } = request;
  const rule = RULES.find(({ when, writes }) => when.every((it) => it.test(text)) && (!writes || isCommand(text)));
  if (rule) return yield* rule.answer(request);
  return [
    `${GREETING.test(text) ? 'Hello!' : 'I did not understand that.'} I follow a few fixed rules, for requests like these:`,
    RULES.map(({ example }) => `- ${example}`)
      .reverse()
      .join('\n'),
    'For a real model, start the demo with `TURNPIKE_MODELS` set.',
  ].join('\n\n');
}
