import { z } from 'zod';
import { beginConsent } from '../../../platform/oauth/authorize.ts';
import { CONSENT_PATH, decideConsent, openConsent } from '../../../platform/oauth/consent.ts';
import { OAuthError } from '../../../platform/oauth/errors.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { sendPage } from '../card-page.ts';
import { STYLE_HASH } from '../card-page-style.ts';
import { browserCookies, isFramed } from './browser-cookie.ts';
import { consentPage, OBSTACLES, refusalPage, waitingPage } from './consent-page.ts';
import { acceptForms, bodyLimit } from './forms.ts';
import { renderRefusals } from './refusals.ts';

export const AUTHORIZE_PATH = '/apps/authorize';

// No form-action: Chromium holds every later redirect to it, and an app's callback may send the browser anywhere.
const POLICY = `default-src 'none'; style-src '${STYLE_HASH}'; img-src https: data:; base-uri 'none'`;

/** A refusal has nothing to press, so an app's frame may show it. */
const HEADERS = {
  'content-security-policy': POLICY,
  // With no-referrer, the form would be sent with "Origin: null".
  'referrer-policy': 'same-origin',
};
const NEVER_FRAMED = { 'content-security-policy': `${POLICY}; frame-ancestors 'none'`, 'x-frame-options': 'DENY' };

const NOT_IN_A_FRAME =
  'An owner must agree to this app first, which cannot be done in a frame. Open the app in its own tab.';

const ticketSchema = z.object({ ticket: z.string() });
const decisionSchema = ticketSchema.extend({ decision: z.enum(['approve', 'deny']) });

/** The pages that a person passes through to install an app, or to sign in to one. */
export function consentRoutes(app: App, runtime: Runtime): void {
  const { publicUrl, settings } = runtime;
  const cookies = browserCookies(publicUrl);

  acceptForms(app);
  renderRefusals(app, runtime, ({ message }, reply) => sendPage(reply, refusalPage(message)));
  app.addHook('onRequest', async (_request, reply) => void reply.headers(HEADERS));

  // No page may read the reply, whichever origins may chat (OAuth 2.1 §3.1).
  app.get(AUTHORIZE_PATH, { config: { cors: false } }, async (request, reply) => {
    const framed = isFramed(request);
    const { cookie, header } = cookies.issue(request, framed);
    const next = await beginConsent(runtime, request.query, { cookie, framed });
    reply.header('set-cookie', header);
    // After a redirect from the app's site, a frame sends no Lax cookie. It does if a page of ours navigates it.
    return framed ? sendPage(reply.header('refresh', `0; url=${next}`), waitingPage()) : reply.redirect(next, 303);
  });

  app.get(CONSENT_PATH, { schema: { querystring: ticketSchema } }, async (request, reply) => {
    const { ticket } = request.query;
    const view = await openConsent(runtime, ticket, ({ framed = false }) => cookies.read(request, framed));
    if ('redirectTo' in view) return reply.redirect(view.redirectTo, 303);
    if (view.request.framed)
      throw new OAuthError('access_denied', view.obstacle ? OBSTACLES[view.obstacle] : NOT_IN_A_FRAME);
    reply.headers(NEVER_FRAMED);
    return sendPage(
      reply,
      consentPage(view, { ticket, action: publicUrl() + CONSENT_PATH, words: settings.oauth.scopes }),
    );
  });

  app.post(CONSENT_PATH, { bodyLimit, schema: { body: decisionSchema } }, async (request, reply) => {
    const { headers, body } = request;
    if (headers.origin !== undefined && headers.origin !== new URL(publicUrl()).origin) {
      throw new OAuthError('access_denied', 'The answer came from another site.');
    }
    return reply.redirect(
      await decideConsent(runtime, body.ticket, cookies.read(request, false), body.decision === 'approve'),
      303,
    );
  });
}
