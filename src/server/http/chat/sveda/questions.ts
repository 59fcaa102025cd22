import { z } from 'zod';
import type { LiveTurn } from '../../../../agent/turn/live-turn.ts';
import { SIGNAL_LIFETIME_MS } from '../../../../agent/turn/signals.ts';
import { checkAnswer } from '../../../../tools/elicitation/answer.ts';
import { TurnpikeError } from '../../../../util/errors.ts';
import { newId } from '../../../../util/ids.ts';
import { identifier, orAbsent } from '../../../../util/validation.ts';
import { RemoteTurn } from '../../../replicas/relay.ts';
import type { Runtime } from '../../../runtime.ts';
import type { App } from '../../app.ts';
import { chatParams, jsonObject } from '../request.ts';

/** The visitor can have read an event at the turn's own process that has not been relayed to this one yet. */
const RELAY_LAG_MS = 2_000;

const schema = {
  params: chatParams.extend({ questionId: identifier(512) }),
  body: z.strictObject({ action: z.enum(['accept', 'decline', 'cancel']), content: orAbsent(jsonObject) }),
};

const notOpen = () => new TurnpikeError('unknown_question', 'This question has been answered, or is no longer open.');

/** Waits until `holds`, the end of the turn or `ms`, whichever is first. Throws if the turn has too many readers. */
function until(turn: LiveTurn, holds: () => boolean, ms: number): Promise<void> {
  let resolve = () => {};
  const promise = new Promise<void>((settle) => {
    resolve = settle;
  });
  const check = () => (turn.ended || holds()) && resolve();
  const leave = turn.watch(check);
  const timer = setTimeout(resolve, ms);
  check();
  return promise.finally(() => {
    clearTimeout(timer);
    leave();
  });
}

export function questionRoutes(app: App, { replicas }: Runtime): void {
  app.post('/sveda/stream/:chatId/questions/:questionId', { schema }, async ({ visitor, params, body }) => {
    const { chatId, questionId } = params;
    const turn = await replicas.find(visitor, chatId);
    if (!turn) throw notOpen();
    const latest = () => turn.events.findLast((event) => 'questionId' in event && event.questionId === questionId);
    if (turn instanceof RemoteTurn) await until(turn, () => latest() !== undefined, RELAY_LAG_MS);
    const question = latest();
    if (turn.ended || question?.type !== 'question.open') throw notOpen();

    // The process that runs the turn decides which reply came first, and names it as it closes the question.
    const reply = { questionId, replyId: newId('reply'), answer: checkAnswer(question, body.action, body.content) };
    await Promise.all([until(turn, () => latest() !== question, SIGNAL_LIFETIME_MS), turn.answer(reply)]);
    const closed = latest();
    if (closed?.type !== 'question.closed') throw new TurnpikeError('chat_busy', 'The answer may not have arrived.');
    if (closed.replyId !== reply.replyId) throw notOpen();
    return { success: true };
  });
}
