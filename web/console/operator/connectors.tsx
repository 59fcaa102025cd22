import { useState } from 'preact/hooks';
import type { ConnectorFields, ConnectorRecord } from '../../../src/platform/connectors/record.ts';
import { Verbatim } from '../../ui/verbatim.tsx';
import { api, path } from '../api.ts';
import { Confirm, Dialog } from '../parts/dialog.tsx';
import { Code } from '../parts/facts.tsx';
import { Field, Form } from '../parts/form.tsx';
import { Page } from '../parts/page.tsx';
import { type Column, List } from '../parts/table.tsx';

const ROUTE = '/connectors';

const listIn = (text: string | undefined, separator: RegExp) => text?.trim().split(separator).filter(Boolean);

/** A blank field is left out. */
function fieldsOf(form: Record<string, string>): ConnectorFields {
  const { scopes, tenants, ...texts } = Object.fromEntries(Object.entries(form).filter(([, text]) => text.trim()));
  return {
    name: '',
    url: '',
    ...texts,
    scopes: listIn(scopes, /[\s,]+/),
    tenants: listIn(tenants, /\s*\n\s*/),
    resource: texts.resource?.trim().toLowerCase() === 'false' ? false : texts.resource,
    client_metadata: texts.client_metadata ? false : undefined,
    unsafe_assume_pkce: texts.unsafe_assume_pkce ? true : undefined,
  };
}

/** Saving replaces every setting, so a form that was opened before someone else's change must not be saved. */
function shownOf(connector: ConnectorRecord): object {
  const names = [
    'name',
    'url',
    'auth',
    'tenants',
    'client_id',
    'scopes',
    'issuer',
    'resource',
    'key_header',
    'client_metadata',
    'unsafe_assume_pkce',
  ] as const;
  return Object.fromEntries(names.map((name) => [name, connector[name] ?? null]));
}

function Editor({ connector, after }: { connector?: ConnectorRecord; after(): void }) {
  const save = (form: Record<string, string>) =>
    connector
      ? api('PUT', path`/connectors/${connector.id}`, {
          ...fieldsOf(form),
          if_unchanged: shownOf(connector),
        })
      : api('POST', ROUTE, fieldsOf(form));
  const redirect = connector ? connector.redirect_uri : 'that is shown here once you have added the connector.';
  return (
    <Dialog
      label={connector ? 'Edit' : 'New connector'}
      look={connector ? 'plain' : 'primary'}
      onClose={connector && after}
      title={connector ? 'Edit connector' : 'New connector'}
    >
      {(close) => (
        <Form submit={connector ? 'Save' : 'Add connector'} onSubmit={(form) => save(form).then(close).then(after)}>
          <Field label="Name" name="name" value={connector?.name} required maxLength={64} />
          <Field
            label="MCP server"
            name="url"
            value={connector?.url}
            required
            placeholder="https://"
            hint={connector && 'Changing this, or how visitors connect, disconnects everyone.'}
          />
          <Field
            label="Visitors connect by"
            name="auth"
            value={connector?.auth}
            options={[
              ['oauth', 'Signing in'],
              ['key', 'Pasting a key'],
            ]}
          />
          <Field
            label="Tenants"
            name="tenants"
            rows={2}
            value={connector?.tenants?.join('\n')}
            hint="One ID on each line. Leave it blank for all."
          />
          <details>
            <summary>For providers that need more</summary>
            <div class="form">
              <Field
                label="Client ID"
                name="client_id"
                value={connector?.client_id}
                hint={`Register it with the redirect URI ${redirect}`}
              />
              <Field
                label="Client secret"
                name="client_secret"
                type="password"
                hint={connector?.has_client_secret ? 'One is stored. Leave this blank to keep it.' : undefined}
              />
              <Field label="Scopes" name="scopes" value={connector?.scopes?.join(' ')} />
              <Field label="Issuer" name="issuer" value={connector?.issuer} />
              <Field label="Resource" name="resource" value={`${connector?.resource ?? ''}`} hint="false sends none." />
              <Field label="Header for the key" name="key_header" value={connector?.key_header} />
              <Field
                label="Client metadata document"
                name="client_metadata"
                value={connector?.client_metadata === false ? 'never' : ''}
                options={[
                  ['', 'Use it if the provider does'],
                  ['never', 'Never: providers cannot reach this deployment'],
                ]}
              />
              <Field
                label="PKCE"
                name="unsafe_assume_pkce"
                value={connector?.unsafe_assume_pkce ? 'assume' : ''}
                options={[
                  ['', 'The provider must say that it supports it'],
                  ['assume', 'Assume that it does (unsafe if it does not)'],
                ]}
              />
            </div>
          </details>
        </Form>
      )}
    </Dialog>
  );
}

function Remove({ route, connector, after }: { route: string; connector: ConnectorRecord; after(): void }) {
  return (
    <Confirm
      label="Remove"
      title="Remove this connector?"
      look="danger"
      after={after}
      action={() => api('DELETE', route + path`/${connector.id}`)}
    >
      Everyone is disconnected from <Verbatim text={connector.name} />, and their tokens are revoked.
    </Confirm>
  );
}

const COLUMNS: Column<ConnectorRecord>[] = [
  ['Connector', ({ name }) => <Verbatim text={name} />],
  ['MCP server', ({ url }) => <Code text={url} />, 'wide'],
  ['Tool prefix', ({ id }) => <Code text={`${id}__`} />],
  ['Connected', ({ connections }) => connections.toLocaleString(), 'number'],
];

export function Connectors() {
  const [version, setVersion] = useState(0);
  const actions = (connector: ConnectorRecord, reload: () => void) =>
    connector.configured ? (
      <span class="muted">In the configuration</span>
    ) : (
      <div class="row">
        <Editor connector={connector} after={reload} />
        <Remove route={ROUTE} connector={connector} after={reload} />
      </div>
    );
  return (
    <Page
      title="Connectors"
      about="Services to which each visitor can sign in with their own account."
      actions={<Editor after={() => setVersion(version + 1)} />}
    >
      <List<ConnectorRecord>
        key={version}
        route={ROUTE}
        empty="No connectors yet. Add one by the address of its MCP server."
        columns={(reload) => [
          ...COLUMNS,
          ['Tenants', ({ tenants }) => tenants?.length ?? 'All', 'number'],
          ['Actions', (connector) => actions(connector, reload), 'actions'],
        ]}
      />
    </Page>
  );
}

export function CustomConnectors({ route: tenantRoute }: { route: string }) {
  const route = tenantRoute + ROUTE;
  return (
    <List<ConnectorRecord>
      route={route}
      empty="This tenant has added no connector of its own."
      columns={(reload) => [
        ...COLUMNS,
        ['Actions', (connector) => <Remove route={route} connector={connector} after={reload} />, 'actions'],
      ]}
    />
  );
}
