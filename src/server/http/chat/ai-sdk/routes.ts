import type { Runtime } from '../../../runtime.ts';
import type { App } from '../../app.ts';
import { streamTurn } from '../../event-stream.ts';
import { streamJson } from '../../json-stream.ts';
import { chatParams as params, type StartTurn } from '../request.ts';
import { historyFor, historyQuerySchema as querystring, readAnswerSoFar, storedChatIn } from '../stored-chat.ts';
import { parseTranscripts } from '../transcript-body.ts';
import { aiSdkEncoding } from './encoding.ts';
import { uiMessages } from './messages.ts';
import { bodySchema, continuedParts, FILE_PATH, readRequest } from './request.ts';

export function aiSdkRoutes(app: App, { replicas, store, settings: { limits } }: Runtime, startTurn: StartTurn): void {
  parseTranscripts(app, FILE_PATH, limits);

  app.post('/chat/ai-sdk', { schema: { body: bodySchema(limits) } }, async ({ body, visitor }, reply) => {
    const turn = await startTurn(reply, readRequest(body));
    const soFar = await readAnswerSoFar(store, visitor, turn);
    streamTurn(reply, turn, aiSdkEncoding(turn, soFar, continuedParts(body)), { limits });
  });

  app.get('/chat/ai-sdk/:chatId/stream', { schema: { params }, exposeHeadRoute: false }, async (request, reply) => {
    const turn = await replicas.find(request.visitor, request.params.chatId);
    if (!turn) return reply.status(204).send();
    streamTurn(reply, turn, aiSdkEncoding(turn, await readAnswerSoFar(store, request.visitor, turn)), { limits });
  });

  app.get('/chat/ai-sdk/:chatId', { schema: { params, querystring } }, async ({ visitor, params, query }, reply) => {
    const history = await historyFor(reply, store, visitor, params.chatId, query);
    return streamJson(reply, { id: params.chatId, ...storedChatIn(uiMessages, history) });
  });
}
