import type { Activity } from '../../../src/platform/usage/activity.ts';
import type { Query } from '../api.ts';
import { conversationsHref } from '../conversations/links.ts';
import { count, dollars, duration, percent, sum } from '../format.ts';
import { Chart } from '../parts/chart.tsx';

type Point = Activity['data'][number];

/** The date format of each period's labels. The days of a month begin at midnight UTC. */
export const PERIODS: Record<string, Intl.DateTimeFormatOptions> = {
  hour: { hour: 'numeric', minute: '2-digit' },
  day: { weekday: 'short', hour: 'numeric', minute: '2-digit' },
  week: { month: 'short', day: 'numeric', hour: 'numeric' },
  month: { month: 'short', day: 'numeric', timeZone: 'UTC' },
};

/** Each bar leads to the conversations that began in its span. */
export function ActivityCharts({ points, period }: { points: Point[]; period: string }) {
  const [first = 0, second = 0] = points.map(({ at }) => Date.parse(at));
  function barOf(point: Point, value: number, reading: string, filters?: Query) {
    const from = Date.parse(point.at);
    const label = new Date(from).toLocaleString(undefined, PERIODS[period]);
    return { label, value, reading, href: conversationsHref({ ...filters, from, to: from + second - first }) };
  }
  const totalOf = (field: 'count' | 'errors' | 'tokens' | 'cost_usd') => sum(points.map((point) => point[field] ?? 0));
  const adding = (field: Parameters<typeof totalOf>[0], scale = count, filters?: Query) => ({
    bars: points.map((point) => barOf(point, point[field] ?? 0, scale(point[field] ?? 0), filters)),
    scale,
    total: scale(totalOf(field)),
  });
  const turns = totalOf('count');
  const failed = turns ? `${percent(totalOf('errors'), turns)} of turns` : 'No turns';
  const latency = points.map((point) => ({
    ...barOf(point, point.p95_ms ?? 0, `median ${duration(point.p50_ms)}, 95% within ${duration(point.p95_ms)}`),
    inner: point.p50_ms ?? 0,
  }));
  const latest = duration(points.findLast(({ p50_ms }) => p50_ms !== null)?.p50_ms);
  const perTurn = (field: 'tokens' | 'cost_usd') => turns && totalOf(field) / turns;
  return (
    <div class="pair">
      <Chart title="Turns" note={`In the last ${period}`} {...adding('count')} />
      <Chart title="Errors" note={failed} tone="danger" {...adding('errors', count, { failed: 'true' })} />
      <Chart title="Latency" total={latest} note="Latest median; pale bars hold 95%" bars={latency} scale={duration} />
      {points.some(({ cost_usd }) => cost_usd !== null) ? (
        <Chart
          title="Cost"
          note={`${dollars(perTurn('cost_usd'))} a turn`}
          fractional
          {...adding('cost_usd', dollars)}
        />
      ) : (
        <Chart title="Tokens" note={`${count(Math.round(perTurn('tokens')))} a turn`} {...adding('tokens')} />
      )}
    </div>
  );
}
