import type { FastifyInstance } from 'fastify';
import { type AppHandler, createAppHandler } from 'turnpike/app';
import type { HostClient, Installation } from 'turnpike/host';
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

  // One at a time, so that the shop lists them in this order.
  for (const { slug, name } of apps) {
    if (!clientIds.has(slug)) clientIds.set(slug, (await turnpike.apps.create({ slug, name })).client_id);
  }

  return Promise.all(
    apps.map(async (app) => {
      const { slug, server } = app;
      const clientId = clientIds.get(slug) as string;
      const registration = { issuer: origin, clientId };
      const site = app.site?.(registration);
      const development = { mcp_url: origin + appPath(app), app_url: site && (await listenBeside(site, origin)) };
      await turnpike.apps.update(clientId, { development });
      return { app, clientId, site, serve: createAppHandler({ ...registration, env: 'development', server }) };
    }),
  );
}

/** What the shop can install and has installed, oldest first. Turnpike alone records both. */
export async function viewApps(turnpike: HostClient, listings: Listing[], shop: string) {
  const installations = new Map<string, Installation>();
  for await (const installation of turnpike.tenant(shop).installations()) {
    installations.set(installation.client_id, installation);
  }
  const [apps, pages] = [[], []] as [object[], object[]];
  for await (const registered of turnpike.apps.list()) {
    const { client_id, slug, name, status, tagline = 'From the developer console.' } = registered;
    const installation = installations.get(client_id);
    const {
      description = tagline,
      warning,
      prompt,
    } = listings.find(({ clientId }) => clientId === client_id)?.app ?? {};
    if (installation || status === 'published') {
      apps.unshift({ slug, name, description, warning, prompt, installed: installation !== undefined });
    }
    const url = installation && registered[installation.env].app_url;
    if (url && status !== 'suspended') pages.push({ id: installation.id, client_id, name, url });
  }
  return { apps, pages };
}

export async function setInstalled(
  turnpike: HostClient,
  shop: string,
  slug: string,
  installed: boolean,
): Promise<boolean> {
  for await (const app of turnpike.apps.list()) {
    if (app.slug !== slug) continue;
    // The demo's own apps run on this machine, so they have development URLs alone.
    const env = app.developer_id === null ? 'development' : 'production';
    await (installed
      ? turnpike.tenant(shop).install(app.client_id, { env })
      : turnpike.tenant(shop).uninstall(app.client_id));
    return true;
  }
  return false;
}
