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

const hashIn = ({ headers }: FastifyRequest, sessions: ConsoleSessions) =>
  sessions.hashOf(COOKIE_VALUE.exec(headers.cookie ?? '')?.[1] ?? '');

/** SameSite would let in a sibling subdomain or another port. Over plain http, browsers say only the origin. */
export function refuseOtherSites(app: App, { publicUrl }: Runtime): void {
  app.addHook('onRequest', async ({ headers: { origin, host, 'sec-fetch-site': site } }) => {
    const ownOrigins = [undefined, `http://${host}`, new URL(publicUrl()).origin];
    if (site ? site === 'same-origin' || site === 'none' : ownOrigins.includes(origin)) return;
    throw new TurnpikeError('forbidden', 'The console answers only its own page.');
  });
}

/** Guards every route of `app`, before any body is read, and logs who changed what. */
export function requireSession(app: App, { log }: Runtime, sessions: ConsoleSessions, role: SessionView['role']): void {
  app.addHook('onResponse', async ({ method, routeOptions, params, consoleSession }, { statusCode }) => {
    if (method === 'GET' || statusCode >= 400) return;
    log.info(
      { role, developer: consoleSession.developer_id, method, route: routeOptions.url, params },
      'console action',
    );
  });
  app.addHook('onRequest', async (request) => {
    request.consoleSession = await sessions.session(hashIn(request, sessions));
    if (roleOf(request.consoleSession) !== role) throw new TurnpikeError('unauthorized', `Sign in as the ${role}.`);
  });
}

export function sessionRoutes(app: App, { settings, publicUrl, log }: Runtime, sessions: ConsoleSessions): void {
  const { signInsPerMinute, sessionMs } = settings.limits.console;
  const limit = app.rateLimit(signInsPerMinute);
  const viewOf = (session: Session): SessionView => ({
    role: roleOf(session),
    developer_id: session.developer_id,
    issuer: publicUrl(),
    scopes: settings.oauth.scopes,
  });

  /** The cookie has no Path, so it applies to this route's folder, wherever a proxy has mounted that. */
  function cookie({ headers }: FastifyRequest, value: string, lifetimeMs: number): string {
    const secure = (headers.origin ?? publicUrl()).startsWith('https:') ? '; Secure' : '';
    return `${COOKIE}=${value}; Max-Age=${Math.ceil(lifetimeMs / 1000)}; HttpOnly; SameSite=Strict${secure}`;
  }

  app.get('/session', async (request) => viewOf(await sessions.session(hashIn(request, sessions))));

  app.post('/session', { schema: { body: signInSchema }, bodyLimit: 4096 }, async (request, reply) => {
    const { body, ip } = request;
    const exchange = 'link' in body ? sessions.exchangeLink(body.link) : sessions.exchangeHostKey(body.host_key);
    // Only refusals count: behind a proxy all share one address, and a stranger must not lock the operator out.
    const { secret, record } = await exchange.catch(async (refusal) => {
      await limit(ip, reply);
      throw refusal;
    });
    await sessions.revoke({ hash: hashIn(request, sessions) });
    log.info({ ip, role: roleOf(record), developer: record.developer_id }, 'signed in to the console');
    reply.header('set-cookie', cookie(request, secret, sessionMs));
    return viewOf(record);
  });

  app.delete('/session', async (request, reply) => {
    await sessions.revoke({ hash: hashIn(request, sessions) });
    reply.header('set-cookie', cookie(request, '', 0));
    return reply.status(204).send();
  });
}
