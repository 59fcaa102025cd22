// An answer as the AI SDK and AG-UI formats show it: in steps, each with its calls and their results.
import type { ArtifactView } from '../../../protocol/artifacts.ts';
import type { CallView, ResultView } from '../../../protocol/calls.ts';
import type { Citation } from '../../../protocol/citations.ts';
import type { MessageView } from '../../../protocol/histories.ts';
import { isObject } from '../../../util/json.ts';

export interface ShownCall {
  call: CallView;
  result?: ResultView;
}

/** What the model said, the calls that it then made, and what its scripts showed. */
export interface ShownStep {
  texts: { type: 'text' | 'reasoning'; text: string }[];
  calls: ShownCall[];
  artifacts: ArtifactView[];
  /** All of the message's, in its last step. */
  citations?: Citation[];
}

export function stepsOf({ parts, citations }: MessageView): ShownStep[] {
  const steps: ShownStep[] = [];
  let step: ShownStep | undefined;
  for (const [index, part] of parts.entries()) {
    if (part.type === 'tool-result' || part.type === 'file') continue;
    if (part.type === 'artifact') {
      const { type, ...artifact } = part;
      step?.artifacts.push(artifact);
      continue;
    }
    // A script has no result while its calls wait, and `useChat` sends no decision from a step that has such a call.
    const startsScript =
      part.type === 'tool-call' && part.parentCallId !== step?.calls.at(-1)?.call.parentCallId && part.parentCallId;
    if (!step || startsScript || (part.type !== 'tool-call' && step.calls.length > 0)) {
      step = { texts: [], calls: [], artifacts: [] };
      steps.push(step);
    }
    if (part.type === 'tool-call') {
      const { type, ...call } = part;
      const next = parts[index + 1];
      step.calls.push({ call, result: next?.type === 'tool-result' ? next : undefined });
    } else step.texts.push(part);
  }
  if (step) step.citations = citations;
  return steps;
}

export function callsIn(messages: readonly MessageView[]): ShownCall[] {
  return messages.flatMap(stepsOf).flatMap(({ calls }) => calls);
}

export function isCard({ call, result }: ShownCall): boolean {
  return !result && call.choices !== undefined;
}

export function awaitsPage({ call, result }: ShownCall): boolean {
  return !result && call.choices === undefined && call.target === 'frontend';
}

/** Closes a frontend call in the client alone. The client brings the result with its next request, like any other. */
export function closedInClient(call: CallView, status: 'unknown' | 'not_run', error: string): Required<ShownCall> {
  const { toolCallId, toolName } = call;
  return { call, result: { toolCallId, toolName, status, output: { success: false, outcome: status, error } } };
}

/** Closes a frontend call that another tab, or this one before a reload, was given. It may have run, so it is not handed out again. */
export function lostWithPage(call: CallView): Required<ShownCall> {
  return closedInClient(call, 'unknown', 'The page that was given this call sent no result.');
}

/** A stored call as a page that has just loaded is shown it. */
export function afterReload(shown: ShownCall, running: boolean): ShownCall {
  return awaitsPage(shown) && !running ? lostWithPage(shown.call) : shown;
}

export function errorOf({ status, output }: ResultView): string | undefined {
  return status !== 'ok' && isObject(output) ? String(output.error) : undefined;
}
