import { ModelError } from '../../models/model.ts';
import { tokensOf } from '../../models/usage.ts';
import type { FinishReason, TurnEvent } from '../../protocol/events.ts';
import { ERROR_STATUS, TurnpikeError } from '../../util/errors.ts';
import { sendApproved } from '../calls/approved-calls.ts';
import { TrackedCall } from '../calls/call.ts';
import { makeCalls } from '../calls/make-calls.ts';
import { lostResult, notRun } from '../calls/result.ts';
import { emitCall, emitResult } from '../calls/view.ts';
import { openCalls, settleOpenCalls, waitsForVisitor } from '../chats/open-calls.ts';
import { concludeRetry } from '../chats/retry.ts';
import { callsOf, lastCallEntries, type Step } from '../chats/transcript.ts';
import { readyScript, runScripts } from '../scripts/run-script.ts';
import { runViewTurn } from '../views/view-turn.ts';
import type { Work } from './admit.ts';
import { askModel, contextUsage } from './ask-model.ts';
import { openCatalog } from './open-catalog.ts';
import type { Turn } from './turn.ts';

/** The abort reason of a turn that its visitor stopped. Any other reason is a failure. */
export const STOPPED = new Error('The turn was stopped.');

/** The turn, on every channel: ask the model and make its calls, until it answers or a call has to wait. */
async function converse(turn: Turn, { settled, approvals, direct, fromView, asksModel }: Work): Promise<FinishReason> {
  const { chat, limits, signal, emit } = turn;
  const waits = () => openCalls(chat).length > 0;
  // A view's failure is told to the view, and is not the chat's.
  if (fromView)
    return runViewTurn(turn, fromView)
      .catch(fromView.view.onError)
      .then(() => 'stop');

  for (const call of settled) emitResult(turn, call);
  const hasWork = approvals.length > 0 || direct || readyScript(turn);
  if (!hasWork && (waits() || !asksModel)) return waits() ? 'tool_calls' : 'stop';
  signal.throwIfAborted();

  const approved = approvals.map(({ call }) => call.current.source);
  const catalog = await openCatalog(
    turn,
    new Set(approved.flatMap((source) => (source && !source.pageTool ? source.id : []))),
  );
  await sendApproved(turn, catalog, approvals);
  if (direct) await makeCalls(turn, catalog, TrackedCall.allIn(chat, direct));
  await runScripts(turn, catalog);
  for (;;) {
    signal.throwIfAborted();
    if (waits()) return 'tool_calls';
    if (!asksModel) return 'stop';
    await turn.allowance.require(tokensOf(turn.tally));

    const { step, usedTokens } = await askModel(turn, catalog);
    const emitUsage = () => emit(contextUsage(turn, usedTokens));
    if (callsOf(step).length === 0) {
      emitUsage();
      return step.status === 'length' ? 'length' : 'stop';
    }
    if (turn.tally.steps >= limits.steps) return endAtStepLimit(turn, step, emitUsage);
    await makeCalls(turn, catalog, TrackedCall.allIn(chat, step), emitUsage);
    await runScripts(turn, catalog);
    if (!waits() && !signal.aborted) await chat.save();
  }
}

function endAtStepLimit(turn: Turn, step: Step, emitUsage: () => void): FinishReason {
  step.status = 'max_steps';
  const calls = settleOpenCalls(turn.chat, () => notRun('The turn reached its limit of steps.'));
  for (const call of calls) emitCall(turn, call);
  emitUsage();
  for (const call of calls) emitResult(turn, call);
  turn.emit({ type: 'max_steps', maxSteps: turn.limits.steps, canContinue: true });
  return 'stop';
}

/** Runs a turn to its end. However it ends, the chat is stored and released before the last events. Never rejects. */
export async function runTurn(turn: Turn, work: Work): Promise<FinishReason> {
  const { chat, tally, signal, emit } = turn;
  let finishReason: FinishReason = 'stop';
  let failure: unknown;
  try {
    finishReason = await converse(turn, work);
  } catch (error) {
    failure = signal.aborted ? signal.reason : error;
    closeEarly(turn, failure === STOPPED);
  }
  concludeRetry(chat);
  if (failure !== undefined && failure !== STOPPED) chat.recordNotice(errorEvent(failure));
  await chat.save({ release: true }).catch((error) => {
    failure = error;
    void chat.releaseLater(error);
  });

  const stopped = failure === STOPPED;
  if (failure !== undefined && !stopped) {
    finishReason = 'error';
    if (isUnexpected(failure)) turn.log.error({ err: failure, messageId: turn.messageId }, 'a turn failed');
    emit(errorEvent(failure));
    emit(contextUsage(turn, 0));
  }
  if (tally.started || finishReason !== 'error') {
    const { promptTokens, completionTokens, cachedTokens } = tally;
    const totalTokens = tokensOf(tally);
    const usage = { promptTokens, completionTokens, totalTokens, ...(cachedTokens > 0 && { cachedTokens }) };
    emit({ type: 'message.end', finishReason, ...(tally.started && { usage }), ...(stopped && { stopped }) });
  }
  emit({ type: 'chat.title', title: chat.title });
  return finishReason;
}

/** Marks the partial answer and answers the calls that will never be sent. Waiting cards stay open. */
function closeEarly(turn: Turn, stopped: boolean): void {
  const { chat } = turn;
  const [last] = lastCallEntries(chat.entries);
  // A turn that a decision started may be stopped before it has a step of its own.
  const owesAnswer = callsOf(last).length > 0 && callsOf(last).every((call) => call.result);
  if (
    last?.kind === 'step' &&
    (last.status === 'streaming' || (stopped && (last.messageId === turn.messageId || owesAnswer)))
  ) {
    last.status = stopped ? 'stopped' : 'interrupted';
    chat.touch(last);
  }
  const why = stopped ? 'The user stopped the turn.' : 'The turn failed.';
  const closed = settleOpenCalls(chat, (call) => {
    if (call.state === 'sent' || (call.state === 'paused' && !waitsForVisitor(chat))) return lostResult(call, why);
    return call.state === 'new' ? notRun(why) : undefined;
  });
  // Only a call that was authorized has been announced.
  for (const call of closed) if (call.clearance) emitResult(turn, call);
}

const isUnexpected = (failure: unknown) =>
  !(failure instanceof ModelError || (failure instanceof TurnpikeError && ERROR_STATUS[failure.code] < 500));

function errorEvent(failure: unknown): TurnEvent & { type: 'error' } {
  if (failure instanceof ModelError) {
    const code = failure.code === 'context_overflow' ? 'llm_error' : failure.code;
    return { type: 'error', code, message: failure.message };
  }
  if (failure instanceof TurnpikeError) return { type: 'error', code: failure.code, message: failure.message };
  return { type: 'error', code: 'internal_error', message: 'Something went wrong. Try again.' };
}
