// What an app's developer is told of tools and results that did not reach the model whole.
import { valueText } from '../../agent/calls/result.ts';
import type { SourceLimits } from '../../infra/limits.ts';
import { lengthBeforeCut } from '../../protocol/page-cut.ts';
import type { CallOutcome, Tool, ToolChange } from '../../tools/source.ts';
import { isObject, type Json } from '../../util/json.ts';
import { oneLine } from '../../util/text.ts';
import { IN_PAGE } from './findings.ts';

export function crowdedOut(tools: readonly Tool[], limits: SourceLimits): ToolChange[] {
  const message =
    `A tenant's apps share ${limits.offeredTools} tools and ${limits.offeredBytes} bytes of definitions, and ` +
    'this tool did not fit in your share. Offer fewer tools, or smaller ones.';
  return tools.map((tool) => ({ tool: tool.originalName, action: 'dropped', reason: 'tenant_budget', message }));
}

export function changesTo(outcome: CallOutcome, { originalName: tool }: Tool, limits: SourceLimits): ToolChange[] {
  if (outcome.kind === 'lost') {
    const message =
      `A call's outcome is unknown, because the server ${outcome.cause ?? 'gave an error that leaves it open'}. ` +
      'Answer every call, and report a failure that changed nothing as a result with isError.';
    return [{ tool, action: 'dropped', reason: 'call_lost', message }];
  }
  const changes = ((outcome.kind === 'ok' && outcome.omitted) || []).map((kind): ToolChange => {
    const message = `The model is given a note in place of ${kind} content. Return what it needs as text.`;
    return { tool, action: 'changed', reason: `${kind}_omitted`, message };
  });
  if (outcome.kind === 'ok' && outcome.mismatch) {
    const message = `${outcome.mismatch} The model was given the result all the same.`;
    changes.push({ tool, action: 'changed', reason: 'output_mismatch', message });
  }
  const { length } = outcome.kind === 'ok' ? valueText(outcome.value) : outcome.error;
  const message = `A result had ${length} characters, and the model saw the first ${limits.resultChars}. Page or shorten it.`;
  return length > limits.resultChars
    ? [...changes, { tool, action: 'changed', reason: 'result_cut', message }]
    : changes;
}

export function changesToPageResult(
  tool: string,
  output: Json,
  { callTimeoutMs, resultChars }: SourceLimits,
): ToolChange[] {
  if (isObject(output) && output.outcome === 'unknown') {
    const message =
      `A call got no usable answer. Send a result or an error, as text, within ${callTimeoutMs / 1000} s ` +
      'and before the page reloads.';
    return [{ tool, action: 'dropped', reason: 'call_lost', message }];
  }
  const length = lengthBeforeCut(valueText((isObject(output) && output.error) || output));
  const message = `A result had ${length} characters, and the limit is ${resultChars}. Page or shorten it.`;
  return length > resultChars ? [{ tool, action: 'changed', reason: 'result_cut', message }] : [];
}

export function asPageFindings(changes: readonly ToolChange[]): ToolChange[] {
  return changes.map(({ tool, action, reason, message }) => ({
    tool: oneLine(tool, 64),
    action,
    reason: `${IN_PAGE}${reason}`,
    message: `In the page: ${message}`,
  }));
}
