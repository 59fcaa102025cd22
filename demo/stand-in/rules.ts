import { isCommand } from './language.ts';
import type { Request, Rule, Script } from './rule.ts';
import { findInWarehouse, sendFromWarehouse, showReviews, showWarehouse } from './rules/apps.ts';
import { chartByMonth } from './rules/charts.ts';
import { createDiscount } from './rules/discounts.ts';
import { answerFromHelp } from './rules/help.ts';
import { listOrders, sales, ship, showOrder } from './rules/orders.ts';
import { filterOrders, highlightOrder } from './rules/page.ts';
import { refund } from './rules/refunds.ts';
import { shipAll } from './rules/ship-all.ts';
import { adjustStock, setPrice, showStock } from './rules/stock.ts';
import { showDeliveries } from './rules/supplier.ts';
import { cancelTask, createTask, listTasks } from './rules/tasks.ts';
import { RECURRENCE } from './schedule.ts';

const TASK_RULES: Rule[] = [cancelTask, createTask, listTasks];

/** The first rule that has an answer gives it, so the more particular ones come first. */
const RULES: Rule[] = [
  ...TASK_RULES,
  answerFromHelp,
  ...[showReviews, sendFromWarehouse, findInWarehouse, showWarehouse],
  showDeliveries,
  ...[highlightOrder, filterOrders],
  ...[chartByMonth, shipAll],
  ...[createDiscount, refund, ship, setPrice, adjustStock],
  ...[showOrder, sales, listOrders, showStock],
];

/** Requests that mention an order or a product, but for something that no rule does. */
const UNSUPPORTED =
  /\b(?:cancel|delete|undo|e-?mail|print|translate|best|worst|order (?:more|\d{1,3} [a-z]+)|tomorrow)\b/;

const GREETING = /^\W*(?:hi|hello|hey|help|good \w+|what can you do|(?:who |what )?are you.*)(?: there| me)?\W*$/;

export function* scriptFor(request: Request): Script {
  const { text } = request;
  // A request for later, or an unsupported one, must not trigger an immediate action.
  const notNow = UNSUPPORTED.test(text) || RECURRENCE.test(text) || /\b(?:remind|schedule)\b/.test(text);
  for (const { when, writes, answer } of notNow ? TASK_RULES : RULES) {
    if (!when.every((pattern) => pattern.test(text)) || (writes && !isCommand(text))) continue;
    const said = yield* answer(request);
    if (said) return said;
  }
  if (/^\W*(?:ok\W*|great\W*)?(?:thanks?|thx|cheers)\b/.test(text)) return 'You are welcome.';
  if (/^\W*(?:yes|no|approved?|deny|reject)\W*$/.test(text)) {
    return 'Only a card can approve a call, and a new message closes it. Ask again, and choose on the card.';
  }
  return [
    `${GREETING.test(text) ? 'Hello!' : 'I did not understand that.'} I follow a few fixed rules, for requests like these:`,
    RULES.map(({ example }) => `- ${example}`)
      .reverse()
      .join('\n'),
    'Ask “What tools do you have?” to call any tool by its name.',
    'For a real model, start the demo with `TURNPIKE_MODELS` set.',
  ].join('\n\n');
}
