import type { Tenant } from '../../../src/platform/identity/tenants.ts';
import { Verbatim } from '../../ui/verbatim.tsx';
import { withQuery } from '../api.ts';
import { NONE } from '../format.ts';
import { Status, TenantLink } from '../parts/facts.tsx';
import { Filters, useFilters } from '../parts/filters.tsx';
import { Field } from '../parts/form.tsx';
import { Page } from '../parts/page.tsx';
import { List } from '../parts/table.tsx';

export function TenantStatus({ tenant: { suspended, writes_paused } }: { tenant: Tenant }) {
  return <Status of={suspended ? 'suspended' : writes_paused ? 'writes_paused' : 'active'} />;
}

export function Tenants({ text }: { text?: string }) {
  const filters = useFilters();
  return (
    <Page title="Tenants" about="Your customers. Each appears when its first token is minted.">
      <Filters filters={filters} live>
        <Field label="Search" name="text" type="search" value={text} placeholder="ID or name" />
      </Filters>
      <List<Tenant>
        route={withQuery('/search/tenants', { text })}
        empty={text ? 'No tenant matches.' : 'No tenants yet.'}
        columns={() => [
          ['ID', ({ id }) => <TenantLink id={id} />],
          ['Name', ({ name }) => (name ? <Verbatim text={name} /> : NONE)],
          ['Instructions', ({ instructions }) => (instructions ? 'Adds its own' : 'Default')],
          ['Status', (tenant) => <TenantStatus tenant={tenant} />],
        ]}
      />
    </Page>
  );
}
