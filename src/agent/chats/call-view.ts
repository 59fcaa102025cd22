import { ASK_REASONS } from '../../protocol/approvals.ts';
import type { CallView, ResultView } from '../../protocol/calls.ts';
import type { Role } from '../../protocol/visitor.ts';
import { rfc3339 } from '../../util/time.ts';
import { choicesFor } from '../approvals/decisions.ts';
import { installationIdOf } from '../approvals/usable-apps.ts';
import { linksOf, outputOf } from './output.ts';
import { type Call, type CallResult, wasRun } from './transcript.ts';

/**
 * A client runs any frontend call that it is shown, so one that was refused must not look like one. Some put a card's
 * question to the user themselves, which only the host's own page may leave to them.
 */
function isForBrowser(call: Call): boolean {
  const handedOver = call.state === 'in_page' || wasRun(call);
  if (call.source?.kind === 'page') return handedOver || call.card !== undefined;
  return handedOver && call.source?.pageTool !== undefined;
}

export function viewCall(call: Call, role: Role): CallView {
  const { card, source, state } = call;
  return {
    toolCallId: call.id,
    toolName: call.nameInPage ?? call.name,
    title: call.title,
    target: isForBrowser(call) ? 'frontend' : 'backend',
    source: source && { kind: source.kind, name: source.name },
    ...(source?.pageTool &&
      state === 'in_page' && { appPage: { installationId: installationIdOf(source.id), tool: source.pageTool } }),
    input: call.input,
    ...(card &&
      (state === 'waiting' || state === 'done') && {
        confirmation: 'required',
        reason: card.reason,
        explanation: ASK_REASONS[card.reason],
        details: call.details,
      }),
    ...(card &&
      state === 'waiting' && {
        choices: choicesFor(role, source, card.choices),
        expiresAt: rfc3339(card.expiresAt),
      }),
    decision: call.decision,
  };
}

export function viewResult(call: Call, result: CallResult): ResultView {
  const output = outputOf(result);
  const links = linksOf(output);
  return {
    toolCallId: call.id,
    toolName: call.nameInPage ?? call.name,
    status: result.status,
    output,
    ...(links.length > 0 && { renderHint: 'resource_links', renderData: { links } }),
  };
}
