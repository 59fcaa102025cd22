import { join } from 'node:path';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import Fastify, { type FastifyInstance } from 'fastify';
import { JsonFile } from '../json-file.ts';
import { requireSameOrigin } from '../same-origin.ts';
import { toolResult } from '../tool-result.ts';
import { ACCOUNTS, type Account } from './accounts.ts';
import { CLIENT_ID, type Grant, SUPPLIER_PATH, serveSignIn } from './sign-in.ts';

const MCP_PATH = `${SUPPLIER_PATH}/mcp`;

/** All that the shop tells Turnpike of the supplier. */
export const supplierConnector = (origin: string) => ({
  name: 'Trade Supply',
  url: origin + MCP_PATH,
  clientId: CLIENT_ID,
});

function serverFor(account: Account): McpServer {
  const server = new McpServer({ name: 'demo-supplier', version: '1.0.0' });
  server.registerTool(
    'list_deliveries',
    {
      title: 'List deliveries',
      description: 'Lists what the supplier is sending to this account, and in how many days it arrives.',
      annotations: { readOnlyHint: true },
    },
    () => toolResult(ACCOUNTS[account]),
  );
  return server;
}

/** Someone else's service, with accounts of its own. It knows nothing of Turnpike, and only shares the demo's port. */
export async function supplierSite(origin: string, dataDir: string): Promise<FastifyInstance> {
  const grants = new JsonFile<Grant[]>(join(dataDir, 'supplier.json'), []);
  const site = Fastify();
  site.addHook('onRequest', requireSameOrigin);
  serveSignIn(site, origin, grants);
  site.get(`/.well-known/oauth-protected-resource${MCP_PATH}`, () => ({
    resource: origin + MCP_PATH,
    authorization_servers: [origin + SUPPLIER_PATH],
  }));

  const serve = toNodeHandler(createMcpHandler(({ authInfo }) => serverFor(authInfo?.extra?.account as Account)));
  site.all(MCP_PATH, ({ headers, raw, body }, reply) => {
    const grant = grants.read().find(({ accessToken }) => headers.authorization === `Bearer ${accessToken}`);
    if (!grant || grant.expiresAt < Date.now()) return reply.status(401).header('www-authenticate', 'Bearer').send();
    const auth = { token: grant.accessToken, clientId: CLIENT_ID, scopes: [], extra: { account: grant.account } };
    return serve(Object.assign(raw, { auth }), reply.hijack().raw, body);
  });
  await site.ready();
  return site;
}
