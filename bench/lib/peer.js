import { bearerOf, fetchEvents, listen } from './http.js';
import { startProcess } from './process.js';

/**
 * Makes a target of a file that exports `createHandler({modelUrl, mcpUrl})`. The handler is given
 * `{prompt, mcpToken}` and the response, and streams events. A peer is told the MCP token and checks nothing.
 */
export async function startPeer(file, { model, shop }) {
  const server = await startProcess([import.meta.filename, file, model.url, shop.url]);
  return {
    ...server,
    signIn: async (token) => (prompt, onText) =>
      fetchEvents(
        server.url,
        { token, body: { prompt } },
        (event) => event.type === 'text-delta' && onText(event.delta),
      ),
  };
}

async function serve(file, modelUrl, mcpUrl) {
  const handle = (await import(file)).createHandler({ modelUrl, mcpUrl });
  const { url } = await listen((request, { prompt }, response) =>
    handle({ prompt, mcpToken: bearerOf(request) }, response),
  );
  console.log(JSON.stringify({ url }));
}

// Not awaited, since the peer's file imports this one.
if (import.meta.main) serve(...process.argv.slice(2));
