import type { Tenant } from '../../../src/platform/identity/tenants.ts';
import { path, withQuery } from '../api.ts';
import { conversationsHref } from '../conversations/links.ts';
import { saveTo, useData } from '../data.ts';
import { Confirm } from '../parts/dialog.tsx';
import { EditForm } from '../parts/edit-form.tsx';
import { Code } from '../parts/facts.tsx';
import { Field } from '../parts/form.tsx';
import { Loaded, Page, Section, Tabs } from '../parts/page.tsx';
import { CustomConnectors } from './connectors.tsx';
import { Grants, TenantInstallations } from './installations.tsx';
import { Knowledge } from './knowledge.tsx';
import { Runs, Tasks } from './tasks.tsx';
import { TenantStatus } from './tenants.tsx';
import { Usage } from './usage.tsx';

const TABS = ['installations', 'connectors', 'grants', 'tasks', 'knowledge', 'usage', 'settings'];

interface TenantEditProps {
  tenant: Tenant;
  save(changes: object, expected?: object): Promise<void>;
}

export function PauseWrites({
  paused,
  save,
  whose,
}: Pick<TenantEditProps, 'save'> & { paused: boolean; whose: string }) {
  const label = paused ? 'Resume writes' : 'Pause writes';
  return (
    <Confirm label={label} title={`${label}?`} action={() => save({ writes_paused: !paused })}>
      {paused ? `Tools may change things again for ${whose}.` : `Only read-only tools will run for ${whose}.`}
    </Confirm>
  );
}

function Suspend({ tenant: { suspended }, save }: TenantEditProps) {
  const label = suspended ? 'Reinstate' : 'Suspend';
  return (
    <Confirm
      label={label}
      title={`${label} this tenant?`}
      look={suspended ? 'primary' : 'danger'}
      action={() => save({ suspended: !suspended })}
    >
      {suspended ? 'Its people can use the assistant again.' : 'Its turns stop, and all its requests are refused.'}
    </Confirm>
  );
}

function Settings({ tenant, save, reload }: TenantEditProps & { reload(): void }) {
  return (
    <Section title="Settings">
      <EditForm
        stored={tenant}
        save={save}
        reload={reload}
        read={({ name, instructions }) => ({ name: name?.trim() || null, instructions })}
      >
        <Field label="Name" name="name" value={tenant.name} hint="What apps and the consent screen call it." />
        <Field
          label="Instructions"
          name="instructions"
          rows={8}
          value={tenant.instructions}
          hint="The model reads them after the operator’s instructions, which hold for every tenant."
        />
      </EditForm>
    </Section>
  );
}

export function TenantPage({ id, tab = '', item }: { id: string; tab?: string; item?: string }) {
  const route = path`/tenants/${id}`;
  const data = useData<Tenant>(route);
  const shown = TABS.includes(tab) ? tab : 'installations';
  const save = saveTo(route, data);
  const tenant = data.value;
  const actions = tenant && (
    <>
      <a class="button" href={conversationsHref({ tenant_id: id })}>
        Conversations
      </a>
      <a class="button" href={withQuery('#/audit', { tenant_id: id })}>
        Audit record
      </a>
      <PauseWrites paused={tenant.writes_paused} save={save} whose="this tenant" />
      <Suspend tenant={tenant} save={save} />
    </>
  );
  return (
    <Page
      parent="tenants"
      title={tenant?.name ?? id}
      about={tenant?.name && <Code text={id} />}
      tags={tenant && <TenantStatus tenant={tenant} />}
      actions={actions}
    >
      <Loaded data={data}>
        {(tenant) => (
          <>
            <Tabs label="Tenant" base={route} names={TABS} shown={shown} />
            {shown === 'installations' && <TenantInstallations route={route} />}
            {shown === 'connectors' && <CustomConnectors route={route} />}
            {shown === 'grants' && <Grants route={route} />}
            {shown === 'tasks' &&
              (item ? <Runs key={item} list={`${route}/tasks`} id={item} /> : <Tasks route={route} />)}
            {shown === 'knowledge' && <Knowledge route={route} />}
            {shown === 'usage' && <Usage id={id} route={route} />}
            {shown === 'settings' && <Settings tenant={tenant} save={save} reload={data.reload} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
