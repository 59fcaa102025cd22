import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { HTTPMethods } from 'fastify';
import { createTurnpike, TurnpikeError } from 'turnpike';
import { JsonFile } from './json-file.ts';
import { sampleShops } from './shop/data.ts';
import { ShopTokens } from './shop/tokens.ts';
import { createSite } from './site.ts';
import { standIn } from './stand-in/model.ts';
import { welcome } from './welcome.ts';

const DATA_DIR = '.turnpike-demo';

const INSTRUCTIONS = `You are the assistant in a small shop's dashboard. Look up orders and stock with your tools, and \
never guess a figure. Be brief, and use a table for a list.`;

/** The demo must never touch the data or use the secrets of a real installation that this shell is set up for. */
const WITHHELD = { TURNPIKE_DATABASE_URL: undefined, TURNPIKE_HOST_API_KEY: undefined, TURNPIKE_SECRET: undefined };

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
  // A tab left open from the last run may call at once, and must not be left hanging.
  server.on('request', refuseWhileStarting);

  const models = process.env.TURNPIKE_MODELS?.trim();
  const turnpike = await createTurnpike({
    env: { TURNPIKE_LOG_LEVEL: 'warn', TURNPIKE_INSTRUCTIONS: INSTRUCTIONS, ...process.env, ...WITHHELD },
    models: models ? undefined : [standIn],
    dataDir: DATA_DIR,
    publicUrl: origin,
    hostName: 'Your shop',
    // One write runs unasked, so that the misbehaving app has a permission to try to spend.
    rules: [{ source: 'host', tool: 'create_discount', action: 'run' }],
  });
  const shops = new JsonFile(join(DATA_DIR, 'shops.json'), sampleShops());
  const tokens = new ShopTokens(new JsonFile(join(DATA_DIR, 'shop-secret.json'), randomUUID()).read());
  const site = await createSite({ origin, turnpike, shops, tokens, standIn: !models });

  server.off('request', refuseWhileStarting).on('request', (request, response) => {
    const isSite = site.findRoute({ method: request.method as HTTPMethods, url: request.url ?? '' });
    (isSite ? site.routing : turnpike.handler)(request, response);
  });

  // This is how `turnpike chat` finds the demo.
  const signpost = join(DATA_DIR, 'demo.json');
  writeFileSync(signpost, `${JSON.stringify({ token_url: `${origin}/api/token` })}\n`);

  return {
    welcome: welcome({ origin, models, dataDir: DATA_DIR }),
    async close() {
      rmSync(signpost, { force: true });
      // Turns that are still running need the shop's tools, so Turnpike closes first.
      await turnpike.close();
      server.close().closeAllConnections();
    },
  };
}
