import type { ComponentChildren } from 'preact';
import type { RegisteredApp } from '../../../src/platform/apps/app.ts';
import { Callout } from '../../ui/controls.tsx';
import { Verbatim } from '../../ui/verbatim.tsx';
import { api, isOperator, path } from '../api.ts';
import { useData } from '../data.ts';
import { AppInstallations } from '../operator/installations.tsx';
import { Confirm } from '../parts/dialog.tsx';
import { Status } from '../parts/facts.tsx';
import { Loaded, Page, Tabs } from '../parts/page.tsx';
import { Access } from './access.tsx';
import { Calls } from './calls.tsx';
import { Environment } from './environment.tsx';
import { Playground } from './playground.tsx';
import { Profile } from './profile.tsx';
import type { AppTabProps } from './tab-props.ts';

type AppStatus = RegisteredApp['status'];
type Transition = [label: string, to: AppStatus, effect: string];

const PUBLISH: Transition = ['Publish', 'published', 'Any tenant can then install it, with its production URLs.'];
const SUSPEND: Transition = [
  'Suspend',
  'suspended',
  'Calls to it stop at once. Its installations and grants are kept.',
];
const TO_DRAFT: Transition = ['Return to draft', 'draft', 'It then serves only its developer’s tests.'];

const TRANSITIONS: Record<'operator' | 'developer', Partial<Record<AppStatus, Transition[]>>> = {
  operator: {
    draft: [SUSPEND, PUBLISH],
    in_review: [SUSPEND, TO_DRAFT, PUBLISH],
    published: [SUSPEND],
    suspended: [TO_DRAFT, PUBLISH],
  },
  developer: {
    draft: [
      ['Submit for review', 'in_review', 'The operator can then publish it, as it is now. You can go on testing.'],
    ],
    in_review: [['Withdraw', 'draft', 'It leaves the operator’s queue, and is a draft again.']],
  },
};

function StatusActions({ app, route, after }: AppTabProps & { after(): void }) {
  function move(status: AppStatus) {
    if (!isOperator()) return api('PUT', `${route}/review`, { in_review: status !== 'draft' });
    // Its developer may have withdrawn, changed and submitted it again since this page was loaded.
    return api('PATCH', route, { status, if_updated_at: status === 'published' ? app.updated_at : undefined });
  }
  return TRANSITIONS[isOperator() ? 'operator' : 'developer'][app.status]?.map(([label, to, effect]) => (
    <Confirm
      key={label}
      label={label}
      after={after}
      title={`${label}?`}
      look={to === 'suspended' ? 'danger' : to === 'draft' ? 'plain' : 'primary'}
      action={() => move(to)}
    >
      {effect}
    </Confirm>
  ));
}

/** A tab with a form stays mounted while hidden, so that nothing typed is lost. */
const TABS: Record<string, { render(open: AppTabProps): ComponentChildren; keepMounted?: true }> = {
  profile: { render: (open) => <Profile {...open} />, keepMounted: true },
  development: { render: (open) => <Environment {...open} env="development" />, keepMounted: true },
  production: { render: (open) => <Environment {...open} env="production" />, keepMounted: true },
  access: { render: (open) => <Access {...open} />, keepMounted: true },
  playground: { render: (open) => <Playground {...open} /> },
  calls: { render: (open) => <Calls {...open} /> },
  installations: { render: ({ route }) => <AppInstallations route={route} /> },
};

export function AppPage({ id, tab = '' }: { id: string; tab?: string }) {
  const route = path`/apps/${id}`;
  const data = useData<RegisteredApp>(route);
  const names = Object.keys(TABS).filter((name) => isOperator() || name !== 'installations');
  const shown = names.includes(tab) ? tab : 'profile';
  const save = (changes: object) => api('PATCH', route, changes).then(data.reload);
  const app = data.value;
  return (
    <Page
      parent="apps"
      title={app?.name ?? 'App'}
      tags={app && <Status of={app.status} />}
      about={app?.tagline && <Verbatim text={app.tagline} />}
      actions={app && <StatusActions app={app} route={route} save={save} after={data.reload} />}
    >
      <Loaded data={data}>
        {(app) => (
          <>
            {app.status === 'suspended' && <Callout tone="warning">This app is suspended. It is sent nothing.</Callout>}
            <Tabs label="App" base={route} names={names} shown={shown} />
            {Object.entries(TABS).map(([name, { render, keepMounted }]) => (
              <div key={name} class="stack" hidden={name !== shown}>
                {(keepMounted || name === shown) && render({ app, route, save })}
              </div>
            ))}
          </>
        )}
      </Loaded>
    </Page>
  );
}
