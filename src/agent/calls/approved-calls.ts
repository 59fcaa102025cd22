import { checkArguments } from '../../tools/arguments.ts';
import type { Catalog } from '../../tools/catalog.ts';
import { bindingOf } from '../approvals/access-state.ts';
import { authorizationOf, targetOf } from './authorize-calls.ts';
import { openCard } from './card.ts';
import { notRun } from './result.ts';
import type { CallScope, ResolvedCall } from './scope.ts';
import { type Approval, type OutgoingCall, sendCalls } from './send-calls.ts';
import { emitCall, emitResult } from './view.ts';

/** Sends approved calls, if their tools are still the ones that the cards showed. */
export async function sendApproved(scope: CallScope, catalog: Catalog, approvals: readonly Approval[]): Promise<void> {
  const outgoing: OutgoingCall[] = [];
  for (const approval of approvals) {
    const { call } = approval;
    const { name, source, card } = call.current;
    // Its source is down, as a notice has said. The card stays, and can be approved again.
    if (!source?.pageTool && catalog.failures.some((failure) => failure.source.id === source?.id)) continue;

    const entry = catalog.find(name);
    if (!entry || entry.source.id !== source?.id) await close(scope, approval, 'The tool is no longer available.');
    else if (bindingOf(entry.tool, entry.source) !== card?.binding) await askAgain(scope, { ...entry, call, catalog });
    else outgoing.push({ ...entry, ...approval, catalog });
  }
  await sendCalls(scope, outgoing);
}

async function close(scope: CallScope, { call }: Pick<Approval, 'call'>, why: string): Promise<void> {
  call.settle(notRun(why));
  await scope.chat.save();
  emitResult(scope, call.current);
}

/** The new card has a new id, so that a repeated click on the old one cannot approve what nobody has seen. */
async function askAgain(scope: CallScope, resolved: ResolvedCall): Promise<void> {
  const { call, tool, source } = resolved;
  const { card, input } = call.current;
  const { taint } = scope.chat.memory;
  const authorization = authorizationOf(scope, { ...resolved, taint }, await scope.readAccessState([source]));
  await close(scope, resolved, 'The tool changed while the card was waiting.');
  if (authorization.kind === 'refuse' || 'error' in checkArguments(tool, input)) return;

  call.reissue();
  call.resolve({ ...targetOf(scope, resolved), title: tool.title });
  const { choices = [], untrusted } =
    authorization.kind === 'ask' ? authorization : { choices: card?.choices, untrusted: [] };
  // A warning that the call may be a repeat matters more than the change.
  const warns = card?.reason === 'restored' || card?.reason === 'repeated_call' || card?.reason === 'unknown_outcome';
  await openCard(scope, resolved, warns ? card : { reason: 'tool_changed', choices, untrusted });
  await scope.chat.save();
  emitCall(scope, call.current);
  emitResult(scope, call.current);
}
