import { checkArguments } from '../../tools/arguments.ts';
import type { Catalog, CatalogEntry } from '../../tools/catalog.ts';
import { type AccessState, bindingOf } from '../approvals/access-state.ts';
import { type Authorization, authorize } from '../approvals/authorize.ts';
import { REFUSAL_REASONS } from '../approvals/reasons.ts';
import type { Taint } from '../approvals/taint.ts';
import { viewCall, viewResult } from '../chats/call-view.ts';
import { notRun, settle } from '../chats/settle.ts';
import { type Call, type CallSource, callsOf, type Step } from '../chats/transcript.ts';
import type { Turn } from './turn.ts';

/** A call on its way to its source. */
export interface Job extends CatalogEntry {
  step: Step;
  call: Call;
  /** What the model had read when it made the call. Results that come later cannot have steered it. */
  exposure?: Taint;
}

export function clearanceOf(
  { channel, visitor, rules, chat, unattended }: Turn,
  { tool, source, exposure }: CatalogEntry & { exposure?: Taint },
  standing?: AccessState,
): Authorization {
  const doubted = chat.memory.doubted.includes(tool.name);
  const { capabilities } = visitor;
  const namedByTask = unattended?.namedTools.includes(tool.name);
  const stored = standing && { blockReason: standing.blockReasonFor(source), ...standing.grantsFor(tool, source) };
  return authorize(tool, source, { channel, capabilities, rules, doubted, exposure, namedByTask, ...stored });
}

/** Puts a clearance into effect: closes the call, opens its card, or notes why it may run. True if it may. */
export function applyClearance(turn: Turn, { step, call, tool, source }: Job, clearance: Authorization): boolean {
  turn.chat.touch(step);
  if (clearance.kind === 'ask') {
    const { reason, choices } = clearance;
    const expiresAt = Date.now() + turn.limits.approvalLifetimeMs;
    call.card = { reason, choices, binding: bindingOf(tool, source), epoch: turn.visitor.epoch, expiresAt };
    call.state = 'waiting';
    call.clearance = undefined;
    return false;
  }
  call.clearance = clearance.reason;
  if (clearance.kind === 'refuse') settle(turn.chat, step, call, notRun(REFUSAL_REASONS[clearance.reason]));
  return clearance.kind === 'run';
}

export function reportCall({ emit, visitor }: Turn, call: Call): void {
  emit({ type: 'tool.call', ...viewCall(call, visitor.role) });
}

export function reportResult({ emit }: Turn, call: Call): void {
  if (call.result) emit({ type: 'tool.result', ...viewResult(call, call.result) });
}

/** Decides what becomes of each call of a step, and tells the client. Returns the calls to send now. */
export async function authorizeCalls(turn: Turn, catalog: Catalog, step: Step): Promise<Job[]> {
  const { chat, limits } = turn;
  const { exposure } = chat.memory;
  const calls = callsOf(step);
  const standing = await turn.readAccessState(calls.flatMap((call) => catalog.find(call.name)?.source ?? []));
  turn.signal.throwIfAborted();

  const jobs = calls.flatMap((call, index): Job[] => {
    const entry = catalog.find(call.name);
    if (!entry || index >= limits.callsPerStep) {
      const why = entry
        ? `One step can make ${limits.callsPerStep} calls at most.`
        : 'There is no tool with that name.';
      settle(chat, step, call, notRun(why));
      return [];
    }
    const job = { ...entry, step, call, exposure };
    if (!prepare(turn, job, standing)) return [];
    if (job.source.call) return [job];
    call.state = 'in_page';
    return [];
  });

  const cards = calls.filter((call) => call.card);
  await Promise.all(cards.map((call) => addPreview(turn, step, call, catalog.find(call.name) as CatalogEntry)));

  // A card must exist before anyone sees it, and a page's write leaves as soon as the page hears of it.
  const open = calls.filter((call) => call.state === 'waiting' || call.state === 'in_page');
  if (open.length > 0) await chat.save({ durable: open.some((call) => call.state === 'in_page' && !call.readOnly) });
  for (const call of calls) reportCall(turn, call);
  return jobs;
}

export function callSourceOf({ tool, source: { id, traits, name, clientId, call } }: CatalogEntry): CallSource {
  return { id, kind: traits.kind, name, clientId, ...(clientId && !call && { pageTool: tool.originalName }) };
}

function prepare(turn: Turn, job: Job, standing: AccessState): boolean {
  const { step, call, tool, exposure } = job;
  call.source = callSourceOf(job);
  call.readOnly = tool.mode === 'read';
  if (job.source.traits.browserDecides && tool.originalName !== tool.name) call.nameInPage = tool.originalName;
  if (exposure?.apps.length) call.steered = true;

  const clearance = clearanceOf(turn, job, standing);
  // A tool that is refused gives away nothing of its definition.
  if (clearance.kind !== 'refuse') {
    call.title = tool.title;
    const checked = call.malformed ? { error: call.malformed } : checkArguments(tool, call.input);
    if ('error' in checked) {
      settle(turn.chat, step, call, notRun(checked.error));
      return false;
    }
    call.input = checked.input;
  }
  return applyClearance(turn, job, clearance);
}

async function addPreview(
  { chat, signal }: Turn,
  step: Step,
  call: Call,
  { tool, source }: CatalogEntry,
): Promise<void> {
  try {
    call.details = await source.preview?.(tool, call.input, signal);
  } catch (error) {
    call.card = undefined;
    const why = error instanceof Error ? error.message : String(error);
    settle(chat, step, call, notRun(signal.aborted ? 'The turn ended before the user was asked.' : why));
  }
}
