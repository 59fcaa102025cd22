import type { Budget } from '../../../src/platform/usage/budgets.ts';
import type { Problem } from '../../../src/platform/usage/problems.ts';
import type { DayUsage } from '../../../src/platform/usage/usage.ts';
import { groupBy } from '../../../src/util/group.ts';
import { DAY_MS, rfc3339, startOf } from '../../../src/util/time.ts';
import { Verbatim } from '../../ui/verbatim.tsx';
import { withQuery } from '../api.ts';
import { conversationsHref } from '../conversations/links.ts';
import { saveTo, useData } from '../data.ts';
import { count, dollars, sum, tokensIn } from '../format.ts';
import { Chart } from '../parts/chart.tsx';
import { EditForm } from '../parts/edit-form.tsx';
import { Field } from '../parts/form.tsx';
import { Loaded, Section } from '../parts/page.tsx';
import { List, Table } from '../parts/table.tsx';
import { ProblemTable } from './problems.tsx';
import { modelColumns, spendingColumns } from './spending.tsx';

const DAYS = 30;

interface DailyProps {
  title: string;
  tenant_id: string;
  days: DayUsage[];
  read(usage: DayUsage): number;
  scale?(value: number): string;
}

function Daily({ title, tenant_id, days, read, scale = count }: DailyProps) {
  const bars = Array.from({ length: DAYS }, (_, index) => {
    const from = startOf(DAY_MS) - (DAYS - 1 - index) * DAY_MS;
    const value = sum(days.filter(({ day }) => rfc3339(from).startsWith(day)).map(read));
    const label = new Date(from).toLocaleDateString(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });
    return { label, value, reading: scale(value), href: conversationsHref({ tenant_id, from, to: from + DAY_MS }) };
  });
  const [total, note] = [scale(sum(days.map(read))), `In the last ${DAYS} days`];
  return <Chart title={title} total={total} bars={bars} note={note} scale={scale} fractional={scale === dollars} />;
}

function byModel(days: DayUsage[]) {
  const groups = groupBy(
    days.flatMap(({ models }) => models),
    ({ model }) => model,
  );
  return [...groups].map(([model, rows]) => {
    const total = (field: Exclude<keyof (typeof rows)[number], 'model'>) => sum(rows.map((row) => row[field] ?? 0));
    return {
      model,
      prompt_tokens: total('prompt_tokens'),
      completion_tokens: total('completion_tokens'),
      cached_tokens: total('cached_tokens'),
      unpriced_tokens: total('unpriced_tokens'),
      cost_usd: rows.some(({ cost_usd }) => cost_usd !== null) ? total('cost_usd') : null,
    };
  });
}

function Budgets({ route }: { route: string }) {
  const data = useData<Budget & { in_force: Budget }>(route);
  const read = (fields: Record<string, string>) =>
    Object.fromEntries(Object.entries(fields).map(([name, text]) => [name, text === '' ? null : Number(text)]));
  return (
    <Section title="Budgets" about="For each day, in UTC. An empty field takes the deployment’s setting.">
      <Loaded data={data}>
        {(budget) => {
          function field(label: string, name: keyof Budget) {
            const [limit, isDollars] = [budget.in_force[name], name.endsWith('_usd')];
            const inForce = limit === null ? 'no limit' : isDollars ? dollars(limit) : limit.toLocaleString();
            return (
              <Field
                label={label}
                name={name}
                type="number"
                min={0}
                step={isDollars ? 'any' : 1}
                value={budget[name]}
                hint={`In force: ${inForce}.`}
              />
            );
          }
          return (
            <EditForm stored={budget} read={read} save={saveTo(route, data)} reload={data.reload}>
              <div class="pair">
                {field('Dollars for the whole tenant', 'tenant_usd')}
                {field('Dollars for each visitor', 'visitor_usd')}
                {field('Tokens for the whole tenant', 'tenant_tokens')}
                {field('Tokens for each visitor', 'visitor_tokens')}
              </div>
            </EditForm>
          );
        }}
      </Loaded>
    </Section>
  );
}

export function Usage({ id: tenant_id, route }: { id: string; route: string }) {
  const usage = useData<{ data: DayUsage[] }>(`${route}/usage`);
  const problems = useData<{ data: Problem[] }>(withQuery(`${route}/problems`, { period: 'week' }));
  return (
    <Loaded data={usage}>
      {({ data: days }) => (
        <>
          <div class="pair">
            <Daily title="Turns" tenant_id={tenant_id} days={days} read={({ turns }) => turns} />
            {days.some(({ cost_usd }) => cost_usd !== null) ? (
              <Daily title="Cost" tenant_id={tenant_id} days={days} read={(day) => day.cost_usd ?? 0} scale={dollars} />
            ) : (
              <Daily title="Tokens" tenant_id={tenant_id} days={days} read={tokensIn} />
            )}
          </div>
          <Section title="Refusals and failed turns" about="In the last week.">
            <Loaded data={problems}>{({ data }) => <ProblemTable problems={data} />}</Loaded>
          </Section>
          <Budgets route={`${route}/budget`} />
          <Section title="Cost by model" about={`In the last ${DAYS} days.`}>
            <Table rows={byModel(days)} columns={modelColumns} empty="No model was asked." />
          </Section>
          <Section title="Visitors today">
            <List<DayUsage>
              route={`${route}/usage/visitors`}
              empty="Nobody has used the assistant today."
              columns={() => [
                [
                  'Visitor',
                  ({ visitor_id = '' }) => (
                    <a href={conversationsHref({ tenant_id, visitor_id })}>
                      <Verbatim text={visitor_id} />
                    </a>
                  ),
                  'wide',
                ],
                ['Turns', ({ turns }) => count(turns), 'number'],
                ...spendingColumns,
              ]}
            />
          </Section>
        </>
      )}
    </Loaded>
  );
}
