// The two pages that a browser passes through on its way to a provider and back. Whoever holds a code can redeem it
// for the visitor who began, so it is handed only to the page that the browser itself named as having sent it off.
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { CALLBACK_PATH, clientMetadataDocument, METADATA_PATH } from '../../../platform/connectors/clients.ts';
import { START_PATH } from '../../../platform/connectors/sign-in.ts';
import { SIGN_IN_LIFETIME_MS, SIGN_IN_MESSAGE, type SignInReply } from '../../../protocol/connectors.ts';
import { sha256 } from '../../../util/json.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { cardPage, sendPage, warningPage } from '../card-page.ts';
import { STYLE_HASH } from '../card-page-style.ts';
import { type Html, html, policyHash } from '../html.ts';

/** A cookie holds 4 KB. From a longer address, the browser returns to its path alone. */
const MAX_RETURN_CHARS = 2_500;

const stateSchema = z.string().max(128);

export const signInReplySchema = z.object({
  state: stateSchema,
  code: z.string().max(8192).optional(),
  iss: z.string().max(2048).optional(),
  error: z.string().max(256).optional(),
});

/**
 * A popup answers the page that opened it, which keeps asking. If that page is asleep or the provider has cut the
 * link between the windows, this window goes to that page's address itself, with the reply in the fragment.
 */
const HAND_BACK = `
const { to, reply, popup } = JSON.parse(document.querySelector('[data-reply]').dataset.reply);
const type = '${SIGN_IN_MESSAGE}';
const fragment = encodeURIComponent(JSON.stringify({ ...reply, popup }));
const timer = setTimeout(() => location.replace(to + '#' + type + '=' + fragment), popup ? 1500 : 0);
addEventListener('message', ({ origin, source, data }) => {
  if (origin !== new URL(to).origin || data?.type !== type || data.state !== reply.state) return;
  clearTimeout(timer);
  source.postMessage({ type, reply }, origin);
  close();
});`;

const POLICY = `default-src 'none'; script-src '${policyHash(HAND_BACK)}'; style-src '${STYLE_HASH}'; img-src data:; base-uri 'none'; frame-ancestors 'none'`;

const EXPIRED = 'This sign-in has expired, or has been used already.';
const NOT_BEGUN_HERE = 'This sign-in did not begin in this browser. If someone sent you the link, ignore it.';

const UNKNOWN_ORIGIN = 'If you did choose Connect, the operator has to name that page’s origin in corsOrigins.';

const send = (reply: FastifyReply, page: Html) => sendPage(reply.header('content-security-policy', POLICY), page);

function refuse(reply: FastifyReply, reason: string): FastifyReply {
  const advice = 'To connect a service, open the assistant and choose Connect.';
  return send(reply.status(400), warningPage('Nothing was connected', reason, advice));
}

export function signInPageRoutes(app: App, runtime: Runtime): void {
  const { connectors, settings, publicUrl, log } = runtime;
  const { signIns } = connectors;

  /** `*` does not count, since it would let any site collect codes. */
  const isOwnPage = ({ origin }: URL) =>
    origin === new URL(publicUrl()).origin ||
    settings.corsOrigins.some((allowed) => (allowed instanceof RegExp ? allowed.test(origin) : allowed === origin));

  const isSecure = () => publicUrl().startsWith('https:');
  // The prefix keeps a sibling subdomain from planting a cookie of its own.
  const cookieName = (state: string) => `${isSecure() ? '__Host-' : ''}turnpike_sign_in_${sha256(state).slice(0, 12)}`;
  const cookie = (state: string, value: string, ms: number) =>
    `${cookieName(state)}=${value}; Path=/; Max-Age=${ms / 1000}; HttpOnly; SameSite=Lax${isSecure() ? '; Secure' : ''}`;

  app.get(METADATA_PATH, async () => clientMetadataDocument(runtime));

  app.get(
    START_PATH,
    { schema: { querystring: z.object({ state: stateSchema.default(''), popup: z.string().optional() }) } },
    async ({ query: { state, popup }, headers }, reply) => {
      const signIn = await signIns.peek(state);
      if (!signIn) return refuse(reply, EXPIRED);
      const page = URL.parse(headers.referer ?? '');
      if (!page || !isOwnPage(page)) {
        log.warn(
          { origin: page?.origin },
          'a sign-in was refused: the page that opened it is not named in corsOrigins',
        );
        return refuse(reply, page ? `${NOT_BEGUN_HERE} ${UNKNOWN_ORIGIN}` : NOT_BEGUN_HERE);
      }
      const to = page.origin + page.pathname + (page.href.length <= MAX_RETURN_CHARS ? page.search : '');
      const value = `${Number(popup !== undefined)}${Buffer.from(to).toString('base64url')}`;
      return reply
        .header('set-cookie', cookie(state, value, SIGN_IN_LIFETIME_MS))
        .header('referrer-policy', 'no-referrer')
        .redirect(signIn.authorizationUrl, 303);
    },
  );

  const schema = {
    params: z.object({ connector: z.string().optional() }),
    querystring: signInReplySchema.extend({ state: stateSchema.default('') }),
  };
  for (const path of [CALLBACK_PATH, `${CALLBACK_PATH}/:connector`]) {
    app.get(path, { schema, exposeHeadRoute: false }, async ({ query, params, headers }, reply) => {
      const { state } = query;
      reply.header('referrer-policy', 'no-referrer');
      const signIn = await signIns.peek(state);
      if (!signIn) return refuse(reply, EXPIRED);
      const [, popup, encoded = ''] =
        new RegExp(`(?:^|;) *${cookieName(state)}=([01])([\\w-]+)`).exec(headers.cookie ?? '') ?? [];
      const to = URL.parse(Buffer.from(encoded, 'base64url').toString());
      const arrivedAt = `${publicUrl()}${CALLBACK_PATH}${params.connector ? `/${params.connector}` : ''}`;
      reply.header('set-cookie', cookie(state, '', 0));
      if (!to || !isOwnPage(to) || arrivedAt !== signIn.redirectUri) {
        // The code is now worthless, even to someone who is later told this page's address.
        await signIns.cancel(state);
        return refuse(reply, NOT_BEGUN_HERE);
      }
      const data = JSON.stringify({ to, reply: query satisfies SignInReply, popup: popup === '1' });
      const content = html`<p class="muted" role="status" data-reply="${data}">Returning to the assistant…</p>
<script>${{ markup: HAND_BACK }}</script>`;
      return send(reply, cardPage('Signing in', content));
    });
  }
}
