import type { ComponentChildren } from 'preact';
import SERVER from '../../../examples/app/server.mjs?raw';
import type { AppCall } from '../../../src/platform/console/audit.ts';
import type { InstallLink, TestSetup } from '../../../src/platform/console/views.ts';
import type { Page } from '../../../src/protocol/page.ts';
import { Icon } from '../../ui/icon.tsx';
import { current } from '../api.ts';
import { useData } from '../data.ts';
import { Copyable, DefinitionList } from '../parts/facts.tsx';
import { Loaded, Section } from '../parts/page.tsx';
import type { AppTabProps } from './tab-props.ts';

function Step({ title, done, children }: { title: string; done: boolean; children: ComponentChildren }) {
  return (
    <li class={done ? 'ok' : undefined}>
      <span class="marker" aria-hidden="true">
        {done && <Icon name="check" />}
      </span>
      <div class="stack">
        <h3>
          {title}
          {done && <span class="visually-hidden"> (done)</span>}
        </h3>
        {children}
      </div>
    </li>
  );
}

function Install({ route }: { route: string }) {
  const data = useData<InstallLink>(`${route}/install-link`);
  return (
    <Section title="Install link" about="An owner follows it to install the app and agree to its scopes.">
      <Loaded data={data}>
        {(link) =>
          'url' in link ? (
            <>
              <DefinitionList
                of={{
                  Link: <Copyable label="install link" text={link.url} />,
                  'Code verifier': <Copyable label="code verifier" text={link.code_verifier} />,
                }}
              />
              <p class="muted">
                <a href={link.url} target="_blank" rel="noreferrer">
                  Try it
                </a>{' '}
                in your test tenant, and redeem the code with this verifier. For customers, your server makes the same
                link with a new verifier and a <code>state</code> each time.
              </p>
            </>
          ) : link.missing === 'sign_in' ? (
            <p class="empty">This product installs apps for its customers itself, so there is no link.</p>
          ) : (
            <p class="empty">
              Save a redirect URI under <a href={`#${route}/access`}>Access</a> to get the link.
            </p>
          )
        }
      </Loaded>
    </Section>
  );
}

export function Setup({ app, route }: AppTabProps) {
  const installed = Boolean(useData<TestSetup>(`${route}/test-installation`).value?.installation);
  const calls = useData<Page<AppCall>>(`${route}/calls?limit=100`).value?.data ?? [];
  const called = calls.some(({ outcome }) => outcome === 'ok');
  const hasUrl = (urls: object) => Object.keys(urls).length > 0;
  const tab = (name: string) => <a href={`#${route}/${name.toLowerCase()}`}>{name}</a>;
  const start = `TURNPIKE_ISSUER=${current.session?.issuer} TURNPIKE_CLIENT_ID=${app.client_id} TURNPIKE_APP_ENV=development node server.mjs`;
  return (
    <>
      <Section title="Checklist" about="From an empty folder to a published app.">
        <ol class="checks steps">
          <Step title="Start a server" done={hasUrl(app.development)}>
            <p>
              Install Turnpike’s package from the git URL or tarball that the product gives you, with{' '}
              <code>@modelcontextprotocol/server</code> and <code>zod</code>, save this as <code>server.mjs</code>, and
              start it.
            </p>
            <details>
              <summary>Show server.mjs</summary>
              <Copyable label="server.mjs" text={SERVER} />
            </details>
            <Copyable label="start command" text={start} />
            <p>Save the URL that it prints under {tab('Development')}, and run the check.</p>
          </Step>
          <Step title="Install it for testing" done={installed}>
            <p>One click in the {tab('Playground')} installs it in your test tenant.</p>
          </Step>
          <Step title="Make a first call" done={called}>
            <p>Run a tool in the {tab('Playground')}, from its form or through the chat.</p>
          </Step>
          <Step title="Say who made it" done={Boolean(app.developer_name)}>
            <p>Customers see the {tab('Profile')} before they install.</p>
          </Step>
          <Step title="Deploy it" done={hasUrl(app.production)}>
            <p>
              Run it on public https with <code>TURNPIKE_APP_ENV=production</code>, and save its URL under{' '}
              {tab('Production')}.
            </p>
          </Step>
          <Step title="Submit it for review" done={app.status === 'in_review' || app.status === 'published'}>
            <p>Once the operator has published it, any tenant can install it.</p>
          </Step>
        </ol>
      </Section>
      <Install route={route} />
    </>
  );
}
