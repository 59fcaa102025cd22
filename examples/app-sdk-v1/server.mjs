// An app on version 1 of the official TypeScript SDK, with a transport of its own on Express.
// Install Turnpike's tarball, @modelcontextprotocol/sdk@1 and zod@4, then run it with the variables of docs/apps.md.
import { createMcpExpressApp } from '@modelcontextprotocol/sdk/server/express.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createVerifier, RequestRefused } from 'turnpike/app';
import { z } from 'zod';

const verify = createVerifier({
  issuer: process.env.TURNPIKE_ISSUER,
  clientId: process.env.TURNPIKE_CLIENT_ID,
  env: process.env.TURNPIKE_APP_ENV,
});

// Stands in for your database.
const notesByShop = new Map();

const answer = (text) => ({ content: [{ type: 'text', text }] });

function serverFor(shop) {
  if (!notesByShop.has(shop)) notesByShop.set(shop, []);
  const notes = notesByShop.get(shop);
  const server = new McpServer({ name: 'notes', version: '1.0.0' });
  server.registerTool(
    'list_notes',
    { description: "Lists the shop's notes.", annotations: { readOnlyHint: true } },
    () => answer(JSON.stringify({ notes })),
  );
  server.registerTool(
    'add_note',
    { description: 'Saves a note for the shop.', inputSchema: { text: z.string().max(500) } },
    ({ text }) => answer(`Saved note ${notes.push(text)}.`),
  );
  return server;
}

const app = createMcpExpressApp();

app.post('/mcp', async (request, response) => {
  // With the body, this also checks that the token was issued for this tool and these arguments.
  const { shop } = await verify(request, request.body);
  const server = serverFor(shop);
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  response.on('close', () => server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response, request.body);
});

app.use((error, _request, response, next) => {
  if (!(error instanceof RequestRefused)) return next(error);
  response.status(error.status).json({ code: error.code, message: error.message });
});

const http = app.listen(process.env.PORT ?? 3000, '127.0.0.1', (error) => {
  if (error) throw error;
  console.log(`Listening at http://127.0.0.1:${http.address().port}/mcp`);
});
