import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** Answers at once with vectors that mean nothing, to time what Turnpike does with them. */
export async function startEmbeddings(dimensions) {
  const vectorOf = (text) => Array.from({ length: dimensions }, (_, at) => text.charCodeAt(at % text.length));
  const server = createServer(async (request, response) => {
    const { input } = await json(request);
    response.end(JSON.stringify({ data: input.map((text, index) => ({ index, embedding: vectorOf(text) })) }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}/v1`, stop: () => server.close().closeAllConnections() };
}
