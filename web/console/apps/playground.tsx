import { h } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { TestSetup } from '../../../src/platform/console/views.ts';
import type { TurnpikeChatElement } from '../../chat/api.ts';
import { Button, Callout } from '../../ui/controls.tsx';
import { api, isOperator, ROOT } from '../api.ts';
import { useAction, useData } from '../data.ts';
import { humanize } from '../format.ts';
import { Confirm } from '../parts/dialog.tsx';
import { Code, DefinitionList, Status } from '../parts/facts.tsx';
import { Loaded, Section } from '../parts/page.tsx';
import { useReloadOnFocus } from './reload-on-focus.ts';
import { RunForms } from './run-form.tsx';
import type { AppTabProps } from './tab-props.ts';

function Chat({ app, route }: AppTabProps) {
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const chat: TurnpikeChatElement = document.createElement('turnpike-chat');
    const attributes = { id: app.client_id, mode: 'inline', heading: 'Playground', origin: `${ROOT}/playground` };
    for (const [name, value] of Object.entries(attributes)) chat.setAttribute(name, value);
    chat.getToken = () => api<{ token: string }>('POST', `${route}/playground-token`);
    chat.suggestions = ['What can you do with this app?'];
    frame.current?.append(chat);
    return () => chat.remove();
  }, [route]);
  return <div class="chat" ref={frame} />;
}

/** The operator's browser goes to a developer's site only when asked to. */
function FramedPage({ clientId, url }: { clientId: string; url: string }) {
  const [open, setOpen] = useState(!isOperator());
  return (
    <figure class="framed">
      <figcaption class="heading">
        <div>
          <h2>The app’s own page</h2>
          <p>
            <Code text={new URL(url).origin} />
          </p>
        </div>
        <Button onClick={() => setOpen(!open)}>{open ? 'Close page' : 'Open page'}</Button>
      </figcaption>
      {open && h('turnpike-app', { app: clientId })}
    </figure>
  );
}

export function Playground(open: AppTabProps) {
  const route = `${open.route}/test-installation`;
  const data = useData<TestSetup>(route);
  useReloadOnFocus(data);
  const { run, busy, error } = useAction();
  const env = data.value?.installation?.env;
  const pageUrl = env && open.app[env].app_url;
  const install = (label: string) => (
    <Button look="primary" aria-disabled={busy} onClick={() => run(() => api('PUT', route).then(data.reload))}>
      {label}
    </Button>
  );
  return (
    <Loaded data={data}>
      {({ tenant_id, installation }) => (
        <div class="playground">
          {installation ? <Chat {...open} /> : <p class="empty chat">Install the app to chat with its tools.</p>}
          <div class="stack">
            {installation && <RunForms key={JSON.stringify(installation)} route={open.route} />}
            {pageUrl && <FramedPage clientId={open.app.client_id} url={pageUrl} />}
            <Section title="Test installation" about="The playground is a real turn here, with this app’s tools alone.">
              <DefinitionList
                of={{
                  Status: <Status of={installation ? 'installed' : 'not_installed'} />,
                  Tenant: <Code text={tenant_id} />,
                  URLs: installation && humanize(installation.env),
                  Scopes:
                    installation && (installation.scopes.join(', ') || 'None until its owner follows the install link'),
                }}
              />
              {error && <Callout tone="danger">{error}</Callout>}
              <div class="row">
                {!installation && install('Install for testing')}
                {installation?.env === 'production' && install('Use development URLs')}
                {installation && (
                  <Confirm label="Uninstall" title="Uninstall?" action={() => api('DELETE', route)} after={data.reload}>
                    The test tenant’s grants and tokens for this app end.
                  </Confirm>
                )}
              </div>
            </Section>
          </div>
        </div>
      )}
    </Loaded>
  );
}
