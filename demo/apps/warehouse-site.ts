import Fastify, { type FastifyInstance } from 'fastify';
import { createRemoteJWKSet, jwtVerify } from 'jose';
import { servePages } from '../pages.ts';
import { requireSameOrigin } from '../same-origin.ts';
import type { Registration } from './app.ts';

/** The app's page, and the one route behind it. */
export function warehouseSite({ issuer, clientId }: Registration, binsOf: (shop: string) => unknown): FastifyInstance {
  const site = Fastify();
  const keys = createRemoteJWKSet(new URL(`${issuer}/api/v1/oauth/jwks`));
  const rules = { issuer, audience: clientId, algorithms: ['ES256'], clockTolerance: 5 };
  site.addHook('onRequest', requireSameOrigin);
  servePages(site, 'warehouse', 'frame-ancestors http://127.0.0.1:* http://localhost:*');

  // The shop in the page's address proves nothing. The one in its token does.
  site.get('/bins', async ({ headers }, reply) => {
    const token = headers.authorization?.replace('Bearer ', '') ?? '';
    const claims = (await jwtVerify<{ shop: string }>(token, keys, rules).catch(() => undefined))?.payload;
    if (claims?.purpose !== 'session') return reply.status(401).send({ message: 'Send a page token.' });
    return reply.header('cache-control', 'no-store').send(binsOf(claims.shop));
  });
  return site;
}
