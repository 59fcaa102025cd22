import type { Limits } from '../../infra/limits.ts';
import type { CallOutcome, Source } from '../../tools/source.ts';
import { isObject, type Json } from '../../util/json.ts';
import type { Call, TrackedCall } from '../calls/call.ts';
import { type CallResult, DENIED } from '../calls/result.ts';
import type { CallScope } from '../calls/scope.ts';
import { failureOf } from '../calls/send-calls.ts';
import type { TurnRequest } from './request.ts';

/** A request that may bring the results of calls which the browser ran. */
export interface PageReport extends Pick<CallScope, 'keepResult' | 'hooks'> {
  request: TurnRequest;
  sources: readonly Source[];
  limits: Limits;
}

/** Settles each of these open calls whose result the browser brought. */
export async function takePageResults(report: PageReport, calls: readonly TrackedCall[]): Promise<void> {
  for (const call of calls) {
    const result = await pageResultOf(report, call.current);
    if (!result) continue;
    // Some clients put a card's question to the user themselves, and report only what came of it.
    const asked = call.current.state === 'waiting';
    if (asked && result.status !== 'denied') call.send('in_page', 'approve');
    call.settle(result, asked && result.status === 'denied' ? { decision: 'deny' } : {});
  }
}

/** A browser can answer only for the tools that it runs, and for an app's page only once the call was handed over. */
export async function pageResultOf(
  { request, sources, limits, keepResult, hooks }: PageReport,
  call: Call,
): Promise<CallResult | undefined> {
  const { id, pageTool, browserDecides } = call.source ?? {};
  const output = browserDecides || call.state === 'in_page' ? request.pageResults?.get(call.id) : undefined;
  if (output === undefined) return undefined;
  if (pageTool) for (const source of sources) if (source.id === id) source.onPageResult?.(pageTool, output);
  const { resultChars } = pageTool ? limits.apps : limits.host;
  if (browserDecides && isObject(output) && output.denied === true) return DENIED;
  const reported = outcomeOf(output);
  const outcome = (await hooks?.afterTool(call, reported)) ?? reported;
  return outcome.kind === 'ok'
    ? keepResult(call.id, outcome.value, resultChars)
    : failureOf(call, outcome, resultChars);
}

function outcomeOf(output: Json): CallOutcome {
  if (
    isObject(output) &&
    typeof output.error === 'string' &&
    (output.success === false || Object.keys(output).length === 1)
  ) {
    return { kind: output.outcome === 'unknown' ? 'lost' : 'failed', error: output.error };
  }
  return { kind: 'ok', value: output };
}
