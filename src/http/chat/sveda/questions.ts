import { z } from 'zod';
import { TurnpikeError } from '../../../errors.ts';
import { newId } from '../../../ids.ts';
import { checkAnswer } from '../../../questions/answer.ts';
import type { Reply } from '../../../questions/question.ts';
import { SIGNAL_LIFETIME_MS } from '../../../replicas/signals.ts';
import type { Runtime } from '../../../runtime.ts';
import type { LiveTurn } from '../../../turn/live-turn.ts';
import { identifier, orAbsent } from '../../../validation.ts';
import type { App } from '../../app.ts';
import { chatParams, jsonObject } from '../request.ts';

const schema = {
  params: chatParams.extend({ questionId: identifier(512) }),
  body: z.strictObject({ action: z.enum(['accept', 'decline', 'cancel']), content: orAbsent(jsonObject) }),
};

const notOpen = () => new TurnpikeError('unknown_question', 'This question has been answered, or is no longer open.');

/** The event that opened the question, or the one that has since closed it. */
const latestOn = ({ events }: LiveTurn, questionId: string) =>
  events.findLast((event) => 'questionId' in event && event.questionId === questionId);

/** Whether this reply is the one that closed the question. The process that runs the turn decides that. */
function deliver(turn: LiveTurn, reply: Reply): Promise<boolean> {
  let leave: (() => void) | undefined;
  let timer: NodeJS.Timeout;
  return new Promise<boolean>((resolve, reject) => {
    leave = turn.watch(() => {
      const latest = latestOn(turn, reply.questionId);
      if (latest?.type === 'question.closed') resolve(latest.replyId === reply.replyId);
      else if (turn.ended) resolve(false);
    });
    const silent = () => reject(new TurnpikeError('chat_busy', 'The answer may not have arrived. Try again.'));
    timer = setTimeout(silent, SIGNAL_LIFETIME_MS);
    turn.answer(reply).catch(reject);
  }).finally(() => {
    clearTimeout(timer);
    leave?.();
  });
}

export function questionRoutes(app: App, { replicas }: Runtime): void {
  app.post('/sveda/stream/:chatId/questions/:questionId', { schema }, async ({ visitor, params, body }) => {
    const { chatId, questionId } = params;
    const turn = await replicas.find(visitor, chatId);
    const question = turn && !turn.ended ? latestOn(turn, questionId) : undefined;
    if (!turn || question?.type !== 'question.open') throw notOpen();
    const answer = checkAnswer(question, body.action, body.content);
    if (!(await deliver(turn, { questionId, replyId: newId('reply'), answer }))) throw notOpen();
    return { success: true };
  });
}
