import { bearerOf, fetchEvents, listen } from './http.js';
import { startProcess } from './process.js';

const TEXT_EVENTS = ['text-delta', 'TEXT_MESSAGE_CONTENT', 'TEXT_MESSAGE_CHUNK'];

/** For a stream of the AI SDK's or AG-UI's events. */
export const textTo = (onText) => (event) => TEXT_EVENTS.includes(event.type) && onText(event.delta);

/**
 * Makes a target of a file in peers/, which exports `createHandler({model, mcpUrl, cached})`. The handler is given
 * `{prompt, mcpToken}` and the response, and streams events. A peer is told the MCP token and checks nothing.
 */
export async function startPeer(name, { model, shop }, cached) {
  const server = await startProcess([import.meta.filename, name, JSON.stringify({ model, mcpUrl: shop.url, cached })]);
  return {
    ...server,
    signIn: async (token) => (prompt, onText) => fetchEvents(server.url, { token, body: { prompt } }, textTo(onText)),
  };
}

async function serve(name, settings) {
  const handle = await (await import(`../peers/${name}.js`)).createHandler(JSON.parse(settings));
  const { url } = await listen((request, { prompt }, response) =>
    handle({ prompt, mcpToken: bearerOf(request) }, response),
  );
  console.log(JSON.stringify({ url }));
}

if (import.meta.main) await serve(...process.argv.slice(2));
