import type { ConsentView } from '../../../platform/oauth/consent.ts';
import { cardPage, warningPage } from '../card-page.ts';
import { type Html, html } from '../html.ts';

export const OBSTACLES: Record<NonNullable<ConsentView['obstacle']>, string> = {
  not_owner: 'Only an owner can install apps. Ask an owner of this account to install it.',
  no_access: 'You have no access to this app. Ask an owner of this account.',
  tenant_suspended: 'This account is suspended, so no app can be installed or opened.',
  app_suspended: 'This app is suspended and cannot be installed or opened.',
  not_published: 'This app is not published yet. Only its developer can install it, in their test account.',
};

const CHECK = html`<svg viewBox="0 0 20 20" aria-hidden="true"><path d="m4 10 4 4 8-8"/></svg>`;

interface Form {
  ticket: string;
  action: string;
  /** The host's words for each scope. */
  words: Record<string, string>;
}

/** READ_ORDERS reads "Read orders", unless the host has words for it. */
function describe(scope: string, words: Form['words']): string {
  if (Object.hasOwn(words, scope)) return words[scope] as string;
  return (
    scope.charAt(0).toUpperCase() +
    scope
      .slice(1)
      .toLowerCase()
      .replace(/[_.:-]+/g, ' ')
  );
}

function abilities({ request, installed }: ConsentView, words: Form['words']): Html {
  const item = (text: string, isNew = false) =>
    html`<li>${CHECK}<span>${text}</span>${isNew && html`<span class="tag">New</span>`}</li>`;
  // Any app can add a server or a page later, so the last two hold for all.
  return html`<h2>It will be able to</h2>
<ul>
${request.scopes.map((scope) => item(describe(scope, words), installed && !installed.scopes.includes(scope)))}
${item('Give the assistant tools, and receive what is sent to them')}
${item('See this account’s name and who uses the app')}
</ul>`;
}

export function consentPage(view: ConsentView, { ticket, action, words }: Form): Html {
  const { app, request, tenantName, visitor, env, installed, obstacle } = view;
  const verb = obstacle === 'no_access' ? 'Open' : installed ? 'Update' : 'Install';
  const initial = /[\p{L}\p{N}]/u.exec(app.name)?.[0].toUpperCase();
  return cardPage(
    `${verb} ${app.name}`,
    html`<header>
${app.icon ? html`<img class="icon" alt="" src="${app.icon}">` : html`<div class="icon" aria-hidden="true">${initial}</div>`}
<h1>${verb} <bdi>${app.name}</bdi></h1>
${app.tagline && html`<p class="muted" dir="auto">${app.tagline}</p>`}
</header>
<dl>
${app.developer_name && html`<div><dt>Made by</dt><dd><bdi>${app.developer_name}</bdi></dd></div>`}
<div><dt>Account</dt><dd><bdi>${tenantName}</bdi></dd></div>
<div><dt>Signed in as</dt><dd><bdi>${visitor.name || visitor.id}</bdi></dd></div>
</dl>
${obstacle ? html`<p class="note">${OBSTACLES[obstacle]}</p>` : abilities(view, words)}
${!obstacle && env === 'development' && html`<p class="note">This is a test installation. It uses the app’s development addresses.</p>`}
<form method="post" action="${action}">
<input type="hidden" name="ticket" value="${ticket}">
<button name="decision" value="deny">${obstacle ? 'Back to the app' : 'Cancel'}</button>
${!obstacle && html`<button name="decision" value="approve" class="primary">${verb}</button>`}
</form>
<p class="muted small">This app is made by a third party. You will return to <b>${new URL(request.redirectUri).host}</b>.</p>`,
  );
}

export const waitingPage = (): Html => cardPage('Signing in', html`<p class="muted" role="status">Signing in…</p>`);

export const refusalPage = (reason: string): Html =>
  warningPage('The app cannot be connected', reason, 'Go back to the app and start again.');
