import { useState } from 'preact/hooks';
import type { CreatedApp, RegisteredApp } from '../../../src/platform/apps/app.ts';
import { Verbatim } from '../../ui/verbatim.tsx';
import { api, isOperator, path, withQuery } from '../api.ts';
import { humanize } from '../format.ts';
import { Dialog } from '../parts/dialog.tsx';
import { Code, Status, Time } from '../parts/facts.tsx';
import { Filters, useFilters } from '../parts/filters.tsx';
import { Field, Form } from '../parts/form.tsx';
import { Page } from '../parts/page.tsx';
import { type Column, List } from '../parts/table.tsx';
import { Secrets } from './access.tsx';

const STATUSES = ['in_review', 'published', 'draft', 'suspended'].map((code): [string, string] => [
  code,
  humanize(code),
]);

/** Only a `data:` icon is shown. Loading a remote one would tell its owner who is looking, and when. */
function AppName({ app: { client_id, name, tagline, icon } }: { app: RegisteredApp }) {
  return (
    <div class="named">
      <span class="tile" aria-hidden="true">
        {icon?.startsWith('data:') ? <img src={icon} alt="" /> : Array.from(name)[0]}
      </span>
      <div>
        <a href={path`#/apps/${client_id}`}>
          <Verbatim text={name} />
        </a>
        <p class="muted">{tagline && <Verbatim text={tagline} />}</p>
      </div>
    </div>
  );
}

function NewApp() {
  const [created, setCreated] = useState<CreatedApp>();
  const hint = isOperator()
    ? 'An app that you create starts published.'
    : 'It starts as a draft, which only your test tenant can use.';
  return (
    <Dialog
      label="New app"
      look="primary"
      title={created ? 'Your app’s credentials' : 'New app'}
      onClose={() => created && location.assign(path`#/apps/${created.client_id}/setup`)}
    >
      {(close) =>
        created ? (
          <Secrets
            of={{
              'Client ID': created.client_id,
              'Client secret': created.client_secret,
              'Webhook secret': created.webhook_secret,
            }}
            onDone={close}
          />
        ) : (
          <Form submit="Create app" onSubmit={(fields) => api<CreatedApp>('POST', '/apps', fields).then(setCreated)}>
            <Field label="Name" name="name" required maxLength={64} hint={hint} />
          </Form>
        )
      }
    </Dialog>
  );
}

export function Apps({ query: { text, status } }: { query: Record<string, string> }) {
  const operator = isOperator();
  const filters = useFilters();
  const developer: Column<RegisteredApp> = ['Developer', (app) => <Verbatim text={app.developer_id ?? 'You'} />];
  return (
    <Page
      title="Apps"
      about={operator ? 'Review, publish and suspend what tenants can install.' : 'Give the assistant your own tools.'}
      actions={<NewApp />}
    >
      {operator && (
        <Filters filters={filters} live>
          <Field label="Search" name="text" type="search" value={text} placeholder="Name, ID or developer" />
          <Field label="Status" name="status" value={status} options={[['', 'Any'], ...STATUSES]} />
        </Filters>
      )}
      <List<RegisteredApp>
        route={operator ? withQuery('/search/apps', { text, status }) : '/apps'}
        empty={text || status ? 'No app matches.' : 'No apps yet. Create one to get its client ID.'}
        columns={() => [
          ['App', (app) => <AppName app={app} />, 'wide'],
          ['Status', (app) => <Status of={app.status} />],
          ['Tool prefix', (app) => <Code text={`${app.slug}__`} />],
          ...(operator ? [developer] : []),
          ['Updated', (app) => <Time at={app.updated_at} />],
        ]}
      />
    </Page>
  );
}
