import { ASK_REASONS, type Decision } from '../../protocol/approvals.ts';
import type { CallView, ResultView } from '../../protocol/calls.ts';
import type { Role } from '../../protocol/visitor.ts';
import { rfc3339 } from '../../util/time.ts';
import { REFUSAL_REASONS } from '../approvals/reasons.ts';
import { installationIdOf } from '../approvals/usable-apps.ts';
import { type Call, type Card, wasRun } from './call.ts';
import { type CallResult, outputOf } from './result.ts';
import type { CallScope } from './scope.ts';

/**
 * A client runs any frontend call that it is shown, so a refused call must not look like one. A waiting card looks
 * like one only where the browser may ask the user itself.
 */
function isForBrowser(call: Call): boolean {
  const handedOver = call.state === 'in_page' || wasRun(call);
  if (call.source?.browserDecides) return handedOver || call.card !== undefined;
  return handedOver && call.source?.pageTool !== undefined;
}

/** Only an owner is offered an Always allow that covers the whole tenant. */
export function choicesFor(role: Role, { card, source }: Call): Decision[] {
  const mayAlwaysAllow = role === 'owner' || source?.alwaysAllow !== 'installation';
  return card?.choices.filter((choice) => choice !== 'always_allow' || mayAlwaysAllow) ?? [];
}

/** A card that offers Always allow names untrusted text only to say that Always allow would still ask. */
function explain(
  role: Role,
  call: Call,
  { reason, choices, untrustedText }: Card,
): Pick<CallView, 'explanation' | 'untrustedText'> {
  const explanation = ASK_REASONS[reason];
  if (!untrustedText) return { explanation };
  const names = untrustedText.join('; ');
  if (!choices.includes('always_allow')) return { explanation: `${explanation} It has read: ${names}.`, untrustedText };
  if (!choicesFor(role, call).includes('always_allow')) return { explanation };
  const caveat =
    'With Always allow it will still ask after the assistant has read text that an outsider could have written';
  return { explanation: `${explanation} ${caveat}, as it has here: ${names}.`, untrustedText };
}

export function viewCall(call: Call, role: Role): CallView {
  const { card, source, state } = call;
  return {
    toolCallId: call.id,
    toolName: call.nameInPage ?? call.name,
    title: call.title,
    parentCallId: call.parentCallId,
    target: isForBrowser(call) ? 'frontend' : 'backend',
    source: source && { kind: source.kind, name: source.name },
    ...(source?.pageTool &&
      state === 'in_page' && { appPage: { installationId: installationIdOf(source.id), tool: source.pageTool } }),
    input: call.input,
    ...(card &&
      (state === 'waiting' || state === 'done') && {
        confirmation: 'required',
        reason: card.reason,
        ...explain(role, call, card),
        summary: card.summary,
        labels: card.labels,
        details: call.details,
      }),
    ...(card &&
      state === 'waiting' && {
        choices: choicesFor(role, call),
        expiresAt: rfc3339(card.expiresAt),
      }),
    decision: call.decision,
  };
}

export function viewResult(call: Call, result: CallResult): ResultView {
  const { clearance } = call;
  const screen = result.status === 'ok' ? result.screen : undefined;
  return {
    toolCallId: call.id,
    toolName: call.nameInPage ?? call.name,
    status: result.status,
    output: outputOf(result),
    refusal: result.status === 'not_run' && clearance && clearance in REFUSAL_REASONS ? clearance : undefined,
    cutFrom: result.status === 'ok' ? result.cutFrom : undefined,
    parentCallId: call.parentCallId,
    view: screen?.view,
    ...(screen?.links && { renderHint: 'resource_links', renderData: { links: screen.links } }),
  };
}

export function emitCall({ emit, visitor }: CallScope, call: Call): void {
  emit({ type: 'tool.call', ...viewCall(call, visitor.role) });
}

/** Emits nothing for a call that is still open. */
export function emitResult({ emit }: CallScope, call: Call): void {
  if (call.result) emit({ type: 'tool.result', ...viewResult(call, call.result) });
}
