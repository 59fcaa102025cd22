import type { ComponentChildren } from 'preact';
import type { RegisteredApp } from '../../../src/platform/apps/app.ts';
import { Callout } from '../../ui/controls.tsx';
import { Exact } from '../../ui/exact.tsx';
import { api, isOperator, path } from '../api.ts';
import { useData } from '../data.ts';
import { AppInstallations } from '../operator/installations.tsx';
import { Confirm } from '../parts/dialog.tsx';
import { Status } from '../parts/facts.tsx';
import { Loaded, Page, Tabs } from '../parts/page.tsx';
import { Access } from './access.tsx';
import { Calls } from './calls.tsx';
import { Environment } from './environment.tsx';
import type { OpenApp } from './open-app.ts';
import { Playground } from './playground.tsx';
import { Profile } from './profile.tsx';

type AppStatus = RegisteredApp['status'];
type Step = [label: string, to: AppStatus, effect: string];

const PUBLISH: Step = ['Publish', 'published', 'Any tenant can then install it, with its production URLs.'];
const SUSPEND: Step = ['Suspend', 'suspended', 'Calls to it stop at once. Its installations and grants are kept.'];
const TO_DRAFT: Step = ['Return to draft', 'draft', 'It then serves only its developer’s tests.'];

const STEPS: Record<'operator' | 'developer', Partial<Record<AppStatus, Step[]>>> = {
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

function Steps({ app, route, after }: OpenApp & { after(): void }) {
  function move(status: AppStatus) {
    if (!isOperator()) return api('PUT', `${route}/review`, { in_review: status !== 'draft' });
    // Its developer may have withdrawn, changed and submitted it again since this page was loaded.
    return api('PATCH', route, { status, if_updated_at: status === 'published' ? app.updated_at : undefined });
  }
  return STEPS[isOperator() ? 'operator' : 'developer'][app.status]?.map(([label, to, effect]) => (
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

/** A tab with a form stays while it is out of sight, so that nothing typed is lost. */
const TABS: Record<string, { draw(open: OpenApp): ComponentChildren; stays?: true }> = {
  profile: { draw: (open) => <Profile {...open} />, stays: true },
  development: { draw: (open) => <Environment {...open} env="development" />, stays: true },
  production: { draw: (open) => <Environment {...open} env="production" />, stays: true },
  access: { draw: (open) => <Access {...open} />, stays: true },
  playground: { draw: (open) => <Playground {...open} /> },
  calls: { draw: (open) => <Calls {...open} /> },
  installations: { draw: ({ route }) => <AppInstallations route={route} /> },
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
      about={app?.tagline && <Exact text={app.tagline} />}
      actions={app && <Steps app={app} route={route} save={save} after={data.reload} />}
    >
      <Loaded data={data}>
        {(app) => (
          <>
            {app.status === 'suspended' && <Callout tone="warning">This app is suspended. It is sent nothing.</Callout>}
            <Tabs label="App" base={route} names={names} shown={shown} />
            {Object.entries(TABS).map(([name, { draw, stays }]) => (
              <div key={name} class="stack" hidden={name !== shown}>
                {(stays || name === shown) && draw({ app, route, save })}
              </div>
            ))}
          </>
        )}
      </Loaded>
    </Page>
  );
}
