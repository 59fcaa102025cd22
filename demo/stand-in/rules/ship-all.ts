import { count } from '../markdown.ts';
import { type Rule, runScript } from '../rule.ts';

/** The writes start together, so they wait for approval on one card. */
const CODE = `
const { orders } = await tools.list_orders({ status: 'to_ship' });
const results = await Promise.allSettled(orders.map(({ order }) => tools.ship_order({ order })));
const byStatus = {};
results.forEach(({ reason }, index) => (byStatus[reason?.status ?? 'ok'] ??= []).push(orders[index].order));
return byStatus;`;

/** Any other word may narrow the request, as in "except" or a customer's name, and then it is not for every order. */
const PLAIN_WORDS = new Set(
  `ship dispatch fulfil fulfill send mark out as shipped sent shipping all every each everything order orders backlog
  waiting pending open unshipped unfulfilled outstanding remaining left ready still not yet that that's which what what's
  is are has have hasn't haven't been be needs need to of them the my our it please pls can could would you i we want
  ok now just for me`.split(/\s+/),
);

const numbered = (orders: number[]) => orders.map((order) => `#${order}`).join(', ');

export const shipAll: Rule = {
  example: 'Ship every order that is waiting',
  when: [
    /(?<!\b(?:left|orders|waiting|ready|still|needs?) to )\b(?:ship|dispatch|fulfill?|send)\b|\bmark\b.*\b(?:shipped|sent)\b/,
    /\b(?:all|every|each|everything|orders|backlog)\b/,
  ],
  writes: true,
  *answer({ text }) {
    if (!text.match(/[\w']+/g)?.every((word) => PLAIN_WORDS.has(word))) return;
    const byStatus = yield* runScript<Record<string, number[]>>('ship the orders', CODE);
    if (Object.keys(byStatus).length === 0) return 'No order is waiting to ship.';
    const { ok = [], failed, unknown, ...unsent } = byStatus;
    const left = Object.values(unsent).flat();
    return [
      `I shipped **${count(ok.length, 'order')}**.`,
      left.length > 0 && `I left ${count(left.length, 'order')} waiting.`,
      failed && `The shop refused to ship ${numbered(failed)}.`,
      unknown && `I **cannot tell** if the shop has shipped ${numbered(unknown)}.`,
    ]
      .filter(Boolean)
      .join(' ');
  },
};
