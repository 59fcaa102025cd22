import { useRef } from 'preact/hooks';
import type { AppEnv } from '../../../src/protocol/apps.ts';
import { EditForm, type Values } from '../parts/edit-form.tsx';
import { Field } from '../parts/form.tsx';
import { Section } from '../parts/page.tsx';
import { LiveCheck } from './check.tsx';
import { ReviewNote } from './review-note.tsx';
import type { AppTabProps } from './tab-props.ts';

const ABOUT = {
  development: 'These serve test installations. Reach your own machine through a public https tunnel.',
  production: 'These serve customers once the app is published. Each must be public https.',
};

export function Environment({ app, route, save, reload, env }: AppTabProps & { env: AppEnv }) {
  const { mcp_url, webhook_url, app_url } = app[env];
  const tab = useRef<HTMLDivElement>(null);
  const saveUrls = (urls: Values, expected: Values) =>
    save({ [env]: urls }, Object.fromEntries(Object.entries(expected).map(([name, url]) => [`${env}.${name}`, url])));
  return (
    <div class="stack" ref={tab}>
      <Section title={env === 'production' ? 'Production URLs' : 'Development URLs'} about={ABOUT[env]}>
        <EditForm stored={app[env]} save={saveUrls} reload={reload}>
          {env === 'production' && <ReviewNote app={app} />}
          <Field
            label="MCP URL"
            name="mcp_url"
            value={mcp_url}
            placeholder="https://app.example.com/mcp"
            hint="Your server of tools. If it changes, people are asked again before each tool runs."
          />
          <div class="pair">
            <Field label="Webhook URL" name="webhook_url" value={webhook_url} hint="Where events are posted." />
            <Field label="App URL" name="app_url" value={app_url} hint="Your page, shown inside the product." />
          </div>
        </EditForm>
      </Section>
      <LiveCheck route={route} env={env} form={() => tab.current?.querySelector('form') as HTMLFormElement} />
    </div>
  );
}
