import { TurnpikeError } from '../../../../util/errors.ts';
import type { Runtime } from '../../../runtime.ts';
import type { App } from '../../app.ts';
import { streamTurn } from '../../event-stream.ts';
import { streamJson } from '../../json-stream.ts';
import { chatParams as params, type StartTurn } from '../request.ts';
import { callsIn, isCard } from '../steps.ts';
import { historyFor, historyQuerySchema as querystring, readAnswerSoFar, storedChatIn } from '../stored-chat.ts';
import { parseTranscripts } from '../transcript-body.ts';
import { agUiEncoding } from './encoding.ts';
import { agUiMessages, interruptOf } from './messages.ts';
import { bodySchema, FILE_PATH, readRequest } from './request.ts';

export function agUiRoutes(app: App, { store, settings: { limits } }: Runtime, startTurn: StartTurn): void {
  parseTranscripts(app, FILE_PATH, limits);

  app.post('/chat/ag-ui', { schema: { body: bodySchema(limits) } }, async ({ body, visitor }, reply) => {
    const request = readRequest(body);
    let notice: { code: string; message: string } | undefined;
    // An answer to an unknown interrupt gets only a warning. After a refusal, the client would send it again for ever.
    const turn = await startTurn(reply, request).catch((error) => {
      if (!(error instanceof TurnpikeError) || error.code !== 'unknown_approval') throw error;
      notice = { code: error.code, message: 'This chat has none of the interrupts in resume, so it was ignored.' };
      return startTurn(reply, { ...request, decisions: undefined });
    });
    const soFar = await readAnswerSoFar(store, visitor, turn);
    const opening = { beginsAnswer: request.message !== undefined, notice };
    streamTurn(reply, turn, agUiEncoding(turn, soFar, body, opening), { limits });
  });

  app.get('/chat/ag-ui/:chatId', { schema: { params, querystring } }, async ({ visitor, params, query }, reply) => {
    const history = await historyFor(reply, store, visitor, params.chatId, query);
    const cards = callsIn(history?.last ? [history.last] : []).filter(isCard);
    return streamJson(reply, {
      threadId: params.chatId,
      ...storedChatIn(agUiMessages, history),
      interrupts: cards.map(({ call }) => interruptOf(call)),
    });
  });
}
