import type { ComponentChildren } from 'preact';
import type { Health } from '../../../src/platform/usage/activity.ts';
import { Verbatim } from '../../ui/verbatim.tsx';
import { path } from '../api.ts';
import { count, duration, humanize, NONE } from '../format.ts';
import { Code, Status } from '../parts/facts.tsx';
import { Section } from '../parts/page.tsx';
import { type Column, Table } from '../parts/table.tsx';

type Figures = Health['models'][number];

function stateOf({ count, errors }: Figures): string {
  if (count === 0) return 'idle';
  if (errors / count >= 0.5) return 'failing';
  return errors / count >= 0.05 ? 'degraded' : 'healthy';
}

const causesOf = ({ errors_by_code }: Figures) =>
  Object.entries(errors_by_code)
    .map(([code, times]) => `${humanize(code.replace('llm', 'model'))} (${count(times)})`)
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

export function HealthTables({ health: { models, sources } }: { health: Health }) {
  return (
    <>
      <Section title="Models" about="The last hour, in the order of failover.">
        <Table rows={models} columns={healthColumns('Model', ({ id }) => <Code text={id} />)} empty="None." />
      </Section>
      <Section title="Sources" about="The last hour, with the most errors first.">
        <Table rows={sources} columns={healthColumns('Source', sourceName)} empty="No source was used." />
      </Section>
    </>
  );
}
