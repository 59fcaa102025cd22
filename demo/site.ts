import Fastify, { type FastifyInstance } from 'fastify';
import { type HostClient, HostError } from 'turnpike/host';
import { z } from 'zod';
import { serveAuthority } from './authority.ts';
import { serveHelp } from './help.ts';
import type { JsonFile } from './json-file.ts';
import { appPath, type Listing, setInstalled, viewApps } from './marketplace.ts';
import { servePages } from './pages.ts';
import { servePlatform } from './platform.ts';
import { requireSameOrigin } from './same-origin.ts';
import type { Shops } from './shop/data.ts';
import { shopMcpHandler } from './shop/mcp.ts';
import { type ShopTokens, type User, userSchema } from './shop/tokens.ts';
import { viewShop } from './shop/views.ts';

interface SiteParts {
  origin: string;
  turnpike: HostClient;
  shops: JsonFile<Shops>;
  tokens: ShopTokens;
  listings: Listing[];
  /** Whether the stand-in answers, in place of a model. */
  standIn: boolean;
}

/** The host's backend. A real one takes the user from its session, where this one lets the caller choose. */
export async function createSite(parts: SiteParts): Promise<FastifyInstance> {
  const { origin, turnpike, shops, tokens, listings, standIn } = parts;
  const site = Fastify();
  site.addHook('onRequest', requireSameOrigin);
  site.addHook('onRequest', async (_request, reply) => {
    reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
  });
  site.setErrorHandler((error, _request, reply) => {
    if (error instanceof HostError)
      return reply.status(error.status || 502).send({ code: error.code, message: error.message });
    if (!(error instanceof z.ZodError)) throw error;
    return reply.status(422).send({ code: 'invalid_request', message: z.prettifyError(error) });
  });

  const accessOf = async (user: User) => ({
    role: user.role,
    host_mcp_url: `${origin}/mcp`,
    host_mcp_token: await tokens.issue(user),
  });
  site.post('/api/token', async (request) => {
    const user = userSchema.parse(request.body ?? {});
    const minted = await turnpike.mint({ tenant_id: user.shop, visitor_id: user.role, ...(await accessOf(user)) });
    return { ...minted, origin };
  });
  serveAuthority(site, turnpike, accessOf);

  const serveShop = shopMcpHandler(shops, tokens);
  site.all('/mcp', (request, reply) => serveShop(request.raw, reply.hijack().raw, request.body));

  serveHelp(site);
  servePlatform(site, turnpike, shops);
  // An app's page may be anywhere: `<turnpike-app>` frames only those that the shop has installed.
  servePages(site, '.', "frame-ancestors 'none'; frame-src http: https:");
  site.get('/api/dashboard', async (request) => {
    const user = userSchema.parse(request.query);
    const apps = await viewApps(turnpike, listings, user.shop);
    const all = shops.read();
    const choices = Object.entries(all).map(([id, { name }]) => ({ id, name }));
    return { user, shops: choices, ...viewShop(all[user.shop]), ...apps, standIn };
  });

  for (const { app, serve } of listings) {
    site.all(appPath(app), ({ raw, body }, reply) => serve(Object.assign(raw, { body }), reply.hijack().raw));
  }
  site.route<{ Params: { slug: string } }>({
    method: ['PUT', 'DELETE'],
    url: '/api/apps/:slug',
    async handler({ method, params, body }, reply) {
      const { shop, role } = userSchema.parse(body ?? {});
      if (role !== 'owner')
        return reply.status(403).send({ code: 'not_owner', message: 'Only the owner can change apps.' });
      const installed = method === 'PUT';
      if (await setInstalled(turnpike, shop, params.slug, installed)) return { installed };
      return reply.status(404).send({ code: 'not_found', message: 'There is no such app.' });
    },
  });

  await site.ready();
  return site;
}
