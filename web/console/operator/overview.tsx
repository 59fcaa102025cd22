import type { RegisteredApp } from '../../../src/platform/apps/app.ts';
import type { Deployment } from '../../../src/platform/identity/deployment.ts';
import type { Activity, Health } from '../../../src/platform/usage/activity.ts';
import type { Overview as Figures } from '../../../src/platform/usage/overview.ts';
import type { Page as PageOf } from '../../../src/protocol/page.ts';
import { Callout } from '../../ui/controls.tsx';
import { conversationsHref } from '../conversations/links.ts';
import { useLiveData } from '../data.ts';
import { count, dollars, humanize, percent, tokensIn } from '../format.ts';
import { Code, DefinitionList, TenantLink } from '../parts/facts.tsx';
import { Loaded, Page, Section } from '../parts/page.tsx';
import { Table } from '../parts/table.tsx';
import { ActivityCharts, PERIODS } from './activity.tsx';
import { HealthTables } from './health.tsx';
import { auditHref } from './links.ts';
import { ProblemTable } from './problems.tsx';
import { Cost, modelColumns } from './spending.tsx';
import { UnmarkedTools } from './unmarked.tsx';

/** The longer a period, the more rows it reads and the less one turn changes it. */
const REFRESH_MS: Record<string, number> = { week: 60_000, month: 60_000 };

function Alerts() {
  const waiting = useLiveData<PageOf<RegisteredApp>>('/search/apps?status=in_review&limit=1').value?.data.length;
  const paused = useLiveData<Deployment>('/deployment').value?.writes_paused;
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

function Headline({ figures }: { figures: Figures }) {
  const { conversations, cost_usd, ratings, unpriced_tokens } = figures;
  const [from, rated] = [Date.parse(figures.since), ratings.up + ratings.down];
  return (
    <section class="section" aria-label="Totals">
      <DefinitionList
        look="figures"
        of={{
          Conversations: <a href={conversationsHref({ from })}>{count(conversations)}</a>,
          'Cost per conversation': dollars(cost_usd !== null && conversations > 0 ? cost_usd / conversations : null),
          'Rated down': (
            <>
              <a href={conversationsHref({ rating: 'down' })}>{rated > 0 ? percent(ratings.down, rated) : 'None'}</a>{' '}
              {rated > 0 && <small>of {count(rated)} rated</small>}
            </>
          ),
          Tokens: count(tokensIn(figures)),
          'Cache hit rate': percent(figures.cached_tokens, figures.prompt_tokens),
        }}
      />
      {unpriced_tokens > 0 && (
        <p class="muted">
          Costs leave out {count(unpriced_tokens)} tokens of models whose price is not known. Give each a{' '}
          <code>price</code> in the configuration.
        </p>
      )}
    </section>
  );
}

function Rankings({ figures, period }: { figures: Figures; period: string }) {
  const from = Date.parse(figures.since);
  return (
    <>
      <div class="pair">
        <Section title="Tools that fail most" about={`In the last ${period}.`}>
          <Table
            rows={figures.failing_tools}
            empty="No call failed."
            columns={[
              [
                'Tool',
                ({ tool, failed }) => (
                  <a href={auditHref({ tool, outcome: failed > 0 ? 'failed' : 'unknown' }, from)}>
                    <Code text={tool} />
                  </a>
                ),
              ],
              [
                'Failed',
                ({ failed, unknown }) => count(failed) + (unknown > 0 ? `, ${count(unknown)} unknown` : ''),
                'number',
              ],
              ['Tenants', ({ tenants }) => count(tenants), 'number'],
            ]}
          />
        </Section>
        <Section
          title="Costliest tenants"
          about={
            <>
              In this calendar month. <a href="#/tenants?sort=cost">See all</a>
            </>
          }
        >
          <Table
            rows={figures.costliest_tenants}
            empty="Nothing was spent."
            columns={[
              ['Tenant', ({ id, name }) => <TenantLink id={id} name={name} tab="usage" />],
              ['Tokens', ({ month }) => count(tokensIn(month)), 'number'],
              ['Cost', ({ month }) => <Cost of={month} />, 'number'],
            ]}
          />
        </Section>
      </div>
      <Section title="Cost by model" about={`In the last ${period}, with titles and summaries.`}>
        <Table rows={figures.models} columns={modelColumns} empty="No model was asked." />
      </Section>
    </>
  );
}

export function Overview({ period: asked = '' }: { period?: string }) {
  const period = Object.hasOwn(PERIODS, asked) ? asked : 'day';
  const figures = useLiveData<Figures>(`/overview?period=${period}`, REFRESH_MS[period]);
  const activity = useLiveData<Activity>(`/activity?period=${period}`, REFRESH_MS[period]);
  const health = useLiveData<Health>('/health');
  const parts = [figures, activity, health];
  const all = {
    value: figures.value && activity.value && health.value && ([figures.value, activity.value, health.value] as const),
    error: parts.find(({ error }) => error)?.error,
    busy: parts.some(({ busy }) => busy),
    reload: () => parts.forEach(({ reload }) => void reload()),
  };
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
    <Page title="Overview" about="All tenants together. This page keeps itself up to date." actions={periods}>
      <Alerts />
      <Loaded data={all}>
        {([figures, activity, health]) => (
          <>
            <Headline figures={figures} />
            <Section title="Refusals and failed turns" about={`The most frequent in the last ${period}.`}>
              <ProblemTable problems={figures.problems} from={Date.parse(figures.since)} withTenant />
            </Section>
            <ActivityCharts points={activity.data} period={period} />
            <Rankings figures={figures} period={period} />
            <HealthTables health={health} />
          </>
        )}
      </Loaded>
      <UnmarkedTools />
    </Page>
  );
}
