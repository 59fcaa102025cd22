import { findChat, noSuchChat, waitingCards } from '../../../../agent/chats/histories.ts';
import { summarize } from '../../../../agent/turn/summary.ts';
import type { CallView } from '../../../../protocol/calls.ts';
import type { TurnEvent } from '../../../../protocol/events.ts';
import type { Runtime } from '../../../runtime.ts';
import type { App } from '../../app.ts';
import { streamTurn } from '../../event-stream.ts';
import { chatParams, type StartTurn } from '../request.ts';
import { svedaEncoding } from './encoding.ts';
import { questionRoutes } from './questions.ts';
import { readRequest, turnBodySchema } from './request.ts';

/** Only this turn's frontend calls, so that a repeated request cannot make the page run one twice. */
function handedToPage(events: readonly TurnEvent[]): CallView[] {
  return events
    .filter((event) => event.type === 'tool.call')
    .filter(({ target, confirmation }) => target === 'frontend' && !confirmation)
    .map(({ type, ...call }) => call);
}

export function svedaRoutes(app: App, runtime: Runtime, startTurn: StartTurn): void {
  const { replicas, store } = runtime;
  const { limits } = runtime.settings;
  const body = turnBodySchema(limits);
  questionRoutes(app, runtime);

  app.post('/sveda/stream', { schema: { body } }, async (request, reply) => {
    const turn = await startTurn(reply, { ...readRequest(request.body), questions: request.body.questions });
    streamTurn(reply, turn, svedaEncoding(turn), { limits });
  });

  app.get(
    '/sveda/stream/:chatId',
    { schema: { params: chatParams }, exposeHeadRoute: false },
    async (request, reply) => {
      const turn = await replicas.find(request.visitor, request.params.chatId);
      if (!turn) return reply.status(204).send();
      streamTurn(reply, turn, svedaEncoding(turn), {
        limits,
        lastEventId: Number(request.headers['last-event-id']) || 0,
      });
    },
  );

  app.post('/sveda/stream/:chatId/stop', { schema: { params: chatParams } }, async ({ visitor, params }) => {
    const turn = await replicas.find(visitor, params.chatId);
    if (!turn && !(await findChat(store.db, visitor, params.chatId))) throw noSuchChat();
    turn?.stop();
    await turn?.finished;
    return { success: true, stopped: turn !== undefined };
  });

  app.post('/sveda/message', { schema: { body } }, async (request, reply) => {
    const turn = await startTurn(reply, readRequest(request.body));
    await turn.finished;
    const { text, tokens, finishReason, error, notices, citations } = summarize(turn.events);
    if (error && !text) return reply.status(500).send({ ...error, chat_id: turn.chatId });
    return {
      explanation: text,
      citations,
      tokens_used: tokens,
      chat_id: turn.chatId,
      finish_reason: finishReason,
      pending_approvals: finishReason === 'stop' ? [] : await waitingCards(store, request.visitor, turn.chatId),
      pending_tool_calls: finishReason === 'tool_calls' ? handedToPage(turn.events) : [],
      notices,
      error,
    };
  });
}
