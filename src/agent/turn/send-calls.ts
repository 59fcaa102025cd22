import type { Progress } from '../../protocol/sources.ts';
import type { CallOutcome, Source } from '../../tools/source.ts';
import { cut, oneLine } from '../../util/text.ts';
import { boundedResult } from '../chats/output.ts';
import { lostResult, settle } from '../chats/settle.ts';
import type { Call, CallResult } from '../chats/transcript.ts';
import type { Approval } from './admit.ts';
import { Elicitor } from './ask-visitor.ts';
import { applyClearance, clearanceOf, type Job, reportCall, reportResult } from './clear-calls.ts';
import type { Turn } from './turn.ts';

const PROGRESS_BURST = 20;
const PROGRESS_INTERVAL_MS = 100;

export type SendJob = Job & Partial<Pick<Approval, 'decision' | 'pageResult'>>;

/** Calls run side by side, except that the writes to one source keep the model's order. */
export async function sendCalls(turn: Turn, jobs: readonly SendJob[]): Promise<void> {
  const latestWrite = new Map<string, Promise<void>>();
  const sending = jobs.map((job) => {
    if (job.call.readOnly) return send(turn, job);
    const sent = latestWrite.get(job.source.id)?.then(() => send(turn, job)) ?? send(turn, job);
    latestWrite.set(job.source.id, sent);
    return sent;
  });
  // If one cannot be recorded, those under way are still seen through.
  for (const sent of await Promise.allSettled(sending)) if (sent.status === 'rejected') throw sent.reason;
}

async function send(turn: Turn, job: SendJob): Promise<void> {
  const { chat, signal } = turn;
  const { step, call, tool, source } = job;
  const onRecord = !call.readOnly || job.decision !== undefined;
  if (signal.aborted) return;
  if (!onRecord) call.state = 'sent';
  else if (!(await recordIntent(turn, job))) return;

  if (source.call) {
    const context = { callId: call.id, signal: call.readOnly ? signal : undefined, onProgress: progressOf(turn, call) };
    const asker = new Elicitor(turn, job);
    const sentAt = Date.now();
    const outcome = await source.call(tool, call.input, { ...context, ask: asker.ask });
    call.durationMs = Math.max(Date.now() - sentAt - asker.waitedMs, 0);
    const unanswered = !signal.aborted && (outcome.kind === 'lost' || (outcome.kind === 'failed' && outcome.unserved));
    turn.meter.sourceUsed(source, unanswered ? 'call_unanswered' : 'ok', call.durationMs);
    if (unanswered) turn.unattended?.missing.push({ source: source.name, message: 'A call to it got no answer.' });
    settle(chat, step, call, resultOf(call, source, outcome));
  } else if (job.pageResult) settle(chat, step, call, job.pageResult);
  else return reportCall(turn, call);

  try {
    if (onRecord) await chat.save();
  } finally {
    reportResult(turn, call);
  }
}

/** Clears the call once more and puts its intent on disk. False if it is not to be sent after all. */
async function recordIntent(turn: Turn, job: SendJob): Promise<boolean> {
  const { chat } = turn;
  const { step, call, tool, source, decision } = job;
  const clearance = clearanceOf(turn, job, await turn.readAccessState([source]));
  if (turn.signal.aborted) return false;

  if (clearance.kind === 'refuse' || (clearance.kind === 'ask' && !decision)) {
    call.decision = decision;
    applyClearance(turn, job, clearance);
    await chat.save();
    if (call.result) reportResult(turn, call);
    else reportCall(turn, call);
    return false;
  }
  if (decision === 'approve_for_chat') await turn.giveGrant(tool, source, 'chat');
  if (decision === 'always_allow') await turn.giveGrant(tool, source, 'standing');

  // The decision is stored with the intent, so a card is either still waiting or on record as sent.
  const before = { state: call.state, clearance: call.clearance, decision: call.decision };
  call.state = source.call ? 'sent' : 'in_page';
  call.decision = decision;
  if (decision) call.clearance = 'approved';
  chat.touch(step);
  try {
    await chat.save({ durable: true });
  } catch (error) {
    Object.assign(call, before);
    throw error;
  }
  return true;
}

function resultOf(call: Call, { resultChars }: Source, outcome: CallOutcome): CallResult {
  if (outcome.kind === 'ok') return boundedResult(outcome.value, resultChars);
  const error = cut(outcome.error, resultChars);
  return outcome.kind === 'lost' ? lostResult(call, error) : { status: 'failed', error };
}

/** A source that reports without pause cannot flood the stream. */
function progressOf({ emit }: Turn, call: Call): (progress: Progress) => void {
  let reported = 0;
  let reportedAt = 0;
  return ({ progress, total, message }) => {
    const now = Date.now();
    if (call.result || (reported >= PROGRESS_BURST && now - reportedAt < PROGRESS_INTERVAL_MS)) return;
    reported += 1;
    reportedAt = now;
    const detail = message === undefined ? undefined : oneLine(message, 200);
    emit({ type: 'tool.progress', toolCallId: call.id, title: call.title, progress, total, message: detail });
  };
}
