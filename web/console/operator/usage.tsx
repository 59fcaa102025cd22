import type { Budget } from '../../../src/platform/usage/budgets.ts';
import type { DayUsage } from '../../../src/platform/usage/usage.ts';
import { DAY_MS, rfc3339 } from '../../../src/util/time.ts';
import { Verbatim } from '../../ui/verbatim.tsx';
import { saveTo, useData } from '../data.ts';
import { count, sum } from '../format.ts';
import { Chart } from '../parts/chart.tsx';
import { EditForm } from '../parts/edit-form.tsx';
import { Field } from '../parts/form.tsx';
import { Loaded, Section } from '../parts/page.tsx';
import { List } from '../parts/table.tsx';

const DAYS = 30;

const tokensOf = (usage: DayUsage) => usage.prompt_tokens + usage.completion_tokens;

function Daily({ title, days, read }: { title: string; days: DayUsage[]; read(usage: DayUsage): number }) {
  const bars = Array.from({ length: DAYS }, (_, index) => {
    const at = Date.now() - (DAYS - 1 - index) * DAY_MS;
    const value = sum(days.filter(({ day }) => rfc3339(at).startsWith(day)).map(read));
    const label = new Date(at).toLocaleDateString(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });
    return { label, value, reading: count(value) };
  });
  const total = count(sum(days.map(read)));
  return <Chart title={title} total={total} bars={bars} note={`In the last ${DAYS} days`} scale={count} />;
}

function Budgets({ route }: { route: string }) {
  const data = useData<Budget & { in_force: Budget }>(route);
  const read = (fields: Record<string, string>) =>
    Object.fromEntries(Object.entries(fields).map(([name, text]) => [name, text === '' ? null : Number(text)]));
  return (
    <Section title="Token budgets" about="For each day, in UTC. An empty field takes the deployment’s setting.">
      <Loaded data={data}>
        {(budget) => {
          const field = (label: string, name: keyof Budget) => (
            <Field
              label={label}
              name={name}
              type="number"
              min={0}
              value={budget[name]}
              hint={`In force: ${budget.in_force[name]?.toLocaleString() ?? 'no limit'}.`}
            />
          );
          return (
            <EditForm stored={budget} read={read} save={saveTo(route, data)}>
              <div class="pair">
                {field('The whole tenant', 'tenant_tokens')}
                {field('Each visitor', 'visitor_tokens')}
              </div>
            </EditForm>
          );
        }}
      </Loaded>
    </Section>
  );
}

export function Usage({ route }: { route: string }) {
  const usage = useData<{ data: DayUsage[] }>(`${route}/usage`);
  return (
    <>
      <Loaded data={usage}>
        {({ data }) => (
          <div class="pair">
            <Daily title="Turns" days={data} read={({ turns }) => turns} />
            <Daily title="Tokens" days={data} read={tokensOf} />
          </div>
        )}
      </Loaded>
      <Budgets route={`${route}/budget`} />
      <Section title="Visitors today">
        <List<DayUsage>
          route={`${route}/usage/visitors`}
          empty="Nobody has used the assistant today."
          columns={() => [
            ['Visitor', ({ visitor_id = '' }) => <Verbatim text={visitor_id} />, 'wide'],
            ['Turns', ({ turns }) => count(turns), 'number'],
            ['Tokens', (row) => count(tokensOf(row)), 'number'],
            ['Of those, cached', ({ cached_tokens }) => count(cached_tokens), 'number'],
          ]}
        />
      </Section>
    </>
  );
}
