import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { HTTPMethods } from 'fastify';
import { createTurnpike, TurnpikeError } from 'turnpike';
import { createHostClient } from 'turnpike/host';
import { shadyReviewsApp } from './apps/shady-reviews.ts';
import { warehouseApp } from './apps/warehouse.ts';
import { AUTHORITY_PATH } from './authority.ts';
import { publishHelp } from './help.ts';
import { JsonFile } from './json-file.ts';
import { registerApps } from './marketplace.ts';
import { SIGN_IN_PATH } from './platform.ts';
import { assistantSettings } from './settings.ts';
import { sampleShops } from './shop/samples.ts';
import { ShopTokens } from './shop/tokens.ts';
import { createSite } from './site.ts';
import { supplierConnector, supplierSite } from './supplier/site.ts';
import { welcome } from './welcome.ts';

const DATA_DIR = '.turnpike-demo';

/** The demo must never touch the data or use the secrets of a real installation that this shell is set up for. */
const IGNORED_VARIABLES = {
  TURNPIKE_HOST_WEBHOOK_URL: undefined,
  TURNPIKE_DATABASE_URL: undefined,
  TURNPIKE_HOST_API_KEY: undefined,
  TURNPIKE_SECRET: undefined,
};

/** A tab left open from the last run may call at once, and must not be left hanging. */
const refuseWhileStarting: RequestListener = (_request, response) =>
  response.writeHead(503, { 'retry-after': '1' }).end('The demo is starting.');

/** The shop has no sign-in, so it listens on loopback alone. */
async function listen(port: number): Promise<Server> {
  const server = createServer().listen(port, '127.0.0.1');
  await once(server, 'listening').catch((error: NodeJS.ErrnoException) => {
    const why = error.code === 'EADDRINUSE' ? 'is in use, perhaps by another demo' : `cannot be used (${error.code})`;
    const advice = 'Choose another, as in "npm start -- --port 8790" or "turnpike demo --port 8790".';
    throw new TurnpikeError('invalid_setting', `Port ${port} ${why}. ${advice}`);
  });
  return server;
}

/** One port serves the shop's site and, at every other path, Turnpike. */
export async function startDemo(port: number): Promise<{ welcome: string; close(): Promise<void> }> {
  const server = await listen(port);
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  let serve = refuseWhileStarting;
  server.on('request', (request, response) => serve(request, response));

  const models = process.env.TURNPIKE_MODELS?.trim();
  const runtime = await createTurnpike({
    env: { TURNPIKE_LOG_LEVEL: 'warn', ...process.env, ...IGNORED_VARIABLES },
    ...assistantSettings(process.env),
    dataDir: DATA_DIR,
    publicUrl: origin,
    oauth: { signInUrl: origin + SIGN_IN_PATH },
    hostAuthorityUrl: origin + AUTHORITY_PATH,
    connectors: [supplierConnector(origin)],
    // A sign-in returns only to a page that is named here, and the dashboard also answers at localhost.
    corsOrigins: [
      origin.replace('127.0.0.1', 'localhost'),
      ...(process.env.TURNPIKE_CORS_ORIGINS?.match(/[^\s,]+/g) ?? []),
    ],
    // The apps and the supplier run on this machine. Without this, Turnpike reaches them at public https addresses alone.
    unsafeDevAppNetworks: ['127.0.0.0/8'],
  });
  serve = (request, response) =>
    (request.url?.startsWith('/api/v1/') ? runtime.handler : refuseWhileStarting)(request, response);

  // From here on the shop reaches Turnpike as any host does: over HTTP, with the host key.
  const turnpike = createHostClient({ url: origin, hostKey: runtime.hostApiKey });
  await publishHelp(turnpike, origin);
  const listings = await registerApps(turnpike, origin, [warehouseApp(DATA_DIR), shadyReviewsApp]);
  const shops = new JsonFile(join(DATA_DIR, 'shops.json'), sampleShops());
  await Promise.all(Object.entries(shops.read()).map(([id, { name }]) => turnpike.tenant(id).update({ name })));
  const site = await createSite({
    origin,
    turnpike,
    listings,
    standIn: !models,
    shops,
    tokens: new ShopTokens(new JsonFile(join(DATA_DIR, 'shop-secret.json'), randomUUID()).read()),
  });
  const sites = [site, await supplierSite(origin, DATA_DIR)];
  serve = (request, response) => {
    const route = { method: request.method as HTTPMethods, url: request.url ?? '' };
    (sites.find((candidate) => candidate.findRoute(route))?.routing ?? runtime.handler)(request, response);
  };

  // This is how `turnpike chat` finds the demo.
  const discoveryFile = join(DATA_DIR, 'demo.json');
  writeFileSync(discoveryFile, `${JSON.stringify({ token_url: `${origin}/api/token` })}\n`);

  return {
    welcome: welcome({ origin, models, dataDir: DATA_DIR }),
    async close() {
      rmSync(discoveryFile, { force: true });
      // Turns that are still running need the shop's tools, so Turnpike closes first.
      await runtime.close();
      for (const { site } of listings) site?.server.close().closeAllConnections();
      server.close().closeAllConnections();
    },
  };
}
