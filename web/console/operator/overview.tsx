import type { ComponentChildren } from 'preact';
import type { RegisteredApp } from '../../../src/platform/apps/app.ts';
import type { Deployment } from '../../../src/platform/identity/deployment.ts';
import type { Activity, Health } from '../../../src/platform/usage/activity.ts';
import type { Page as PageOf } from '../../../src/protocol/page.ts';
import { Callout } from '../../ui/controls.tsx';
import { Verbatim } from '../../ui/verbatim.tsx';
import { path } from '../api.ts';
import { useData } from '../data.ts';
import { count, duration, humanize, NONE, percent, sum } from '../format.ts';
import { Chart } from '../parts/chart.tsx';
import { Code, Status } from '../parts/facts.tsx';
import { Loaded, Page, Section } from '../parts/page.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { UnmarkedTools } from './unmarked.tsx';

type Point = Activity['data'][number];
type Figures = Health['models'][number];

/** The date format of each period's labels. The days of a month begin at midnight UTC. */
const PERIODS: Record<string, Intl.DateTimeFormatOptions> = {
  hour: { hour: 'numeric', minute: '2-digit' },
  day: { weekday: 'short', hour: 'numeric', minute: '2-digit' },
  week: { month: 'short', day: 'numeric', hour: 'numeric' },
  month: { month: 'short', day: 'numeric', timeZone: 'UTC' },
};

function Charts({ points, period }: { points: Point[]; period: string }) {
  const labelOf = ({ at }: Point) => new Date(at).toLocaleString(undefined, PERIODS[period]);
  function counting(field: 'count' | 'errors' | 'tokens') {
    const bars = points.map((point) => ({ label: labelOf(point), value: point[field], reading: count(point[field]) }));
    return { bars, scale: count, total: count(sum(bars.map(({ value }) => value))) };
  }
  const turns = sum(points.map((point) => point.count));
  const perTurn = turns && Math.round(sum(points.map(({ tokens }) => tokens)) / turns);
  const failed = percent(sum(points.map(({ errors }) => errors)), turns);
  const latency = points.map((point) => ({
    label: labelOf(point),
    value: point.p95_ms ?? 0,
    inner: point.p50_ms ?? 0,
    reading: `median ${duration(point.p50_ms)}, 95% within ${duration(point.p95_ms)}`,
  }));
  const latest = duration(points.findLast(({ p50_ms }) => p50_ms !== null)?.p50_ms);
  return (
    <div class="pair">
      <Chart title="Turns" note={`In the last ${period}`} {...counting('count')} />
      <Chart title="Errors" note={turns ? `${failed} of turns` : 'No turns'} tone="danger" {...counting('errors')} />
      <Chart title="Latency" total={latest} note="Latest median; pale bars hold 95%" bars={latency} scale={duration} />
      <Chart title="Tokens" note={`${count(perTurn)} a turn`} {...counting('tokens')} />
    </div>
  );
}

function stateOf({ count, errors }: Figures): string {
  if (count === 0) return 'idle';
  if (errors / count >= 0.5) return 'failing';
  return errors / count >= 0.05 ? 'degraded' : 'healthy';
}

const causesOf = ({ errors_by_code }: Figures) =>
  Object.entries(errors_by_code)
    .map(([code, times]) => `${humanize(code)} (${count(times)})`)
    .join(', ');

const healthColumns = <Row extends Figures>(heading: string, name: (row: Row) => ComponentChildren): Column<Row>[] => [
  [heading, name, 'wide'],
  ['Errors', (row) => causesOf(row) || NONE],
  ['State', (row) => <Status of={stateOf(row)} />, 'number'],
  ['Requests', (row) => count(row.count), 'number'],
  ['Median', (row) => duration(row.p50_ms), 'number'],
  ['95%', (row) => duration(row.p95_ms), 'number'],
];

function sourceName({ id, name }: Health['sources'][number]) {
  const text = <Verbatim text={name} />;
  return id.startsWith('app:') ? <a href={path`#/apps/${id.slice('app:'.length)}/calls`}>{text}</a> : text;
}

function Alerts() {
  const waiting = useData<PageOf<RegisteredApp>>('/search/apps?status=in_review&limit=1').value?.data.length;
  const paused = useData<Deployment>('/deployment').value?.writes_paused;
  return (
    <>
      {paused && (
        <Callout tone="warning">
          <a href="#/deployment">Writes are paused</a> for every tenant.
        </Callout>
      )}
      {Boolean(waiting) && (
        <Callout>
          There are <a href="#/apps?status=in_review">apps waiting for your review</a>.
        </Callout>
      )}
    </>
  );
}

export function Overview({ period: asked = '' }: { period?: string }) {
  const period = Object.hasOwn(PERIODS, asked) ? asked : 'day';
  const activity = useData<Activity>(`/activity?period=${period}`);
  const health = useData<Health>('/health');
  const periods = (
    <nav class="segments" aria-label="Period">
      {Object.keys(PERIODS).map((name) => (
        <a key={name} href={`#/overview?period=${name}`} aria-current={name === period ? 'true' : undefined}>
          {humanize(name)}
        </a>
      ))}
    </nav>
  );
  return (
    <Page title="Overview" about="Turns across all tenants." actions={periods}>
      <Alerts />
      <Loaded data={activity}>{({ data }) => <Charts points={data} period={period} />}</Loaded>
      <Loaded data={health}>
        {({ models, sources }) => (
          <>
            <Section title="Models" about="The last hour, in the order of failover.">
              <Table rows={models} columns={healthColumns('Model', ({ id }) => <Code text={id} />)} empty="None." />
            </Section>
            <Section title="Sources" about="The last hour, with the most errors first.">
              <Table rows={sources} columns={healthColumns('Source', sourceName)} empty="No source was used." />
            </Section>
          </>
        )}
      </Loaded>
      <UnmarkedTools />
    </Page>
  );
}
