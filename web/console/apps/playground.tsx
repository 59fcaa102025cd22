import { useLayoutEffect, useRef } from 'preact/hooks';
import type { TestSetup } from '../../../src/console/views.ts';
import type { TurnpikeChatElement } from '../../chat/api.ts';
import { Button, Callout } from '../../ui/controls.tsx';
import { api, ROOT } from '../api.ts';
import { useAction, useData } from '../data.ts';
import { words } from '../format.ts';
import { Confirm } from '../parts/dialog.tsx';
import { Code, Facts, Status } from '../parts/facts.tsx';
import { Loaded, Section } from '../parts/page.tsx';
import type { OpenApp } from './open-app.ts';

function Chat({ app, route }: OpenApp) {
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

export function Playground(open: OpenApp) {
  const route = `${open.route}/test-installation`;
  const data = useData<TestSetup>(route);
  const { run, busy, error } = useAction();
  const install = (label: string) => (
    <Button look="primary" aria-disabled={busy} onClick={() => run(() => api('PUT', route).then(data.reload))}>
      {label}
    </Button>
  );
  return (
    <Loaded data={data}>
      {({ tenant_id, installation }) => (
        <div class="playground">
          <Section title="Test installation" about="The playground is a real turn here, with this app’s tools alone.">
            <Facts
              of={{
                Status: <Status of={installation ? 'installed' : 'not_installed'} />,
                Tenant: <Code text={tenant_id} />,
                URLs: installation && words(installation.env),
                Scopes: installation && (installation.scopes.join(', ') || 'None until its owner consents'),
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
          {installation ? <Chat {...open} /> : <p class="empty chat">Install the app to chat with its tools.</p>}
        </div>
      )}
    </Loaded>
  );
}
