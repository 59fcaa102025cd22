import { choicesFor, type Decision } from '../approvals/decisions.ts';
import { ASK_REASONS, type AskReason } from '../approvals/reasons.ts';
import { installationIdOf } from '../approvals/usable-apps.ts';
import type { Role } from '../identity/visitor.ts';
import type { Json, JsonObject } from '../json.ts';
import type { SourceKind } from '../tools/source.ts';
import { linksOf, outputOf } from './output.ts';
import { type Call, type CallResult, wasRun } from './transcript.ts';

/** A call as events and histories show it. */
export interface CallView {
  toolCallId: string;
  toolName: string;
  title: string;
  target: 'backend' | 'frontend';
  source?: { kind: SourceKind; name: string };
  /** Where a frontend call goes that is not for the host's own page. Present only while that page is to run it. */
  appPage?: { installationId: string; tool: string };
  input: JsonObject;
  confirmation?: 'required';
  reason?: AskReason;
  /** `reason` as an English sentence. */
  explanation?: string;
  /** Plain sentences about what the call will do, from a built-in tool. */
  details?: string[];
  /** The decisions on offer. Absent once the card is closed. */
  choices?: Decision[];
  expiresAt?: string;
  decision?: Decision;
}

export interface ResultView {
  toolCallId: string;
  toolName: string;
  /** Turnpike's own verdict, which a tool cannot fake the way it can shape `output`. */
  status: CallResult['status'];
  output: Json;
  renderHint?: 'resource_links';
  renderData?: { links: JsonObject[] };
}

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
        choices: choicesFor(role, source?.kind, card.choices),
        expiresAt: new Date(card.expiresAt).toISOString(),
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
