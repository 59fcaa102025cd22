import type { FastifyReply, FastifyRequest } from 'fastify';

/** Any port will do, so that a forwarded one works. */
const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

/**
 * The shop has no sign-in, so this is all that keeps other websites out. The `Origin` check stops cross-site
 * requests, and the `Host` check stops DNS rebinding.
 */
export async function requireSameOrigin({ headers: { host = '', origin } }: FastifyRequest, reply: FastifyReply) {
  if (LOOPBACK_HOST.test(host) && (origin === undefined || origin === `http://${host}`)) return;
  const message = 'The demo answers only its own pages and programs on this machine, at localhost or 127.0.0.1.';
  return reply.status(403).send({ code: 'foreign_origin', message });
}
