import type { Installation } from '../../../src/platform/apps/installations.ts';
import type { Grant } from '../../../src/protocol/grants.ts';
import { Verbatim } from '../../ui/verbatim.tsx';
import { api, path } from '../api.ts';
import { humanize, NONE } from '../format.ts';
import { Confirm } from '../parts/dialog.tsx';
import { Code, TenantLink, Time } from '../parts/facts.tsx';
import { type Column, List } from '../parts/table.tsx';

const SHARED_COLUMNS: Column<Installation>[] = [
  ['URLs', ({ env }) => humanize(env)],
  ['Scopes', ({ scopes }) => (scopes.length > 0 ? <Code text={scopes.join(' ')} /> : NONE)],
  ['Installed', ({ created_at }) => <Time at={created_at} />],
];

const SCOPE_LABELS = { chat: 'One chat', visitor: 'One visitor', installation: 'The whole tenant' };

export function AppInstallations({ route }: { route: string }) {
  return (
    <List<Installation>
      route={`${route}/installations`}
      empty="No tenant has installed this app."
      columns={() => [['Tenant', ({ tenant_id }) => <TenantLink id={tenant_id} />], ...SHARED_COLUMNS]}
    />
  );
}

export function TenantInstallations({ route }: { route: string }) {
  const appLink = ({ client_id, name }: Installation) => (
    <a href={path`#/apps/${client_id}`}>
      <Verbatim text={name} />
    </a>
  );
  const uninstall = ({ client_id, name }: Installation, after: () => void) => (
    <Confirm
      label="Uninstall"
      title="Uninstall this app?"
      look="danger"
      after={after}
      action={() => api('DELETE', route + path`/installations/${client_id}`)}
    >
      <Verbatim text={name} /> loses its grants and tokens in this tenant at once.
    </Confirm>
  );
  return (
    <List<Installation>
      route={`${route}/installations`}
      empty="This tenant has installed no app."
      columns={(reload) => [
        ['App', appLink],
        ...SHARED_COLUMNS,
        ['Actions', (row) => uninstall(row, reload), 'actions'],
      ]}
    />
  );
}

export function Grants({ route }: { route: string }) {
  const revoke = ({ id, tool }: Grant, after: () => void) => (
    <Confirm
      label="Revoke"
      title="Revoke this grant?"
      look="danger"
      after={after}
      action={() => api('DELETE', route + path`/grants/${id}`)}
    >
      <Code text={tool} /> asks again before it runs.
    </Confirm>
  );
  return (
    <List<Grant>
      route={`${route}/grants`}
      empty="Nobody here has allowed a tool in advance."
      columns={(reload) => [
        ['Tool', ({ tool }) => <Code text={tool} />],
        ['Source', ({ source }) => <Verbatim text={source.name} />],
        ['Holds for', ({ scope }) => SCOPE_LABELS[scope]],
        ['Given by', ({ given_by }) => <Verbatim text={given_by} />],
        ['Given', ({ created_at }) => <Time at={created_at} />],
        ['Actions', (grant) => revoke(grant, reload), 'actions'],
      ]}
    />
  );
}
