import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { beginConsent } from '../../../platform/oauth/authorize.ts';
import { CONSENT_PATH, decideConsent, showConsent } from '../../../platform/oauth/consent.ts';
import { OAuthError } from '../../../platform/oauth/errors.ts';
import { newSecret } from '../../../util/ids.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import type { Html } from '../html.ts';
import { consentPage, refusalPage } from './consent-page.ts';
import { STYLE_HASH } from './consent-style.ts';
import { acceptForms, bodyLimit } from './forms.ts';
import { renderRefusals } from './refusals.ts';

export const AUTHORIZE_PATH = '/apps/authorize';

const HEADERS = {
  // No form-action: Chromium holds every later redirect to it, and an app's callback may send the browser anywhere.
  'content-security-policy': `default-src 'none'; style-src '${STYLE_HASH}'; img-src https: data:; base-uri 'none'; frame-ancestors 'none'`,
  'x-frame-options': 'DENY',
  // With no-referrer, the form would be sent with "Origin: null".
  'referrer-policy': 'same-origin',
};

const ticketSchema = z.object({ ticket: z.string() });
const decisionSchema = ticketSchema.extend({ decision: z.enum(['approve', 'deny']) });

const page = (reply: FastifyReply, { markup }: Html) => reply.type('text/html; charset=utf-8').send(markup);

/** The pages that a tenant's owner passes through to install an app. */
export function consentRoutes(app: App, runtime: Runtime): void {
  const { publicUrl, settings } = runtime;
  const secure = () => publicUrl().startsWith('https:');
  // The prefix keeps a sibling subdomain from planting a cookie of its own.
  const cookieName = () => (secure() ? '__Host-turnpike_consent' : 'turnpike_consent');
  const cookieOf = ({ headers }: FastifyRequest) =>
    new RegExp(`(?:^|;) *${cookieName()}=(cb_[\\w-]{43})(?:;|$)`).exec(headers.cookie ?? '')?.[1];

  acceptForms(app);
  renderRefusals(app, runtime, ({ message }, reply) => page(reply, refusalPage(message)));
  app.addHook('onRequest', async (_request, reply) => void reply.headers(HEADERS));

  // No page may read the reply, whichever origins may chat (OAuth 2.1 §3.1).
  app.get(AUTHORIZE_PATH, { config: { cors: false } }, async (request, reply) => {
    // A browser keeps its cookie, so that installs in two tabs do not undo each other.
    const cookie = cookieOf(request) ?? newSecret('cb');
    const next = await beginConsent(runtime, request.query, cookie);
    const attributes = `Path=/; Max-Age=3600; HttpOnly; SameSite=Lax${secure() ? '; Secure' : ''}`;
    return reply.header('set-cookie', `${cookieName()}=${cookie}; ${attributes}`).redirect(next, 303);
  });

  app.get(CONSENT_PATH, { schema: { querystring: ticketSchema } }, async (request, reply) => {
    const { ticket } = request.query;
    const view = await showConsent(runtime, ticket, cookieOf(request));
    return page(reply, consentPage(view, { ticket, action: publicUrl() + CONSENT_PATH, words: settings.oauth.scopes }));
  });

  app.post(CONSENT_PATH, { bodyLimit, schema: { body: decisionSchema } }, async (request, reply) => {
    const { headers, body } = request;
    if (headers.origin !== undefined && headers.origin !== new URL(publicUrl()).origin) {
      throw new OAuthError('access_denied', 'The answer came from another site.');
    }
    return reply.redirect(
      await decideConsent(runtime, body.ticket, cookieOf(request), body.decision === 'approve'),
      303,
    );
  });
}
