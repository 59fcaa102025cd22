import type { Tenant } from '../../../src/platform/identity/tenants.ts';
import type { TenantUsage } from '../../../src/platform/usage/tenant-list.ts';
import { Verbatim } from '../../ui/verbatim.tsx';
import { withQuery } from '../api.ts';
import { count, NONE, tokensIn } from '../format.ts';
import { Status, TenantLink, Time } from '../parts/facts.tsx';
import { Filters, useFilters } from '../parts/filters.tsx';
import { Field } from '../parts/form.tsx';
import { Page } from '../parts/page.tsx';
import { List } from '../parts/table.tsx';
import { Cost } from './spending.tsx';

const ORDERS: [string, string][] = [
  ['', 'ID'],
  ['last_active', 'Last active'],
  ['cost', 'Cost'],
  ['tokens', 'Tokens'],
  ['turns', 'Turns'],
];

export function TenantStatus({ tenant }: { tenant: Pick<Tenant, 'suspended' | 'writes_paused'> }) {
  return <Status of={tenant.suspended ? 'suspended' : tenant.writes_paused ? 'writes_paused' : 'active'} />;
}

export function Tenants({ query: { text, sort } }: { query: Record<string, string> }) {
  const filters = useFilters();
  return (
    <Page title="Tenants" about="Your customers, with this month’s usage. Each appears when its first token is minted.">
      <Filters filters={filters} live>
        <Field label="Search" name="text" type="search" value={text} placeholder="ID, name or installed app" />
        <Field label="Sort by" name="sort" value={sort} options={ORDERS} />
      </Filters>
      <List<TenantUsage>
        route={withQuery('/search/tenants', { text, sort })}
        empty={text ? 'No tenant matches.' : 'No tenants yet.'}
        columns={() => [
          ['ID', ({ id }) => <TenantLink id={id} />],
          ['Name', ({ name }) => (name ? <Verbatim text={name} /> : NONE)],
          ['Status', (tenant) => <TenantStatus tenant={tenant} />],
          ['Last active', ({ last_active_at }) => <Time at={last_active_at} />],
          ['Turns', ({ month }) => count(month.turns), 'number'],
          ['Tokens', ({ month }) => count(tokensIn(month)), 'number'],
          ['Cost', ({ month }) => <Cost of={month} />, 'number'],
        ]}
      />
    </Page>
  );
}
