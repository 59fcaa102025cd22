import { createServer } from 'node:http';
import { McpServer } from '@modelcontextprotocol/server';
import { createAppHandler } from 'turnpike/app';
import { z } from 'zod';

// Stands in for your database.
const notesByShop = new Map();

// Runs for each request, after its token has been verified.
function notesServer({ shop }) {
  const server = new McpServer({ name: 'notes', version: '1.0.0' });
  const notes = () => notesByShop.get(shop) ?? [];

  server.registerTool(
    'list_notes',
    { description: "Lists the shop's notes.", annotations: { readOnlyHint: true } },
    () => ({ content: [{ type: 'text', text: JSON.stringify({ notes: notes() }) }] }),
  );

  server.registerTool(
    'add_note',
    { description: 'Saves a note for the shop.', inputSchema: z.object({ text: z.string().max(500) }) },
    ({ text }) => {
      notesByShop.set(shop, [...notes(), text]);
      return { content: [{ type: 'text', text: `Saved note ${notes().length}.` }] };
    },
  );
  return server;
}

const handler = createAppHandler({
  issuer: process.env.TURNPIKE_ISSUER,
  clientId: process.env.TURNPIKE_CLIENT_ID,
  env: process.env.TURNPIKE_APP_ENV,
  server: notesServer,
});

const http = createServer(handler).listen(process.env.PORT ?? 3000, '127.0.0.1', () => {
  console.log(`Listening at http://127.0.0.1:${http.address().port}/mcp`);
});
