import { type AppHandler, createAppHandler } from 'turnpike/app';
import type { HostClient } from 'turnpike/host';
import type { DemoApp } from './apps/app.ts';

export interface Listing {
  app: DemoApp;
  clientId: string;
  /** The app's MCP endpoint. A real app runs this on a server of its own. */
  serve: AppHandler;
}

export const appPath = ({ slug }: Pick<DemoApp, 'slug'>): string => `/apps/${slug}/mcp`;

/** Registers each app unless an earlier run has. Its address is set either way, since the port may have changed. */
export async function registerApps(turnpike: HostClient, origin: string, apps: DemoApp[]): Promise<Listing[]> {
  const clientIds = new Map<string, string>();
  for await (const { slug, client_id } of turnpike.apps.list()) clientIds.set(slug, client_id);

  return Promise.all(
    apps.map(async (app) => {
      const { slug, name, server } = app;
      const development = { mcp_url: origin + appPath(app) };
      const known = clientIds.get(slug);
      const { client_id: clientId } = await (known
        ? turnpike.apps.update(known, { development })
        : turnpike.apps.create({ slug, name, development }));
      return { app, clientId, serve: createAppHandler({ issuer: origin, clientId, env: 'development', server }) };
    }),
  );
}

/** Turnpike alone records what a shop has installed. */
export async function viewApps(turnpike: HostClient, listings: Listing[], shop: string) {
  const installed = new Set<string>();
  for await (const { client_id } of turnpike.tenant(shop).installations()) installed.add(client_id);
  return listings.map(({ app: { server, ...shown }, clientId }) => ({ ...shown, installed: installed.has(clientId) }));
}
