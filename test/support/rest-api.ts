import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { startModel } from './model.ts';
import { obey } from './shop.ts';
import { startTurnpike, temporaryFolder } from './turnpike.ts';

export const API_TOKEN = 'api-token-of-the-visitor';

export const documentOf = (paths, more = {}) => ({ openapi: '3.0.3', info: { title: 'Helpdesk' }, paths, ...more });
export const jsonBody = (schema) => ({ required: true, content: { 'application/json': { schema } } });
export const inPath = (name, type = 'string') => ({ name, in: 'path', required: true, schema: { type } });

export const TICKETS = documentOf({
  '/tickets': { get: { operationId: 'listTickets', summary: 'List tickets', tags: ['tickets'] } },
  '/tickets/{id}': {
    parameters: [inPath('id', 'integer')],
    patch: {
      operationId: 'editTicket',
      summary: 'Edit a ticket',
      tags: ['tickets'],
      requestBody: jsonBody({ type: 'object', properties: { state: { enum: ['open', 'closed'] } } }),
    },
  },
});

/** Writes a document, or text or bytes as they are, and gives its path. */
export function fileWith(document, name = 'openapi.json', folder = temporaryFolder()) {
  const isRaw = typeof document === 'string' || Buffer.isBuffer(document);
  writeFileSync(join(folder, name), isRaw ? document : JSON.stringify(document));
  return join(folder, name);
}

/** A REST API on loopback. `answer` returns `{status, headers, body}`, or nothing if it has used `response` itself. */
export async function startRestApi(answer = (_request, _response) => ({ body: { ok: true } })) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    requests.push({ method, url, headers, body: await text(incoming) });
    const reply = await answer(requests.at(-1), response);
    if (!reply) return;
    const { status = 200, body = '' } = reply;
    response.writeHead(status, { 'content-type': 'application/json', ...reply.headers });
    response.end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** Turnpike with a model, one API and a visitor who has a token for it. Other options are Turnpike's. */
export async function startWithApi(
  document,
  { answer = undefined, api: setting = {}, respond = obey, ...options } = {},
) {
  const [model, api] = await Promise.all([startModel(respond), startRestApi(answer)]);
  const apis = [{ name: 'Helpdesk', spec: fileWith(document), baseUrl: api.url, ...setting }];
  const turnpike = await startTurnpike({ models: [model.setting], apis, ...options });
  const visitor = await turnpike.visitor({ host_api_token: API_TOKEN });
  let chats = 0;
  /** Makes one call in a new chat, and approves it if it asks. */
  async function call(name, input = {}) {
    const chat = { chatId: `call-${++chats}` };
    const asked = await visitor.say(`${name} ${JSON.stringify(input)}`, chat);
    const { results } = asked.cards[0] ? await visitor.decide(asked.cards[0], 'approve', chat) : asked;
    return { ...results[0], card: asked.cards[0] };
  }
  return { model, api, turnpike, visitor, call };
}
