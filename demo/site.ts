import Fastify, { type FastifyInstance } from 'fastify';
import type { Turnpike } from 'turnpike';
import { z } from 'zod';
import type { JsonFile } from './json-file.ts';
import { requireSameOrigin } from './same-origin.ts';
import type { Shops } from './shop/data.ts';
import { shopMcpHandler } from './shop/mcp.ts';
import { type ShopTokens, userSchema } from './shop/tokens.ts';

interface SiteParts {
  origin: string;
  turnpike: Turnpike;
  shops: JsonFile<Shops>;
  tokens: ShopTokens;
}

/** The host's backend. A real one takes the user from its session, where this one lets the caller choose. */
export async function createSite({ origin, turnpike, shops, tokens }: SiteParts): Promise<FastifyInstance> {
  const site = Fastify();
  site.addHook('onRequest', requireSameOrigin);
  site.setErrorHandler((error, _request, reply) => {
    if (!(error instanceof z.ZodError)) throw error;
    reply.status(422).send({ code: 'invalid_request', message: z.prettifyError(error) });
  });

  site.post('/api/token', async (request, reply) => {
    const user = userSchema.parse(request.body ?? {});
    const minted = await turnpike.mint({
      tenant_id: user.shop,
      visitor_id: user.role,
      role: user.role,
      host_mcp_url: `${origin}/mcp`,
      host_mcp_token: await tokens.issue(user),
    });
    return reply.header('cache-control', 'no-store').send({ ...minted, origin });
  });

  const serveShop = shopMcpHandler(shops, tokens);
  site.all('/mcp', (request, reply) => serveShop(request.raw, reply.hijack().raw, request.body));

  await site.ready();
  return site;
}
