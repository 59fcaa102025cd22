import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { ConsoleSessions, Session } from '../../../platform/console/sessions.ts';
import type { SessionView } from '../../../platform/console/views.ts';
import { TurnpikeError } from '../../../util/errors.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set on the console's routes that need a session. */
    consoleSession: Session;
  }
}

const COOKIE = 'turnpike_console';
const COOKIE_VALUE = new RegExp(`(?:^|;\\s*)${COOKIE}=([\\w-]+)`);

const signInSchema = z.union(
  [z.strictObject({ host_key: z.string().trim() }), z.strictObject({ link: z.string().trim() })],
  'Send either host_key or link.',
);

const roleOf = ({ developer_id }: Session) => (developer_id === null ? 'operator' : 'developer');

const hashIn = ({ headers }: FastifyRequest, passes: ConsoleSessions) =>
  passes.hashOf(COOKIE_VALUE.exec(headers.cookie ?? '')?.[1] ?? '');

/** SameSite would let in a sibling subdomain or another port. Over plain http, browsers say only the origin. */
export function refuseOtherSites(app: App, { publicUrl }: Runtime): void {
  app.addHook('onRequest', async ({ headers: { origin, host, 'sec-fetch-site': site } }) => {
    const ownOrigins = [undefined, `http://${host}`, new URL(publicUrl()).origin];
    if (site ? site === 'same-origin' || site === 'none' : ownOrigins.includes(origin)) return;
    throw new TurnpikeError('forbidden', 'The console answers only its own page.');
  });
}

/** Guards every route of `app`, before any body is read, and logs who changed what. */
export function requireSession(app: App, { log }: Runtime, passes: ConsoleSessions, role: SessionView['role']): void {
  app.addHook('onResponse', async ({ method, routeOptions, params, consoleSession }, { statusCode }) => {
    if (method === 'GET' || statusCode >= 400) return;
    log.info(
      { role, developer: consoleSession.developer_id, method, route: routeOptions.url, params },
      'console action',
    );
  });
  app.addHook('onRequest', async (request) => {
    request.consoleSession = await passes.session(hashIn(request, passes));
    if (roleOf(request.consoleSession) !== role) throw new TurnpikeError('unauthorized', `Sign in as the ${role}.`);
  });
}

export function sessionRoutes(app: App, { settings, publicUrl, log }: Runtime, passes: ConsoleSessions): void {
  const { signInsPerMinute, sessionMs } = settings.limits.console;
  const limit = app.rateLimit(signInsPerMinute);
  const viewOf = (session: Session): SessionView => ({
    role: roleOf(session),
    developer_id: session.developer_id,
    issuer: publicUrl(),
    scopes: settings.oauth.scopes,
  });

  /** With no Path it belongs to the folder of this route, wherever a proxy has put that. */
  function cookie({ headers }: FastifyRequest, value: string, lifetimeMs: number): string {
    const secure = (headers.origin ?? publicUrl()).startsWith('https:') ? '; Secure' : '';
    return `${COOKIE}=${value}; Max-Age=${Math.ceil(lifetimeMs / 1000)}; HttpOnly; SameSite=Strict${secure}`;
  }

  app.get('/session', async (request) => viewOf(await passes.session(hashIn(request, passes))));

  app.post('/session', { schema: { body: signInSchema }, bodyLimit: 4096 }, async (request, reply) => {
    const { body, ip } = request;
    const exchange = 'link' in body ? passes.exchangeLink(body.link) : passes.exchangeHostKey(body.host_key);
    // Only refusals count: behind a proxy all share one address, and a stranger must not lock the operator out.
    const { secret, pass } = await exchange.catch(async (refusal) => {
      await limit(ip, reply);
      throw refusal;
    });
    await passes.revoke({ hash: hashIn(request, passes) });
    log.info({ ip, role: roleOf(pass), developer: pass.developer_id }, 'signed in to the console');
    reply.header('set-cookie', cookie(request, secret, sessionMs));
    return viewOf(pass);
  });

  app.delete('/session', async (request, reply) => {
    await passes.revoke({ hash: hashIn(request, passes) });
    reply.header('set-cookie', cookie(request, '', 0));
    return reply.status(204).send();
  });
}
