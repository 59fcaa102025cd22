// A turn that a view asked for. It asks no model, and its calls take the path of all calls.
import type { ViewCall } from '../../protocol/views.ts';
import type { Catalog } from '../../tools/catalog.ts';
import type { JsonObject } from '../../util/json.ts';
import { sendApproved } from '../calls/approved-calls.ts';
import { type Call, newCall, type TrackedCall } from '../calls/call.ts';
import { offeredDecision, unknownApproval } from '../calls/decisions.ts';
import { makeCalls } from '../calls/make-calls.ts';
import { DENIED, okResult } from '../calls/result.ts';
import type { CallScope } from '../calls/scope.ts';
import { viewCall } from '../calls/view.ts';
import type { TurnRequest } from '../turn/request.ts';
import type { Turn } from '../turn/turn.ts';
import { setViewContext } from './model-context.ts';
import { addViewCalls, openViewCalls, settleAbandonedViewCalls } from './open-calls.ts';
import { serverFailed, serverOf, toolsForViews, type ViewServer } from './server.ts';

export type ViewRequest = Pick<TurnRequest, 'calls' | 'decisions' | 'hasHungUp'> & Required<Pick<TurnRequest, 'view'>>;

/** Only the tools that the view's own server offers to views. */
async function catalogOf(source: ViewServer, signal: AbortSignal, fresh: boolean): Promise<Catalog> {
  const listing = await source.list({ signal, fresh }).catch(serverFailed);
  const entries = toolsForViews(listing).map((tool) => ({ tool, source }));
  return {
    failures: [],
    instructions: [],
    shadowed: [],
    find: (name) => entries.find(({ tool }) => tool.name === name),
    all: () => entries,
    offered: () => [],
  };
}

async function call(scope: CallScope, turn: Turn, server: ViewServer, { calls = [], view }: ViewRequest) {
  const catalog = await catalogOf(server, scope.signal, false);
  const parts = calls.map(({ name, input }): Call => {
    // A view knows its server's own names.
    const tool = catalog.all().find(({ tool }) => tool.originalName === name)?.tool;
    return { ...newCall({ type: 'call', name: tool?.name ?? name, input }), viewId: view.id };
  });
  const made = addViewCalls(scope.chat, turn.messageId, parts);
  await makeCalls(scope, catalog, made);
  return made;
}

async function decide(scope: CallScope, server: ViewServer, { decisions, view }: ViewRequest) {
  const call = openViewCalls(scope.chat).find(
    ({ current }) => current.viewId === view.id && decisions?.has(current.id),
  );
  if (!call) throw unknownApproval();
  const decision = offeredDecision(call.current, decisions?.get(call.current.id) ?? '', scope.visitor);
  if (decision === 'deny') call.settle(DENIED, { decision });
  else await sendApproved(scope, await catalogOf(server, scope.signal, true), [{ call, decision }]);
  return [call];
}

/** Gives the outcome to `view.onCall`, and no event to the chat's readers. */
export async function runViewTurn(turn: Turn, request: ViewRequest): Promise<void> {
  const { chat, visitor, signal } = turn;
  const { view } = request;
  const server = serverOf(view, turn.sources);
  if (view.context !== undefined) return setViewContext(chat.memory, view, server, view.context);

  // It may have waited for a long answer, and nobody would learn what came of it.
  if (request.hasHungUp?.()) return;

  const toolResults = new Map<string, JsonObject>();
  const scope: CallScope = {
    ...turn,
    fromView: true,
    emit() {},
    keepResult: async (_id, whole, maxChars) => okResult(whole, maxChars),
    keepMedia: async () => [],
    keepView: async ({ call }, toolResult) => void toolResults.set(call.current.id, toolResult),
  };
  function outcomeOf({ current }: TrackedCall): ViewCall {
    const { id, result } = current;
    const toolResult =
      result && result.status !== 'ok'
        ? { isError: true, content: [{ type: 'text', text: result.error }] }
        : result && (toolResults.get(id) ?? { content: [] });
    return { call: viewCall(current, visitor.role), status: result?.status, toolResult };
  }

  let calls: TrackedCall[] = [];
  settleAbandonedViewCalls(chat, visitor.epoch);
  try {
    calls = await (request.decisions ? decide(scope, server, request) : call(scope, turn, server, request));
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    settleAbandonedViewCalls(chat, visitor.epoch);
  }
  // A visitor's message stops this turn. The view may then ask again, unless its call got somewhere.
  const gotSomewhere = ({ current: { result, readOnly, decision } }: TrackedCall) =>
    result && (decision || result.status === 'ok' || (!readOnly && result.status !== 'not_run'));
  if (signal.aborted && !calls.some(gotSomewhere)) return;
  for (const made of calls) view.onCall(outcomeOf(made));
}
