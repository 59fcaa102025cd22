import { checkArguments } from '../../tools/arguments.ts';
import type { Catalog } from '../../tools/catalog.ts';
import { newId } from '../../util/ids.ts';
import { bindingOf } from '../approvals/access-state.ts';
import { notRun, settle } from '../chats/settle.ts';
import type { Approval } from './admit.ts';
import { applyClearance, callSourceOf, clearanceOf, type Job, reportCall, reportResult } from './clear-calls.ts';
import { type SendJob, sendCalls } from './send-calls.ts';
import type { Turn } from './turn.ts';

/** Sends approved calls, if their tools are still the ones that the cards showed. */
export async function sendApproved(turn: Turn, catalog: Catalog, approvals: readonly Approval[]): Promise<void> {
  const jobs: SendJob[] = [];
  for (const approval of approvals) {
    const { step, call } = approval;
    // Its source is down, as a notice has said. The card stays, and can be approved again.
    if (!call.source?.pageTool && catalog.failures.some(({ source }) => source.id === call.source?.id)) continue;

    const entry = catalog.find(call.name);
    if (!entry || entry.source.id !== call.source?.id) {
      settle(turn.chat, step, call, notRun('The tool is no longer available.'));
      await turn.chat.save();
      reportResult(turn, call);
    } else if (bindingOf(entry.tool, entry.source) !== call.card?.binding)
      await askAgain(turn, { ...entry, step, call });
    else jobs.push({ ...entry, ...approval });
  }
  await sendCalls(turn, jobs);
}

/** The new card has a new id, so that a repeated click on the old one cannot approve what nobody has seen. */
async function askAgain(turn: Turn, job: Job): Promise<void> {
  const { chat } = turn;
  const { step, call, tool, source } = job;
  const exposure = chat.memory.exposure;
  const clearance = clearanceOf(turn, { ...job, exposure }, await turn.readAccessState([source]));
  const { card, ...rest } = call;
  const renewed = {
    ...rest,
    id: newId('call'),
    title: tool.title,
    readOnly: tool.mode === 'read',
    source: callSourceOf(job),
  };

  settle(chat, step, call, notRun('The tool changed while the card was waiting.'));
  await chat.save();
  reportResult(turn, call);
  if (clearance.kind === 'refuse' || 'error' in checkArguments(tool, call.input)) return;

  step.parts[step.parts.indexOf(call)] = renewed;
  const choices = clearance.kind === 'ask' ? clearance.choices : (card?.choices ?? []);
  applyClearance(turn, { ...job, call: renewed }, { kind: 'ask', reason: 'tool_changed', choices });
  await chat.save();
  reportCall(turn, renewed);
}
