import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { findChat, noSuchChat, waitingCards } from '../../chats/histories.ts';
import type { Runtime } from '../../runtime.ts';
import type { LiveTurn } from '../../turn/live-turn.ts';
import { summarize } from '../../turn/summary.ts';
import type { App } from '../app.ts';
import { onHangUp, streamTurn } from '../event-stream.ts';
import { svedaEncoding } from './sveda-encoding.ts';
import { chatIdSchema, type TurnBody, toTurnRequest, turnBodySchema } from './sveda-request.ts';

export const chatParams = z.object({ chatId: chatIdSchema });

export function turnRoutes(app: App, { turns, store, settings: { limits } }: Runtime): void {
  const body = turnBodySchema(limits);

  async function start(request: FastifyRequest & { body: TurnBody }, reply: FastifyReply): Promise<LiveTurn> {
    const turn = await turns.start(request.visitor, toTurnRequest(request.body, request.headers['accept-language']));
    // Hanging up is how outside clients stop a turn.
    if (!request.body.resumable) onHangUp(reply, () => turn.stop());
    return turn;
  }

  app.post('/sveda/stream', { schema: { body } }, async (request, reply) => {
    const turn = await start(request, reply);
    streamTurn(reply, turn, svedaEncoding(turn), { limits });
  });

  app.get(
    '/sveda/stream/:chatId',
    { schema: { params: chatParams }, exposeHeadRoute: false },
    async (request, reply) => {
      const turn = turns.running.find(request.visitor, request.params.chatId);
      if (!turn) return reply.status(204).send();
      streamTurn(reply, turn, svedaEncoding(turn), {
        limits,
        lastEventId: Number(request.headers['last-event-id']) || 0,
      });
    },
  );

  app.post('/sveda/stream/:chatId/stop', { schema: { params: chatParams } }, async ({ visitor, params }) => {
    const turn = turns.running.find(visitor, params.chatId);
    if (!turn && !(await findChat(store.db, visitor, params.chatId))) throw noSuchChat();
    turn?.stop();
    await turn?.finished;
    return { success: true, stopped: turn !== undefined };
  });

  app.post('/sveda/message', { schema: { body } }, async (request, reply) => {
    const turn = await start(request, reply);
    await turn.finished;
    const { text, tokens, finishReason, error, notices } = summarize(turn.events);
    if (error && !text) return reply.status(500).send({ ...error, chat_id: turn.chatId });
    return {
      explanation: text,
      tokens_used: tokens,
      chat_id: turn.chatId,
      finish_reason: finishReason,
      pending_approvals: finishReason === 'tool_calls' ? await waitingCards(store, request.visitor, turn.chatId) : [],
      notices,
      error,
    };
  });
}
