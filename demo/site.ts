import Fastify, { type FastifyInstance } from 'fastify';
import type { Turnpike } from 'turnpike';
import { z } from 'zod';
import type { JsonFile } from './json-file.ts';
import { servePages } from './pages.ts';
import { requireSameOrigin } from './same-origin.ts';
import type { Shops } from './shop/data.ts';
import { shopMcpHandler } from './shop/mcp.ts';
import { type ShopTokens, userSchema } from './shop/tokens.ts';
import { viewShop } from './shop/views.ts';

interface SiteParts {
  origin: string;
  turnpike: Turnpike;
  shops: JsonFile<Shops>;
  tokens: ShopTokens;
  /** Whether the stand-in answers, in place of a model. */
  standIn: boolean;
}

/** The host's backend. A real one takes the user from its session, where this one lets the caller choose. */
export async function createSite({ origin, turnpike, shops, tokens, standIn }: SiteParts): Promise<FastifyInstance> {
  const site = Fastify();
  site.addHook('onRequest', requireSameOrigin);
  site.addHook('onRequest', async (_request, reply) => {
    reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
  });
  site.setErrorHandler((error, _request, reply) => {
    if (!(error instanceof z.ZodError)) throw error;
    reply.status(422).send({ code: 'invalid_request', message: z.prettifyError(error) });
  });

  servePages(site);

  site.get('/api/dashboard', (request) => {
    const user = userSchema.parse(request.query);
    const all = shops.read();
    const choices = Object.entries(all).map(([id, { name }]) => ({ id, name }));
    return { user, shops: choices, ...viewShop(all[user.shop]), apps: [], standIn };
  });

  site.post('/api/token', async (request) => {
    const user = userSchema.parse(request.body ?? {});
    const minted = await turnpike.mint({
      tenant_id: user.shop,
      visitor_id: user.role,
      role: user.role,
      host_mcp_url: `${origin}/mcp`,
      host_mcp_token: await tokens.issue(user),
    });
    return { ...minted, origin };
  });

  const serveShop = shopMcpHandler(shops, tokens);
  site.all('/mcp', (request, reply) => serveShop(request.raw, reply.hijack().raw, request.body));

  await site.ready();
  return site;
}
