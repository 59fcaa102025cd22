import { money } from '../../money.ts';
import { type Rule, runScript } from '../rule.ts';

/** `fetch` is code that sets `entries`, each with its time and amount. */
const MEASURES = {
  refunds: { label: 'Refunds', fetch: 'const { refunds: entries } = await tools.list_refunds();' },
  sales: {
    label: 'Sales',
    fetch: `const { orders } = await tools.list_orders();
const entries = orders.map((order) => ({ at: order.placed_at, amount: order.total }));`,
  },
};

const chartCode = ({ label, fetch }: (typeof MEASURES)['sales'], type: string) => `
${fetch}
const monthOf = (time) => new Date(time).toUTCString().slice(8, 16);
const now = new Date();
const cents = new Map();
for (let ago = 11; ago >= 0; ago--) cents.set(monthOf(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - ago)), 0);
for (const { at, amount } of entries) {
  const month = monthOf(at);
  if (cents.has(month)) cents.set(month, cents.get(month) + Math.round(amount * 100));
}
const rows = [...cents].map(([month, sum]) => ({ Month: month, Dollars: sum / 100 }));
show.chart({ type: '${type}', rows, x: 'Month', y: 'Dollars', title: '${label} by month' });
const highest = rows.reduce((best, row) => (row.Dollars > best.Dollars ? row : best));
return { total: rows.reduce((sum, row) => sum + row.Dollars, 0), month: highest.Month, most: highest.Dollars };`;

export const chartByMonth: Rule = {
  example: 'Chart refunds by month',
  when: [/\b(?:chart|graph|plot|visuali[sz]e|(?:by|per) month|over time)\b/, /\b(?:refunds|refunded|sales|revenue)\b/],
  *answer({ text }) {
    if (/\b(?:by|per) (?!month)/.test(text)) return 'I can chart refunds or sales by month, and by nothing else.';
    const measure = /refund/.test(text) ? MEASURES.refunds : MEASURES.sales;
    const { total, month, most } = yield* runScript<{ total: number; month: string; most: number }>(
      'draw the chart',
      chartCode(measure, /\b(?:line|pie)\b/.exec(text)?.[0] ?? 'bar'),
    );
    const highest = most > 0 ? ` The highest was ${month}, with ${money(most)}.` : '';
    return `${measure.label} came to **${money(total)}** in the last 12 months.${highest}`;
  },
};
