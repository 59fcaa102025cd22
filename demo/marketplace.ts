import type { FastifyInstance } from 'fastify';
import { type AppHandler, createAppHandler } from 'turnpike/app';
import type { HostClient } from 'turnpike/host';
import type { DemoApp } from './apps/app.ts';

export interface Listing {
  app: DemoApp;
  clientId: string;
  /** The app's MCP endpoint. A real app runs this on a server of its own. */
  serve: AppHandler;
  site?: FastifyInstance;
}

export const appPath = ({ slug }: Pick<DemoApp, 'slug'>): string => `/apps/${slug}/mcp`;

/** An app's page needs its own origin. Using the shop's port + 1 keeps its URL, and so its grants, over a restart. */
function listenBeside(site: FastifyInstance, origin: string): Promise<string> {
  const listen = async (port: number) => site.listen({ host: '127.0.0.1', port });
  return listen(Number(new URL(origin).port) + 1).catch(() => listen(0));
}

/** Registers each app unless an earlier run has. Its address is set either way, since the port may have changed. */
export async function registerApps(turnpike: HostClient, origin: string, apps: DemoApp[]): Promise<Listing[]> {
  const clientIds = new Map<string, string>();
  for await (const { slug, client_id } of turnpike.apps.list()) clientIds.set(slug, client_id);

  return Promise.all(
    apps.map(async (app) => {
      const { slug, name, server } = app;
      const clientId = clientIds.get(slug) ?? (await turnpike.apps.create({ slug, name })).client_id;
      const registration = { issuer: origin, clientId };
      const site = app.site?.(registration);
      const development = { mcp_url: origin + appPath(app), app_url: site && (await listenBeside(site, origin)) };
      await turnpike.apps.update(clientId, { development });
      return { app, clientId, site, serve: createAppHandler({ ...registration, env: 'development', server }) };
    }),
  );
}

/** Turnpike alone records what a shop has installed. */
export async function viewApps(turnpike: HostClient, listings: Listing[], shop: string) {
  const installed = new Set<string>();
  const pages = [];
  for await (const { id, client_id, env } of turnpike.tenant(shop).installations()) {
    installed.add(client_id);
    const { name, status, [env]: urls } = await turnpike.apps.get(client_id);
    if (urls.app_url && status !== 'suspended') pages.push({ id, client_id, name, url: urls.app_url });
  }
  const apps = listings.map(({ app: { server, site, ...shown }, clientId }) => ({
    ...shown,
    installed: installed.has(clientId),
  }));
  return { apps, pages };
}
