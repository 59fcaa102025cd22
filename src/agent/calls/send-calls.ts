import type { Decision } from '../../protocol/approvals.ts';
import type { Progress } from '../../protocol/sources.ts';
import type { CallOutcome, Source } from '../../tools/source.ts';
import { cut, oneLine } from '../../util/text.ts';
import { untrustedResult } from '../approvals/trust.ts';
import { noteCitable } from '../chats/citations.ts';
import { authorizationOf, refuse, withHook } from './authorize-calls.ts';
import type { Call, TrackedCall } from './call.ts';
import { openCard } from './card.ts';
import { Elicitor } from './elicitor.ts';
import { isStuckRead } from './repeats.ts';
import { type CallResult, lostResult } from './result.ts';
import type { CallScope, ResolvedCall } from './scope.ts';
import { emitCall, emitResult } from './view.ts';

const READS_AT_ONCE = 32;
const SCRIPT_READS_AT_ONCE = 6;
/** A step with more calls than this shares as much room among their results. */
const WHOLE_RESULTS_PER_STEP = 32;
/** The model does not read the results of a script's calls, so the chat holds only the start of each. */
const SCRIPT_RESULT_CHARS = 1_000;
const PROGRESS_BURST = 20;
const PROGRESS_INTERVAL_MS = 100;

export interface Approval {
  call: TrackedCall;
  decision: Exclude<Decision, 'deny'>;
  /** The page ran the call itself and sent the result along with the decision. */
  pageResult?: CallResult;
}

export type OutgoingCall = ResolvedCall & Partial<Approval>;

/** Sources are called side by side. The writes to one source keep their order, and its reads go a few at a time. */
export async function sendCalls(scope: CallScope, calls: readonly OutgoingCall[]): Promise<void> {
  const queues = new Map<string, OutgoingCall[]>();
  for (const outgoing of calls) {
    const key = `${outgoing.source.id} ${outgoing.call.current.readOnly}`;
    (queues.get(key) ?? queues.set(key, []).get(key))?.push(outgoing);
  }
  const share = Math.min(1, WHOLE_RESULTS_PER_STEP / calls.length);
  const sending = [...queues.values()].flatMap((queue) => {
    const { readOnly, parentCallId } = (queue[0] as OutgoingCall).call.current;
    const lanes = readOnly ? (parentCallId ? SCRIPT_READS_AT_ONCE : READS_AT_ONCE) : 1;
    return Array.from({ length: Math.min(lanes, queue.length) }, async () => {
      for (let next = queue.shift(); next; next = queue.shift()) await send(scope, next, share);
    });
  });
  // If one call cannot be recorded, those under way are still awaited.
  for (const sent of await Promise.allSettled(sending)) if (sent.status === 'rejected') throw sent.reason;
}

async function send(scope: CallScope, outgoing: OutgoingCall, share: number): Promise<void> {
  const { call, source, decision, pageResult } = outgoing;
  const needsIntent = !call.current.readOnly || decision !== undefined;
  if (scope.signal.aborted) return;
  if (!needsIntent) call.send('sent');
  else if (!(await recordIntent(scope, outgoing))) return;

  const maxChars = Math.min(
    source.resultChars,
    call.current.parentCallId ? SCRIPT_RESULT_CHARS : Math.ceil(source.resultChars * share),
  );
  if (source.call) await callSource(scope, outgoing, source.call, maxChars);
  else if (pageResult) call.settle(pageResult);
  else return emitCall(scope, call.current);

  try {
    if (needsIntent) await scope.chat.save();
  } finally {
    emitResult(scope, call.current);
  }
}

/** Authorizes the call once more and puts its intent on disk. False if it is not to be sent after all. */
async function recordIntent(scope: CallScope, outgoing: OutgoingCall): Promise<boolean> {
  const { chat } = scope;
  const { call, tool, source, decision } = outgoing;
  // A card may have waited for hours, so the hook is asked again, unless the page has already run the call.
  // It goes first, since a brake that is pulled while it runs must still hold.
  const asksHook = decision && !outgoing.pageResult;
  const verdict = asksHook ? await withHook(scope, outgoing, { kind: 'run', reason: 'operator_rule' }) : undefined;
  const access = await scope.readAccessState([source]);
  const authorization = verdict?.kind === 'refuse' ? verdict : authorizationOf(scope, outgoing, access);
  if (scope.signal.aborted) return false;

  if (authorization.kind === 'refuse' || (authorization.kind === 'ask' && !decision)) {
    if (authorization.kind === 'refuse') refuse(scope, call, authorization, decision);
    else await openCard(scope, outgoing, authorization);
    await chat.save();
    (call.current.result ? emitResult : emitCall)(scope, call.current);
    return false;
  }
  if (decision === 'approve_for_chat') await scope.giveGrant(tool, source, 'chat');
  if (decision === 'always_allow') await scope.giveGrant(tool, source, 'always');
  if (decision === 'approve_for_task') await scope.unattended?.allowForTask?.(tool.name);

  // A retry that writes has replaced the old answer, which later saves then need not carry.
  if (!call.current.readOnly) chat.memory.replaced = undefined;
  // The decision is stored with the intent, so a card is either still waiting or on record as sent.
  const undo = call.send(source.call ? 'sent' : 'in_page', decision);
  try {
    await chat.save({ durable: true });
  } catch (error) {
    undo();
    throw error;
  }
  return true;
}

async function callSource(
  scope: CallScope,
  resolved: ResolvedCall,
  run: Required<Source>['call'],
  maxChars: number,
): Promise<void> {
  const { chat, rules, signal, meter, unattended } = scope;
  const { call, tool, source } = resolved;
  const { id, input, readOnly, parentCallId } = call.current;
  const elicitor = new Elicitor(scope, resolved);
  const sentAt = Date.now();
  let outcome = await run(tool, input, {
    callId: id,
    signal: readOnly ? signal : undefined,
    onProgress: progressReporter(scope, call),
    ask: elicitor.ask,
    forView: scope.fromView || (scope.keepView && tool.viewUri !== undefined && !parentCallId),
  });
  const durationMs = Math.max(Date.now() - sentAt - elicitor.waitedMs, 0);
  const unanswered = !signal.aborted && (outcome.kind === 'lost' || (outcome.kind === 'failed' && outcome.unserved));
  meter.sourceUsed(source, unanswered ? 'call_unanswered' : 'ok', durationMs);
  if (unanswered) unattended?.missing.push({ source: source.name, message: 'A call to it got no answer.' });
  if (scope.hooks) outcome = await scope.hooks.afterTool(call.current, outcome);
  if (outcome.kind === 'ok' && source.traits.citable) noteCitable(chat, outcome.value);
  const keeping =
    outcome.kind === 'ok' ? scope.keepResult(id, outcome.value, maxChars) : failureOf(call.current, outcome, maxChars);
  // Frees a large value while its bytes wait for the database.
  if (outcome.kind === 'ok') outcome.value = null;
  const result = await keeping;
  if (outcome.kind === 'ok' && result.status === 'ok' && !parentCallId && (outcome.images || outcome.files)) {
    result.attachments = await scope.keepMedia(outcome, source.resultChars).catch(() => undefined);
  }
  if (outcome.kind === 'ok' && result.status === 'ok' && outcome.view) {
    const view = await scope.keepView?.(resolved, outcome.view);
    if (view) result.screen = { ...result.screen, view };
  }
  const stuck = (readOnly && isStuckRead(chat.entries, call.current, result)) || undefined;
  call.settle(result, { durationMs, stuck, resultText: untrustedResult(rules, tool, source, outcome.mark) });
}

export function failureOf(call: Call, outcome: Exclude<CallOutcome, { kind: 'ok' }>, maxChars: number): CallResult {
  const error = cut(outcome.error, maxChars);
  const result: CallResult = outcome.kind === 'lost' ? lostResult(call, error) : { status: 'failed', error };
  return outcome.cause ? Object.assign(result, { cause: outcome.cause }) : result;
}

/** Throttled, so that a source which reports without pause cannot flood the stream. */
function progressReporter({ emit }: CallScope, call: TrackedCall): (progress: Progress) => void {
  let reported = 0;
  let reportedAt = 0;
  return ({ progress, total, message }) => {
    const { id, title, result } = call.current;
    const now = Date.now();
    if (result || (reported >= PROGRESS_BURST && now - reportedAt < PROGRESS_INTERVAL_MS)) return;
    reported += 1;
    reportedAt = now;
    const detail = message === undefined ? undefined : oneLine(message, 200);
    emit({ type: 'tool.progress', toolCallId: id, title, progress, total, message: detail });
  };
}
