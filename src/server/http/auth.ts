import type { FastifyRequest } from 'fastify';
import { EMBED_TOKEN_PREFIX } from '../../platform/identity/embed-token.ts';
import { sameSecret } from '../../platform/identity/keyring.ts';
import type { Visitor } from '../../platform/identity/visitor.ts';
import { visitorKey } from '../../protocol/visitor.ts';
import { bearerIn } from '../../util/bearer.ts';
import { TurnpikeError } from '../../util/errors.ts';
import type { Runtime } from '../runtime.ts';
import type { App } from './app.ts';
import { byteQuota, countBodies } from './byte-quota.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set on the routes behind `requireVisitor`. */
    visitor: Visitor;
  }
}

export const bearerOf = ({ headers }: FastifyRequest): string => bearerIn(headers.authorization) ?? '';

/** Host SDKs send both credentials at once, so the prefix says which one a bearer token is. */
function credential(request: FastifyRequest, header: string, isEmbedToken: boolean): string {
  const bearer = bearerOf(request);
  return (
    String(request.headers[header] ?? '').trim() ||
    (bearer.startsWith(EMBED_TOKEN_PREFIX) === isEmbedToken ? bearer : '')
  );
}

/** Guards every route of `app`, before any body is read. */
export function requireVisitor(app: App, { visitors, settings }: Runtime): void {
  const limit = app.rateLimit(settings.limits.visitorRequestsPerMinute);
  const limitTenant = app.rateLimit(settings.limits.tenantRequestsPerMinute);
  app.decorateRequest('visitor');
  app.addHook('onRequest', async (request, reply) => {
    request.visitor = await visitors.authenticate(credential(request, 'x-sveda-embed-token', true));
    // In this order, so that what one visitor sends past their limit costs the tenant nothing.
    await limit(visitorKey(request.visitor), reply);
    await limitTenant(request.visitor.tenantId, reply);
  });
  countBodies(app, byteQuota('requests', settings.limits.bodyBytesPerMinute));
}

/** Guards every route of `app`, before any body is read. */
export function requireHost(app: App, { hostApiKey, settings }: Runtime): void {
  const limit = app.rateLimit(settings.limits.hostRequestsPerMinute);
  app.addHook('onRequest', async (request, reply) => {
    if (!sameSecret(credential(request, 'x-sveda-host-key', false), hostApiKey)) {
      throw new TurnpikeError('unauthorized', 'The host key is missing or wrong. Send it as a bearer token.');
    }
    await limit('host', reply);
  });
}
