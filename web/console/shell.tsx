import { useLayoutEffect, useState } from 'preact/hooks';
import { Button, Callout } from '../ui/controls.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { current, isOperator, resume, signOut } from './api.ts';
import { AppPage } from './apps/app.tsx';
import { Apps } from './apps/list.tsx';
import { ConversationPage } from './conversations/conversation.tsx';
import { Conversations } from './conversations/list.tsx';
import { useAction } from './data.ts';
import { humanize } from './format.ts';
import { Audit } from './operator/audit.tsx';
import { Connectors } from './operator/connectors.tsx';
import { Deployment } from './operator/deployment.tsx';
import { KnowledgePage } from './operator/knowledge.tsx';
import { Overview } from './operator/overview.tsx';
import { TenantPage } from './operator/tenant.tsx';
import { Tenants } from './operator/tenants.tsx';
import { type Route, useRoute } from './route.ts';
import { Brand, SignIn } from './sign-in.tsx';

/** The console's sections, each with the SVG path of its icon. */
const AREAS = {
  overview: 'M5 20v-7M12 20V4M19 20V9',
  conversations: 'M7 4h10a4 4 0 0 1 4 4v5a4 4 0 0 1-4 4h-5l-5 4v-4a4 4 0 0 1-4-4V8a4 4 0 0 1 4-4M8 9h8M8 12.5h5',
  apps: 'M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z',
  connectors: 'M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3',
  tenants: 'M3 20h18M5 20V4h10v16M15 10h4v10M9 8h2M9 12h2M9 16h2',
  knowledge: 'M12 6c-2-2-5-2-8-2v14c3 0 6 0 8 2 2-2 5-2 8-2V4c-3 0-6 0-8 2zM12 6v14',
  audit: 'M6 3h9l4 4v14H6zM10 12h5M10 16h5',
  deployment: 'M4 7h8M18 7h2M4 17h2M12 17h8M15 4a3 3 0 1 0 0 6 3 3 0 0 0 0-6M9 14a3 3 0 1 0 0 6 3 3 0 0 0 0-6',
};

function View({ area, route: { parts, query } }: { area?: string; route: Route }) {
  const [named, id, tab, item] = parts;
  if (area === 'overview') return <Overview period={query.period} />;
  if (area === 'conversations')
    return id ? <ConversationPage key={JSON.stringify(query)} query={query} /> : <Conversations query={query} />;
  if (area === 'audit') return <Audit query={query} />;
  if (area === 'knowledge') return <KnowledgePage />;
  if (area === 'connectors') return <Connectors />;
  if (area === 'deployment') return <Deployment />;
  if (area === 'tenants') return id ? <TenantPage key={id} id={id} tab={tab} item={item} /> : <Tenants query={query} />;
  return id && named === area ? <AppPage key={id} id={id} tab={tab} /> : <Apps query={query} />;
}

export function Console() {
  const route = useRoute();
  const [changes, setChanges] = useState(0);
  const signOutAction = useAction();
  useLayoutEffect(() => {
    current.onChange = () => setChanges((count) => count + 1);
    void resume();
  }, []);
  useLayoutEffect(() => {
    if (!current.expired) return;
    // An open dialog would keep the sign-in form from being used.
    document.querySelector<HTMLDialogElement>('dialog[open]')?.close();
    // A developer signs in again through a link, in another tab.
    addEventListener('focus', resume);
    return () => removeEventListener('focus', resume);
  }, [current.expired]);
  const [first, link] = route.parts;
  if (changes === 0) return null;
  if (first === 'link') return <SignIn link={link} />;
  // A developer who opens one of the operator's pages is asked for the key, and not shown another page in its place.
  const needsOperator = first !== 'apps' && Object.hasOwn(AREAS, first ?? '');
  if (!current.session || (needsOperator && !isOperator())) return <SignIn />;

  const areas = Object.entries(AREAS).filter(([name]) => isOperator() || name === 'apps');
  const [area] = areas.find(([name]) => name === first) ?? areas[0] ?? [];
  return (
    <>
      {current.expired && <SignIn />}
      {/* The pages outlast an expired session, so that what was typed is there when the same person returns. */}
      <div key={JSON.stringify(current.session.developer_id)} class="shell" hidden={current.expired}>
        <header>
          <Brand />
          <nav aria-label="Console">
            {areas.map(([name, icon]) => (
              <a key={name} href={`#/${name}`} aria-current={name === area ? 'page' : undefined}>
                <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
                  <path d={icon} />
                </svg>
                {humanize(name)}
              </a>
            ))}
          </nav>
          <div class="account">
            <span class="muted">
              <Verbatim text={current.session.developer_id ?? 'Operator'} />
            </span>
            <Button look="quiet" onClick={() => signOutAction.run(signOut)}>
              Sign out
            </Button>
          </div>
        </header>
        <main>
          {signOutAction.error && <Callout tone="danger">You are still signed in. {signOutAction.error}</Callout>}
          <View area={area} route={route} />
        </main>
      </div>
    </>
  );
}
