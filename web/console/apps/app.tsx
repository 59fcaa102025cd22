import type { ComponentChildren } from 'preact';
import type { RegisteredApp } from '../../../src/platform/apps/app.ts';
import { Verbatim } from '../../ui/verbatim.tsx';
import { api, isOperator, path } from '../api.ts';
import { useData } from '../data.ts';
import { AppInstallations } from '../operator/installations.tsx';
import type { Values } from '../parts/edit-form.tsx';
import { Status } from '../parts/facts.tsx';
import { Loaded, Page, Tabs } from '../parts/page.tsx';
import { Access } from './access.tsx';
import { Calls } from './calls.tsx';
import { Environment } from './environment.tsx';
import { useLiveChange } from './live-change.tsx';
import { Playground } from './playground.tsx';
import { Profile } from './profile.tsx';
import { ReviewState } from './review.tsx';
import { Setup } from './setup.tsx';
import { StatusActions } from './status.tsx';
import type { AppTabProps } from './tab-props.ts';
import { Webhooks } from './webhooks.tsx';

const TABS: Record<string, (open: AppTabProps) => ComponentChildren> = {
  setup: (open) => <Setup {...open} />,
  profile: (open) => <Profile {...open} />,
  development: (open) => <Environment {...open} env="development" />,
  production: (open) => <Environment {...open} env="production" />,
  access: (open) => <Access {...open} />,
  playground: (open) => <Playground {...open} />,
  calls: (open) => <Calls {...open} />,
  webhooks: (open) => <Webhooks {...open} />,
  installations: ({ route }) => <AppInstallations route={route} />,
};

/** `shown`, with what was saved for the fields that `changes` names. */
function withSaved<Shown extends object>(shown: Shown, saved: Shown, changes: Values): Shown {
  const fields = Object.entries(changes).map(([name, change]) => {
    const [before, after] = [shown, saved].map((record) => Object(record)[name]);
    return [name, change?.constructor === Object ? withSaved(before, after, change as Values) : after];
  });
  return { ...shown, ...Object.fromEntries(fields) };
}

export function AppPage({ id, tab = '' }: { id: string; tab?: string }) {
  const route = path`/apps/${id}`;
  const data = useData<RegisteredApp>(route);
  const names = Object.keys(TABS).filter((name) => isOperator() || name !== 'installations');
  const shown = names.includes(tab) ? tab : isOperator() ? 'profile' : 'setup';
  const liveChange = useLiveChange();
  async function save(changes: Values, expected: Values) {
    if (data.value) await liveChange.confirm(data.value, changes);
    const saved = await api<RegisteredApp>('PATCH', route, { ...changes, if_unchanged: expected });
    // Publish covers what this page shows, so a save must not bring in other people's changes unnoticed.
    data.update((app) => withSaved(app, saved, changes));
  }
  const app = data.value;
  return (
    <Page
      parent="apps"
      title={app?.name ?? 'App'}
      tags={app && <Status of={app.status} />}
      about={app?.tagline && <Verbatim text={app.tagline} />}
      actions={app && <StatusActions app={app} route={route} save={save} reload={data.reload} />}
    >
      <Loaded data={data}>
        {(app) => (
          <>
            <ReviewState app={app} route={route} />
            {liveChange.dialog}
            <Tabs label="App" base={route} names={names} shown={shown} />
            <div key={shown} class="stack">
              {TABS[shown]?.({ app, route, save, reload: data.reload })}
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
